import { existsSync } from "node:fs";
import { join } from "node:path";
import { type GitContext, git, type RawPath, splitEntries } from "./git.js";

/** A file's mode and the id of its content, with a space between them. */
export type Entry = string;

/** How a work tree differs from an index. A folder's path ends with a slash. */
export interface Scan {
  modified: RawPath[];
  deleted: RawPath[];
  /** What the index has for the modified and the deleted files. */
  indexed: Map<RawPath, Entry>;
  untracked: RawPath[];
  /** Untracked folders that are repositories themselves. Git does not look into them. */
  repositories: RawPath[];
  ignored: RawPath[];
}

const statusArguments = [
  "status",
  "--porcelain=v2",
  "-z",
  "--no-renames",
  "--untracked-files=all",
  "--ignored=matching",
  "--ignore-submodules=all",
];

export async function scanWorkTree(context: GitContext): Promise<Scan> {
  const scan: Scan = {
    modified: [],
    deleted: [],
    indexed: new Map(),
    untracked: [],
    repositories: [],
    ignored: [],
  };
  for (const line of splitEntries(await git(context, statusArguments))) {
    const fields = line.split(" ");
    const pathFrom = (field: number) => fields.slice(field).join(" ");
    const [kind, state = "", , , indexMode, , , indexId] = fields;
    if (kind === "!") scan.ignored.push(pathFrom(1));
    else if (kind === "?") (line.endsWith("/") ? scan.repositories : scan.untracked).push(pathFrom(1));
    // A file with a merge conflict has no single entry in the index.
    else if (kind === "u") scan.modified.push(pathFrom(10));
    else if (kind === "1" && state[1] !== ".") {
      (state[1] === "D" ? scan.deleted : scan.modified).push(pathFrom(8));
      if (indexMode !== "000000") scan.indexed.set(pathFrom(8), `${indexMode} ${indexId}`);
    }
  }
  return scan;
}

/** The files that are marked `assume-unchanged` (a small letter) or `skip-worktree`. A scan does not see them change. */
export async function findFlaggedFiles(context: GitContext): Promise<RawPath[]> {
  const listing = `\0${await git(context, ["ls-files", "-z", "-v"])}`;
  return listing.match(/\0[hsS] [^\0]+/g)?.map((line) => line.slice(3)) ?? [];
}

export async function findSubmodules(context: GitContext): Promise<RawPath[]> {
  if (!existsSync(join(context.cwd, ".gitmodules"))) return [];
  const settings = splitEntries(await git(context, ["config", "--file=.gitmodules", "--list", "-z"]));
  const paths = settings.flatMap((setting) => /^submodule\..*\.path\n(.+?)\/?$/.exec(setting)?.[1] ?? []);
  return paths
    .filter((path) => !path.split("/").some((name) => /^\.{0,2}$/.test(name)))
    .map((path) => `${path}/`);
}

/** Whether the path is one of these, or is inside one of these folders. */
export function isAmong(paths: ReadonlySet<RawPath>, path: RawPath): boolean {
  for (let end = path.indexOf("/"); end >= 0; end = path.indexOf("/", end + 1)) {
    if (paths.has(path.slice(0, end + 1))) return true;
  }
  return paths.has(path);
}
