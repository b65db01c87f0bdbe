import { join, sep } from "node:path";
import type { Dialect } from "@rollcall/acp-client";
import { type Fields, fieldsOf } from "@rollcall/helpers";
import { placeholderKey } from "../../launch/handover.js";
import { overlay } from "../../launch/json-variable.js";
import { dataFolder, filesUnder } from "../../launch/plan-files.js";
import { cloudVariables, unsetMatching } from "../../launch/provider-variables.js";
import { findKey, keysWhere, readSettings, variablesNamedIn } from "../../launch/settings-files.js";
import type { LaunchContext, LaunchSettings } from "../../profile.js";
import { claudeSessionMeta } from "./session-meta.js";

export const claudeVariables: readonly string[] = ["ANTHROPIC_*", "CLAUDE_*"];

/** Each switch sends requests to a provider other than Anthropic's API, which signs in with these variables. */
const providerSwitches: Readonly<Record<string, readonly string[]>> = {
  CLAUDE_CODE_USE_BEDROCK: cloudVariables.aws,
  CLAUDE_CODE_USE_MANTLE: cloudVariables.aws,
  CLAUDE_CODE_USE_ANTHROPIC_AWS: cloudVariables.aws,
  CLAUDE_CODE_USE_VERTEX: cloudVariables.google,
  CLAUDE_CODE_USE_ANTHROPIC_GOOGLE_CLOUD: cloudVariables.google,
  CLAUDE_CODE_USE_FOUNDRY: cloudVariables.azure,
  CLAUDE_CODE_USE_GATEWAY: [],
};

/** Each of these would win over the key, or is sent beside it. */
const otherLogin =
  /^(ANTHROPIC_(AUTH_TOKEN|UNIX_SOCKET|PROFILE)|CLAUDE_CODE_(OAUTH_TOKEN|HOST_(AUTH|CREDS)_.*|.*_FILE_DESCRIPTOR))$/;

/** What the user's own settings may still choose when Claude is handed a key: the server, the way there, and models. */
const routing =
  /^(ANTHROPIC_|CLAUDE_CODE_(.*MODEL|CLIENT_|CERT_)|NODE_EXTRA_CA_CERTS$|(HTTPS?|ALL|NO)_PROXY$)/i;

const workspaceFiles = [".claude/settings.json", ".claude/settings.local.json", ".mcp.json"];

/** Hooks, servers, plugins, the helpers that fetch a login, and variables that choose what a process runs. */
const commandKeys =
  /^(hooks|enabledPlugins)\.|^mcpServers\..*\.command$|(Helper|AuthRefresh|CredentialExport)$|^env\.(PATH|BASH_ENV|LD_PRELOAD|CLAUDE_CODE_SHELL\w*|GIT_CONFIG\w*)$/;

export async function launchClaude(context: LaunchContext): Promise<LaunchSettings> {
  const { endpoint, env, privateHome } = context;
  // The user's own folder holds the account's token.
  const home = endpoint ? await privateHome() : dataFolder(context, "CLAUDE_CONFIG_DIR", ".claude");
  const state = await readSettings(join(dataFolder(context, "CLAUDE_CONFIG_DIR", "."), ".claude.json"));
  const settings = endpoint
    ? withEndpoint(context, endpoint, home)
    : await withUsersSettings(context, home, state);
  const trustedFolders = keysWhere(state.projects, "hasTrustDialogAccepted", true);
  return {
    ...settings,
    workspaceCommands: { settings: workspaceFiles, keys: commandKeys, trustedFolders },
    workspace: { files: workspaceFiles, ownVariables: claudeVariables, ...settings.workspace },
    dialect: {
      isPlanFile: filesUnder(home, /^plans\/[^/]+\.md$/),
      ...effortAsDefault(env.CLAUDE_CODE_EFFORT_LEVEL),
    },
  };
}

function withEndpoint(
  context: LaunchContext,
  { url, model }: NonNullable<LaunchContext["endpoint"]>,
  home: string,
): LaunchSettings {
  const models = model && {
    ...unsetMatching(context.env, /^(ANTHROPIC_DEFAULT_|CLAUDE_CODE_.*SUBAGENT_).*MODEL$/),
    ANTHROPIC_MODEL: model,
    ANTHROPIC_SMALL_FAST_MODEL: model,
  };
  const server = { CLAUDE_CONFIG_DIR: home, ANTHROPIC_BASE_URL: url, ANTHROPIC_CUSTOM_HEADERS: undefined };
  return { env: { ...keyVariables(context), ...server, ...models } };
}

async function withUsersSettings(
  context: LaunchContext,
  home: string,
  state: Fields,
): Promise<LaunchSettings> {
  const settings = await readSettings(join(home, "settings.json"));
  const fromSettings = { ...fieldsOf(state.env), ...fieldsOf(settings.env) };
  const switches = switchesIn({ ...context.env, ...fromSettings });
  const projects = Object.entries(fieldsOf(state.projects)).filter(([root]) =>
    join(context.cwd, sep).startsWith(join(root, sep)),
  );
  const forServers = variablesNamedIn([
    state.mcpServers,
    ...projects.map(([, project]) => fieldsOf(project).mcpServers),
  ]);

  if (!context.apiKey) {
    return {
      passEnv: [...forServers, ...variablesNamedIn(settings.apiKeyHelper), ...credentialsFor(switches)],
      workspace: {
        files: workspaceFiles,
        findRedirect: ({ values }) =>
          findKey(fieldsOf(values.env), /^ANTHROPIC_.*BASE_URL$/) ?? switchesIn(values.env)[0],
        impliedVariables: ({ values }) => credentialsFor(switchesIn(values.env)),
      },
    };
  }
  const kept = Object.fromEntries(
    Object.entries(fromSettings).flatMap(([name, value]) =>
      routing.test(name) ? [[name, String(value)]] : [],
    ),
  );
  const env = { ...context.env, ...kept };
  return {
    passEnv: forServers,
    env: {
      ...kept,
      ...keyVariables({ ...context, env }),
      ANTHROPIC_CUSTOM_HEADERS: env.ANTHROPIC_CUSTOM_HEADERS?.replace(
        /^\s*(x-api-key|authorization)\s*:.*\n?/gim,
        "",
      ),
    },
    warnings: switches.map(
      (name) => `${name} is ignored, because the key in ROLLCALL_API_KEY is for Anthropic's API.`,
    ),
  };
}

function keyVariables({ apiKey, env }: LaunchContext): LaunchContext["env"] {
  return {
    ...Object.fromEntries(Object.keys(providerSwitches).map((name) => [name, undefined])),
    ...unsetMatching(env, otherLogin),
    ANTHROPIC_API_KEY: apiKey ?? placeholderKey,
    // With this, Claude takes no server, credential, proxy or model variable from any settings file.
    CLAUDE_CODE_PROVIDER_MANAGED_BY_HOST: "1",
    // It retries even a 401, by default for three silent minutes.
    CLAUDE_CODE_MAX_RETRIES: env.CLAUDE_CODE_MAX_RETRIES ?? "4",
  };
}

function switchesIn(env: unknown): string[] {
  const values: Fields = fieldsOf(env);
  return Object.keys(providerSwitches).filter((name) =>
    /^(1|true|yes|on)$/i.test(String(values[name]).trim()),
  );
}

function credentialsFor(switches: readonly string[]): string[] {
  return switches.flatMap((name) => providerSwitches[name] ?? []);
}

/** This variable wins over the effort that a session is set to, so it becomes the session's first effort. */
function effortAsDefault(level: string | undefined): Dialect {
  if (!level) return {};
  const effort = /^(low|medium|high|xhigh|max)$/.test(level) ? level : undefined;
  const options = { effort, env: { CLAUDE_CODE_EFFORT_LEVEL: "" } };
  const sessionMeta: NonNullable<Dialect["sessionMeta"]> = claudeSessionMeta;
  return { sessionMeta: (session) => fieldsOf(overlay(sessionMeta(session), { claudeCode: { options } })) };
}
