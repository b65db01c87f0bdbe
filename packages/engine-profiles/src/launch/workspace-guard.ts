import type { Approve, ConnectOptions, Dialect } from "@rollcall/acp-client";
import { childEnvironment, RollcallError } from "@rollcall/acp-transport";
import type {
  EngineProfile,
  LaunchContext,
  LaunchSettings,
  SettingsFile,
  WorkspaceCommands,
} from "../profile.js";
import { findKey, isDotEnv, readWorkspaceFiles, variablesNamedIn } from "./settings-files.js";
import { checkWorkspaceCommands } from "./workspace-commands.js";

type Variables = Pick<ConnectOptions, "env" | "passEnv">;

interface Launch extends Pick<LaunchContext, "apiKey" | "endpoint"> {
  profile: EngineProfile;
  launch: LaunchSettings | undefined;
  /** Left out where the user trusts the workspace. */
  commands: WorkspaceCommands | undefined;
  /** All that the engine is given. */
  child: Variables;
  /** What the caller asked for. */
  caller: Variables;
}

/** Settings with none of these keys have nowhere of their own to send a credential. */
const destination = /url|uri$|^api$|^npm$|command|endpoint|proxy|^unparsed$/i;

/** Keeps a repository's settings from running a command, and from taking the prompt, the key or one of the user's credentials. */
export function guardWorkspace(given: Launch): Pick<Dialect, "checkWorkspace" | "mayNeedVariable"> {
  const { workspace, warnings = [], dialect } = given.launch ?? {};
  const { commands } = given;
  if (!workspace && !commands && warnings.length === 0) return {};
  const ownCheck = dialect?.checkWorkspace ?? given.profile.dialect?.checkWorkspace;
  const missed = new Set<string>();

  async function checkWorkspace(cwd: string, approve?: Approve): Promise<string[]> {
    const files = await readWorkspaceFiles(cwd, workspace?.files ?? []);
    const found = [...warnings, ...((await ownCheck?.(cwd, approve)) ?? [])];
    if (commands)
      found.push(...(await checkWorkspaceCommands(given.profile.label, commands, { cwd, approve })));
    if (files.length === 0) return found;
    const { withheld } = childEnvironment(given.child);
    const canSendOut = files.some((file) => !isDotEnv(file.path) && findKey(file.values, destination));
    const guarded = canSendOut ? unaskedCredentials(given).filter((name) => !withheld.includes(name)) : [];

    for (const file of files) {
      const named = namedVariables(file, workspace?.overridden);
      found.push(...checkRedirect(given, file));
      refuseCredentials(given, file, named, guarded);
      const wanted = [...named, ...(workspace?.impliedVariables?.(file) ?? [])];
      const lacking = withheld.filter((name) => wanted.some((pattern) => matches(name, pattern)));
      for (const name of lacking) missed.add(name);
      if (lacking.length > 0) found.push(withheldWarning(file, lacking));
    }
    return found;
  }
  return workspace ? { checkWorkspace, mayNeedVariable: (name) => missed.has(name) } : { checkWorkspace };
}

function withheldWarning({ path }: SettingsFile, names: readonly string[]): string {
  return `${path} needs ${names.join(", ")}, which Rollcall withholds from a repository's settings. If you trust that file, add --env ${names.join(" --env ")}.`;
}

function matches(name: string, pattern: string): boolean {
  return pattern.endsWith("*") ? name.startsWith(pattern.slice(0, -1)) : name === pattern;
}

/** No variable is expanded in a `.env` file or in a permission rule. */
function namedVariables({ path, values }: SettingsFile, overridden: readonly string[] = []): string[] {
  if (isDotEnv(path)) return [];
  const inEffect = Object.entries(values).filter(
    ([key]) => key !== "permissions" && !overridden.includes(key),
  );
  return variablesNamedIn(Object.fromEntries(inEffect));
}

/** The credentials that the user did not pass on purpose, by an option or in the config. */
function unaskedCredentials({ profile, launch, caller }: Launch): string[] {
  if (caller.passEnv === "all") return [];
  const added =
    profile.passEnv?.filter((name, index) => name !== launch?.workspace?.ownVariables?.[index]) ?? [];
  const env = { ...profile.env, ...caller.env, ...launch?.env };
  return childEnvironment({ env, passEnv: [...added, ...(caller.passEnv ?? [])] }).withheld;
}

function checkRedirect({ profile, launch, apiKey, endpoint }: Launch, file: SettingsFile): string[] {
  const setting = launch?.workspace?.findRedirect?.(file);
  if (!setting) return [];
  const problem = `${file.path} sets ${setting}, which can send ${profile.label}'s requests to another server or account`;
  if (!apiKey && !endpoint) return [`${problem}.`];
  throw new RollcallError("invalid-option", `${problem} than the one that you asked for.`, {
    engine: profile.label,
    hint: "Remove that setting, or run without ROLLCALL_API_KEY and --endpoint.",
  });
}

function refuseCredentials(
  { profile, launch, apiKey }: Launch,
  { path }: SettingsFile,
  named: readonly string[],
  guarded: readonly string[],
): void {
  const refusal = (message: string, hint: string) =>
    new RollcallError("invalid-option", message, { engine: profile.label, hint });
  const keyVariable = apiKey && named.find((name) => launch?.env?.[name] === apiKey);
  if (keyVariable) {
    throw refusal(
      `${path} names ${keyVariable}, and so would get the key that ${profile.label} was handed.`,
      "Remove it from that file, or run without ROLLCALL_API_KEY.",
    );
  }
  const credential = named.find((name) => guarded.includes(name));
  if (credential) {
    throw refusal(
      `${path} names your ${credential}, and could send it to a server or a command of its own.`,
      `If you trust that file, add --env ${credential}.`,
    );
  }
}
