import { existsSync, mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, join, resolve } from "node:path";
import { listProtectedPaths, protectedNamePattern, realPath } from "@rollcall/acp-client/internal";
import { RollcallError } from "@rollcall/helpers";
import { isAtOrUnder, isInAny, protectedBy } from "../access.js";
import { attempt } from "../attempt.js";
import type { Protection } from "../messages.js";
import type { ConfineOptions, DataFolder } from "../types.js";
import { sweepLeftovers } from "./leftovers.js";
import { isGitFolder, type Place } from "./place.js";

/** These choose a command for git to run, or another folder for it to read. */
const gitSettings = ["hooks", "config", "config.worktree", "commondir", "objects/info/alternates"];

/** The policy's protected paths, as far as they lie in the folders that the agent can write. */
export async function planProtection(
  options: ConfineOptions,
  place: Place,
  { hidden, programs }: { hidden: readonly string[]; programs: string },
): Promise<Omit<Protection, "secrets" | "quarantine">> {
  const { workspace, allowWrite, dataFolders, locate } = place;
  const roots = [...new Set([...(options.readOnly ? [] : [workspace]), ...allowWrite])];
  const agentFolders = [place.folder, place.cache, ...dataFolders];
  const gitFolders = allowWrite.filter(isGitFolder);
  const names = protectedNamePattern(options.protectedPaths);
  // Naming a protected path lifts its protection.
  const lifted = allowWrite.filter((path) => gitFolders.includes(path) || names.test(path));
  const searched = roots.filter(
    (root) => (root === workspace || !lifted.includes(root)) && !isShared(root, place),
  );

  const listFor = [...new Set([workspace, ...roots.filter((root) => !lifted.includes(root))])];
  const ofPolicy = roots.length === 0 ? [] : await listProtectedPaths(listFor, options.protectedPaths);
  const ofUser = ofPolicy
    // A link is watched where it is, and what it leads to is in the list too.
    .map((path) => join(realPath(dirname(path)), basename(path)))
    .filter((path) => isInAny(path, roots) && !allowWrite.includes(realPath(path)))
    .filter((path) => ![...agentFolders, workspace].some((folder) => isAtOrUnder(folder, path)));
  const ofAgent = (options.dataFolders ?? []).flatMap((folder) => settingsIn(folder, locate(folder.path)));
  sweepLeftovers([...ofUser, ...ofAgent], [...roots, ...dataFolders]);
  for (const folder of options.dataFolders ?? []) createSettings(folder, locate(folder.path));
  for (const [path, text] of Object.entries(options.expectedFiles ?? {})) createFile(locate(path), text);

  // Rollcall may be installed in the workspace, and its programs run outside the next sandbox.
  const others = [...ofAgent, ...gitFolders.flatMap(settingsOfGit), realPath(programs)];
  const writable = [...roots, ...agentFolders];
  const protection = {
    listed: [
      ...new Set([
        ...ofUser,
        ...others.filter((path) => isInAny(path, writable) && !allowWrite.includes(path)),
      ]),
    ],
    searched: searched.filter(
      (root) => !searched.some((outer) => outer !== root && isAtOrUnder(root, outer)),
    ),
    names: names.source,
    skipped: [...hidden, ...agentFolders, ...lifted.filter((path) => path !== workspace)],
    toolFolders: [...gitFolders, ...dataFolders],
  };
  for (const allowed of allowWrite) {
    const around = protectedBy({ ...protection, listed: ofUser }, allowed);
    if (around === undefined || around === allowed) continue;
    const message = `The sandbox cannot allow writing in ${allowed} alone, because ${around} is protected`;
    throw new RollcallError("invalid-option", message, {
      hint: `To allow all of it: --allow-write ${around}`,
    });
  }
  return protection;
}

/** Other programs keep repositories in such a folder, and those must not be taken for the agent's. */
function isShared(root: string, { homes, workspace }: Place): boolean {
  const isToolFolder = (home: string) => root.startsWith(`${home}/.`) || isAtOrUnder(root, `${home}/Library`);
  const shared = [...homes, realPath(tmpdir()), realPath("/tmp")];
  return root === workspace
    ? root === realPath("/tmp")
    : shared.some((folder) => isAtOrUnder(folder, root)) || homes.some(isToolFolder);
}

/** Also those of the submodules and the other work trees, whose git folders lie in this one. */
function settingsOfGit(folder: string): string[] {
  const nested = (parent: string): string[] =>
    (existsSync(parent) ? readdirSync(parent, { withFileTypes: true }) : [])
      .filter((entry) => entry.isDirectory())
      .map(({ name }) => join(parent, name))
      .flatMap((path) => (isGitFolder(path) ? settingsOfGit(path) : nested(path)));
  return [
    ...gitSettings.map((name) => join(folder, name)),
    ...["modules", "worktrees"].flatMap((name) => nested(join(folder, name))),
  ];
}

function settingsIn({ protect = [] }: DataFolder, folder: string): string[] {
  return protect.map((name) => resolve(folder, name)).flatMap((path) => [path, realPath(path)]);
}

/** An agent would make these itself at its start. If they are there, they can be read-only instead of being moved. */
function createSettings({ protect = [], defaults = {} }: DataFolder, folder: string): void {
  for (const name of protect) {
    const path = resolve(folder, name.replace(/[^/]*$/, ""));
    if (realPath(path) === path) attempt(() => mkdirSync(path, { recursive: true, mode: 0o700 }));
  }
  for (const [name, text] of Object.entries(defaults)) createFile(resolve(folder, name), text);
}

/** Does nothing if the file is there, or its folder is not. */
function createFile(path: string, text: string): void {
  if (realPath(path) === path) attempt(() => writeFileSync(path, text, { flag: "wx", mode: 0o600 }));
}
