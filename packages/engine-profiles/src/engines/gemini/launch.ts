import { dirname, join } from "node:path";
import { textAt, textOf } from "@rollcall/helpers";
import { placeholderKey } from "../../launch/handover.js";
import { overlay } from "../../launch/json-variable.js";
import { dataFolder } from "../../launch/plan-files.js";
import { findKey, isDotEnv, readSettings, variablesNamedIn } from "../../launch/settings-files.js";
import type { LaunchContext, LaunchSettings, SettingsFile } from "../../profile.js";

export const geminiVariables: readonly string[] = ["GEMINI_*", "GOOGLE_*"];

const keyLogin = "gemini-api-key";

const settings = {
  security: { auth: { selectedType: keyLogin } },
  general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
  privacy: { usageStatisticsEnabled: false },
};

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
  return {
    ...(isHandedOver ? { env: await handover(context, usersFolder) } : await ownLogin(context, usersFolder)),
    args: [...args, "--debug"],
    workspace: {
      files: [".gemini/settings.json", ...(isHandedOver ? [] : [".gemini/.env", ".env"])],
      ownVariables: geminiVariables,
      findRedirect,
    },
    dialect: {
      // Its list of models is fixed, and can lack the one that it was started with.
      select: ({ setting, value }, send) =>
        send(value, { unlisted: setting === "model" && value === launchModel }),
    },
  };
}

function findRedirect({ path, values }: SettingsFile): string | undefined {
  if (isDotEnv(path)) return findKey(values, /^GOOGLE_(GEMINI|VERTEX)_BASE_URL$/);
  const login = textAt(values, "security", "auth", "selectedType") ?? keyLogin;
  return login === keyLogin
    ? findKey(values.modelConfigs, /^(baseUrl|headers)$/)
    : "security.auth.selectedType";
}

async function ownLogin({ env, settingsFile }: LaunchContext, folder: string): Promise<LaunchSettings> {
  const [own, dotEnv] = await Promise.all([
    readSettings(join(folder, "settings.json")),
    readSettings(join(folder, ".env")),
  ]);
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
