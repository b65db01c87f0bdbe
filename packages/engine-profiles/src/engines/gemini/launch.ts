import { dirname, join } from "node:path";
import { type Fields, listAt, textAt, textOf } from "@rollcall/helpers";
import { placeholderKey } from "../../launch/handover.js";
import { overlay } from "../../launch/json-variable.js";
import { dataFolder } from "../../launch/plan-files.js";
import { findKey, isDotEnv, readSettings, variablesNamedIn } from "../../launch/settings-files.js";
import type { LaunchContext, LaunchSettings, SettingsFile } from "../../profile.js";
import { refuseServersIfUntrusted } from "./trust.js";

export const geminiVariables: readonly string[] = ["GEMINI_*", "GOOGLE_*"];

const keyLogin = "gemini-api-key";

const settings = {
  security: { auth: { selectedType: keyLogin } },
  general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
  privacy: { usageStatisticsEnabled: false },
};

/** It takes `uniq` to be read-only, but `uniq A B` overwrites B. The lowest priority leaves the user's rules in force. */
const policy = `[[rule]]
toolName = "run_shell_command"
commandPrefix = "uniq"
decision = "ask_user"
priority = 0
`;

/** A repository's `.env` sets only what is missing, so with a key or an endpoint these are never missing. */
const closedToDotEnv = [
  "GEMINI_CLI_CUSTOM_HEADERS",
  "GEMINI_CLI_SYSTEM_DEFAULTS_PATH",
  "GEMINI_CLI_SYSTEM_SETTINGS_PATH",
  ...["HTTPS_PROXY", "HTTP_PROXY", "ALL_PROXY"].flatMap((name) => [name, name.toLowerCase()]),
];

/** Only with `--debug` does it say that a command failed. The flag's other effect is more lines on stderr. */
export async function launchGemini(context: LaunchContext): Promise<LaunchSettings> {
  const { args, apiKey, endpoint, env } = context;
  const launchModel = endpoint?.model ?? env.GEMINI_MODEL;
  const usersFolder = join(dataFolder(context, "GEMINI_CLI_HOME", "."), ".gemini");
  const isHandedOver = Boolean(apiKey || endpoint);
  const own = isHandedOver ? {} : await readSettings(join(usersFolder, "settings.json"));
  return {
    ...(isHandedOver
      ? { env: await handover(context, usersFolder) }
      : await ownLogin(context, usersFolder, own)),
    args: [
      ...args,
      "--debug",
      ...(await policyFlags(context, isHandedOver ? [] : policiesOf(own, usersFolder))),
    ],
    workspace: {
      files: [".gemini/settings.json", ...(isHandedOver ? [] : [".gemini/.env", ".env"])],
      ownVariables: geminiVariables,
      findRedirect,
    },
    dialect: {
      sessionMeta: await refuseServersIfUntrusted(context, usersFolder, own),
      // Its list of models is fixed, and can lack the one that it was started with.
      select: ({ setting, value }, send) =>
        send(value, { unlisted: setting === "model" && value === launchModel }),
    },
  };
}

/** The flag takes the place of the user's own policies, so those are named again. */
async function policyFlags({ args, settingsFile }: LaunchContext, own: readonly string[]): Promise<string[]> {
  const ours = await settingsFile("policy.toml", policy).catch((error: unknown) => {
    // Without `stateDir` there is nowhere to put it.
    if (textAt(error, "code") !== "invalid-option") throw error;
  });
  if (!ours) return [];
  const isReplaced = args.some((arg) => /^--policy(=|$)/.test(arg));
  return [...(isReplaced ? [] : own), ours].flatMap((path) => ["--policy", path]);
}

function policiesOf(own: Fields, usersFolder: string): string[] {
  const named = listAt(own, "policyPaths").map(String);
  return named.length > 0 ? named : [join(usersFolder, "policies")];
}

function findRedirect({ path, values }: SettingsFile): string | undefined {
  if (isDotEnv(path)) return findKey(values, /^GOOGLE_(GEMINI|VERTEX)_BASE_URL$/);
  const login = textAt(values, "security", "auth", "selectedType") ?? keyLogin;
  return login === keyLogin
    ? findKey(values.modelConfigs, /^(baseUrl|headers)$/)
    : "security.auth.selectedType";
}

async function ownLogin(
  { env, settingsFile }: LaunchContext,
  folder: string,
  own: Fields,
): Promise<LaunchSettings> {
  const dotEnv = await readSettings(join(folder, ".env"));
  const passEnv = variablesNamedIn(own);
  const wantsVertex = (env.GOOGLE_GENAI_USE_VERTEXAI ?? dotEnv.GOOGLE_GENAI_USE_VERTEXAI) === "true";
  if (!wantsVertex || textAt(own, "security", "auth", "selectedType")) return { passEnv };

  // At a terminal that variable chooses the login. Over ACP only the settings do, so Gemini gets a copy that does.
  const copy = overlay(own, { security: { auth: { selectedType: "vertex-ai" } } });
  const home = dirname(dirname(await settingsFile(".gemini/settings.json", JSON.stringify(copy))));
  const missing = Object.entries(dotEnv).filter(([name]) => env[name] === undefined);
  return {
    passEnv,
    env: {
      ...Object.fromEntries(missing.map(([name, value]) => [name, String(value)])),
      ...inHome(home, env, folder),
    },
    warnings: [
      `To use Vertex AI, Gemini CLI runs on a copy of your settings, without your extensions and GEMINI.md. To keep those, set security.auth.selectedType to "vertex-ai" in ${join(folder, "settings.json")}.`,
    ],
  };
}

/** The folders that the user trusts stay trusted in another home, and no others. */
function inHome(home: string, env: LaunchContext["env"], usersFolder: string): LaunchContext["env"] {
  return {
    GEMINI_CLI_HOME: home,
    GEMINI_CLI_TRUSTED_FOLDERS_PATH:
      env.GEMINI_CLI_TRUSTED_FOLDERS_PATH ?? join(usersFolder, "trustedFolders.json"),
  };
}

/** Even a key alone needs the private home: the login chosen in the user's settings wins over any variable. */
async function handover(context: LaunchContext, usersFolder: string): Promise<LaunchSettings["env"]> {
  const { apiKey, endpoint, env, privateHome } = context;
  const usersServer = async () =>
    env.GOOGLE_GEMINI_BASE_URL ??
    textOf((await readSettings(join(usersFolder, ".env"))).GOOGLE_GEMINI_BASE_URL);
  return {
    ...Object.fromEntries(closedToDotEnv.map((name) => [name, env[name] ?? ""])),
    ...inHome(await privateHome({ ".gemini/settings.json": JSON.stringify(settings) }), env, usersFolder),
    GEMINI_CLI_AUTH_OVERRIDE: "",
    GEMINI_API_KEY: apiKey ?? placeholderKey,
    GOOGLE_API_KEY: undefined,
    GOOGLE_GEMINI_BASE_URL: endpoint?.url ?? (await usersServer()) ?? "",
    ...(endpoint && { GEMINI_CLI_CUSTOM_HEADERS: "" }),
    ...(endpoint?.model && { GEMINI_MODEL: endpoint.model }),
  };
}
