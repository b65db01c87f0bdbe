import { readdir, realpath, stat } from "node:fs/promises";
import { join, parse, relative, resolve, sep } from "node:path";
import type { Approve } from "@rollcall/acp-client";
import { isFields, RollcallError } from "@rollcall/helpers";
import type { LaunchContext, WorkspaceCommands } from "../profile.js";
import { readSettings, workspaceFolders } from "./settings-files.js";

const trustVariable = "ROLLCALL_TRUST_WORKSPACE";

export function trustsWorkspace(env: LaunchContext["env"]): boolean {
  return /^(1|true)$/.test(env[trustVariable] ?? "");
}

/**
 * What is left to guard against, given the user's trust. In a task's copy, `ROLLCALL_COPY_OF` names the folder that
 * `cwd` stands for, and what the user trusts there is trusted here. It counts only in `env`, and is never inherited.
 */
export function untrustedCommands(
  commands: WorkspaceCommands | undefined,
  cwd: string,
  env: LaunchContext["env"],
): WorkspaceCommands | undefined {
  if (!commands || trustsWorkspace({ ...process.env, ...env })) return undefined;
  const { trustedFolders = [] } = commands;
  const original = env.ROLLCALL_COPY_OF;
  const copied = trustedFolders.flatMap((path) =>
    original && holds(path, original) ? resolve(cwd, relative(original, path)) : [],
  );
  return { ...commands, trustedFolders: [...trustedFolders, ...copied] };
}

const holds = (folder: string, path: string) => join(path, sep).startsWith(join(folder, sep));

/** Whether a policy allows any command at all, or has one of these further rules. */
export function allowsAnyCommand(approve: Approve, further: readonly string[] = []): boolean {
  const { allow = [], deny = [] } = typeof approve === "string" ? { allow: [approve] } : approve;
  const covers = (rule: string) => ["all", "execute", "execute:*", ...further].includes(rule);
  return allow.some(covers) && !deny.some(covers);
}

/**
 * Over ACP these engines do not ask whether a folder is trusted, and most have no switch that turns off only the
 * repository's commands. So the session is refused. Where an editor answers the requests there is no policy, and this warns.
 */
export async function checkWorkspaceCommands(
  engine: string,
  commands: WorkspaceCommands,
  { cwd, approve }: { cwd: string; approve?: Approve },
): Promise<string[]> {
  if (approve !== undefined && allowsAnyCommand(approve)) return [];
  const found = await findCommands(cwd, commands);
  if (found.length === 0) return [];
  const problem = `${engine} would run commands without asking, because of ${found.join(", ")}.`;
  if (approve === undefined) return [problem];
  throw new RollcallError("unsupported", `${problem} The policy does not allow that.`, {
    engine,
    hint: `If you trust this repository, add --env ${trustVariable}=true.`,
  });
}

/** The root of the disk, for an engine that would run the workspace's commands just by starting there, as in a probe. */
export async function safeStartFolder(
  cwd: string,
  commands?: WorkspaceCommands,
): Promise<string | undefined> {
  return commands?.atStart && (await findCommands(cwd, commands)).length > 0 ? parse(cwd).root : undefined;
}

async function findCommands(cwd: string, commands: WorkspaceCommands): Promise<string[]> {
  const { settings = [], keys, programs = [], trustedFolders = [] } = commands;
  const trusted = await Promise.all(trustedFolders.map((path) => realpath(path).catch(() => path)));
  // An engine reads the folders above too, so to trust one is to trust those.
  const folders = (await workspaceFolders(cwd)).filter(
    (folder) => !trusted.some((path) => holds(folder, path)),
  );
  const pathsOf = (names: readonly string[]) =>
    folders.flatMap((folder) => names.map((name) => join(folder, name)));
  const found = await Promise.all([
    ...pathsOf(programs).map(async (path) => ((await holdsSomething(path)) ? path : [])),
    ...pathsOf(settings).map(async (path) => {
      const values = await readSettings(path);
      // The engine may make sense of a file that we cannot.
      if (values.unparsed) return `${path}, which cannot be parsed`;
      const key = pathsIn(values).find((each) => keys?.test(each));
      return key ? `"${key}" in ${path}` : [];
    }),
  ]);
  return found.flat();
}

/** The dotted path of each value that is set, such as `mcp.notes.command`. */
function pathsIn(value: unknown, path = ""): string[] {
  if (!isFields(value)) return (Array.isArray(value) ? value.length > 0 : value) ? [path] : [];
  return Object.entries(value).flatMap(([key, inner]) => pathsIn(inner, path ? `${path}.${key}` : key));
}

async function holdsSomething(path: string): Promise<boolean> {
  const entry = await stat(path).catch(() => undefined);
  return entry?.isDirectory() ? (await readdir(path).catch(() => [])).length > 0 : entry !== undefined;
}
