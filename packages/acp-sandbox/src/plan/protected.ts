import { existsSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { basename, join } from "node:path";
import { hasVariableName, listProtectedPaths, realPath } from "@rollcall/acp-client/internal";
import { RollcallError } from "@rollcall/acp-transport";
import type { ProtectedPath } from "../messages.js";
import { isAtOrUnder } from "../paths.js";
import type { ConfineOptions } from "../types.js";

/** How many levels of subfolders are searched for protected names, as the sandbox runtime would. */
const searchDepth = 3;

interface Request extends Pick<ConfineOptions, "protectedPaths" | "configFiles" | "readOnly"> {
  workspace: string;
  allowWrite: readonly string[];
  agentFolders: readonly string[];
}

/** The policy's protected paths, as far as they lie in the folders that the user lets the agent write. */
export async function protectedPathsOf(request: Request): Promise<ProtectedPath[]> {
  const { workspace, readOnly, allowWrite, agentFolders, protectedPaths } = request;
  const roots = [...(readOnly ? [] : [workspace]), ...allowWrite];
  if (roots.length === 0) return [];
  const ofWorkspace = await listProtectedPaths([workspace], protectedPaths);
  const names = ofWorkspace
    .filter((path) => isAtOrUnder(path, workspace))
    .map((path) => path.slice(workspace.length));
  const isProtected = (relative: string) =>
    hasVariableName(relative) || names.some((name) => relative.endsWith(name));
  // Only the workspace is worth a placeholder for every name. Elsewhere, what exists is protected.
  const elsewhere = allowWrite.length > 0 ? await listProtectedPaths(allowWrite, protectedPaths) : [];
  const nested = await Promise.all(roots.map((root) => search(root, isProtected)));
  const ofGit = allowWrite.filter(isGitFolder).flatMap((folder) => [`${folder}/hooks`, `${folder}/config`]);

  const paths = [...new Set([...ofWorkspace, ...elsewhere.filter(existsSync), ...nested.flat(), ...ofGit])]
    .filter((path) => roots.some((root) => isAtOrUnder(realPath(path), root)))
    .filter((path) => ![...agentFolders, workspace].some((folder) => isAtOrUnder(folder, realPath(path))))
    .filter((path) => !allowWrite.includes(realPath(path)));
  for (const allowed of allowWrite) {
    const around = paths.find((path) => isAtOrUnder(allowed, realPath(path)));
    if (around === undefined) continue;
    const message = `The sandbox cannot allow writing in ${allowed} alone, because ${around} is protected`;
    throw new RollcallError("invalid-option", message, {
      hint: `To allow all of it: --allow-write ${around}`,
    });
  }
  return paths.map((path) => ({ path, notAFolder: request.configFiles?.includes(basename(path)) }));
}

function isGitFolder(folder: string): boolean {
  return ["HEAD", "objects", "refs"].every((name) => existsSync(join(folder, name)));
}

/** The protected paths that exist under `root`. `isProtected` gets each path from there, with a leading slash. */
async function search(
  root: string,
  isProtected: (relative: string) => boolean,
  folder = "",
  depth = searchDepth,
): Promise<string[]> {
  const entries = await readdir(join(root, folder), { withFileTypes: true }).catch(() => []);
  const found = entries.map(async (entry) => {
    const path = `${folder}/${entry.name}`;
    if (isProtected(path)) return [join(root, path)];
    const descends = depth > 0 && entry.isDirectory() && entry.name !== "node_modules";
    return descends ? search(root, isProtected, path, depth - 1) : [];
  });
  return (await Promise.all(found)).flat();
}
