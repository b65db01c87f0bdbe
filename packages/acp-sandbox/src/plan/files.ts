import { existsSync, mkdirSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { realPath } from "@rollcall/acp-client/internal";
import { RollcallError } from "@rollcall/acp-transport";
import { messageOf } from "@rollcall/helpers";
import type { Plan, ProtectedPath } from "../messages.js";
import { isAtOrUnder } from "../paths.js";
import type { ConfineOptions, DataFolder } from "../types.js";
import { credentialStores } from "./credential-stores.js";
import { protectedPathsOf } from "./protected.js";

/** The sandbox's own folders. */
interface OwnFolders {
  temp: string;
  cache: string;
  programs: string;
}

/** Decides what can be read and written, and creates the folders that the agent needs. */
export async function planFiles(options: ConfineOptions, own: OwnFolders): Promise<Omit<Plan, "hosts">> {
  const { env = process.env, dataFolders = [] } = options;
  const home = env.HOME || homedir();
  const workspace = realPath(resolve(options.cwd ?? "."));
  if (!statSync(workspace, { throwIfNoEntry: false })?.isDirectory()) {
    throw new RollcallError("missing-cwd", `The working directory ${workspace} does not exist`);
  }
  const locate = (path: string) =>
    realPath(
      resolve(
        workspace,
        path.replace(/^~(?=\/|$)/, () => home),
      ),
    );
  const existing = (paths: readonly string[] = [], action: string) =>
    paths.map((path) => {
      if (path && existsSync(locate(path))) return locate(path);
      const message = `The sandbox cannot allow ${action} ${path ? locate(path) : '""'}: it does not exist`;
      throw new RollcallError("invalid-option", message);
    });

  const allowWrite = existing(options.allowWrite, "writing in");
  const allowRead = existing(options.allowRead, "reading");
  const agentFolders = [own.temp, own.cache, ...dataFolders.map(({ path }) => path)].map(locate);
  for (const folder of agentFolders) createFolder(folder);
  const writable = [...(options.readOnly ? [] : [workspace]), ...allowWrite, ...agentFolders];

  const needed = [workspace, own.programs, process.execPath, ...(options.neededPaths ?? [])].map(locate);
  const stores = [...new Set([home, homedir()])].flatMap((folder) => credentialStores(folder, env));
  const hidden = [...stores, ...(options.hiddenPaths ?? [])]
    .map(locate)
    .filter((path) => ![...needed, ...writable].includes(path))
    .filter((path) => !allowRead.some((allowed) => isAtOrUnder(path, allowed)));

  const protectedPaths = [
    ...(await protectedPathsOf({ ...options, workspace, allowWrite, agentFolders })),
    ...dataFolders.flatMap((folder) => settingsIn({ ...folder, path: locate(folder.path) })),
    ...Object.entries(options.expectedFiles ?? {}).map(([path, emptyText]) => ({
      path: locate(path),
      emptyText,
      expected: true,
    })),
    // Rollcall may be installed in the workspace, and these programs run outside the next sandbox.
    { path: realPath(own.programs) },
  ].filter(({ path }) => !allowWrite.includes(path));
  return {
    workspace,
    // An outer folder comes first, so that it does not cover an inner one.
    writable: [...new Set(writable)].sort(),
    protected: protectedPaths,
    hidden: [...new Set(hidden)],
    // The runtime would mount one of these over a writable folder inside it.
    visible: [...allowRead, ...needed].filter(
      (path) => !agentFolders.some((folder) => isAtOrUnder(folder, path)),
    ),
  };
}

/** The same agent may be running outside the sandbox too, so a missing settings file gets a valid, empty one. */
function settingsIn({ path: folder, protect = [], defaults }: DataFolder): ProtectedPath[] {
  return protect.map((name) => {
    const path = resolve(join(folder, name));
    if (name.endsWith("/")) return { path };
    return { path, emptyText: defaults?.[name] ?? (/\.jsonc?$/.test(name) ? "{}\n" : "") };
  });
}

function createFolder(folder: string): void {
  try {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
  } catch (cause) {
    const message = `The sandbox cannot create the agent's folder ${folder}: ${messageOf(cause)}`;
    throw new RollcallError("state-unwritable", message, { cause });
  }
}
