import { copyFileSync, mkdirSync, readdirSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { RollcallError } from "@rollcall/helpers";
import { type GitContext, git, splitEntries, stopIfAborted } from "./git.js";
import { fromRawPath, realPath } from "./paths.js";

export interface Setting {
  /** Whether it is the repository's own, and not the user's or the system's. */
  local: boolean;
  name: string;
  value: string;
}

/** Where the parts of a repository are. They are looked up once, before an agent has had a chance to move them. */
export interface Repository {
  /** The top of the work tree, or the git folder of a bare repository. */
  root: string;
  bare: boolean;
  /** The git folder that all of its worktrees share. */
  commonFolder: string;
  indexFile: string;
  /** The hash that names its objects. */
  format: string;
  /** The commit that is checked out, if there is one yet. */
  head: string | undefined;
  settings: readonly Setting[];
}

/** `feature` names what needs the repository, for the error. */
export async function findRepository(
  context: GitContext,
  feature: string,
  { mayBeBare = false }: { mayBeBare?: boolean } = {},
): Promise<Repository> {
  const { cwd } = context;
  if (!statSync(cwd, { throwIfNoEntry: false })?.isDirectory()) {
    throw new RollcallError("missing-cwd", `The workspace ${cwd} is not a folder.`);
  }
  const refuse = (cause?: unknown) =>
    new RollcallError("unsupported", `${feature} needs a git work tree, and ${cwd} is not in one.`, {
      hint: "Run git init there first. No commit is needed.",
      cause,
    });
  const asked = ["--path-format=absolute", "--git-dir", "--git-common-dir", "--show-object-format"];
  const locate = (...more: string[]) => git(context, ["rev-parse", ...asked, ...more, "--revs-only", "HEAD"]);
  const [output, settings] = await Promise.all([
    locate("--show-toplevel").catch((cause: Error) => {
      if (mayBeBare && cause.message.includes("must be run in a work tree")) return locate("--git-dir");
      throw /not a git repository|must be run in a work tree/.test(cause.message) ? refuse(cause) : cause;
    }),
    git(context, ["config", "--list", "--show-scope", "-z"]),
  ]);
  if (output.startsWith("--")) throw new RollcallError("unsupported", `${feature} needs git 2.34 or newer.`);
  const [gitFolder = "", commonFolder = "", format = "", root = "", head] = fromRawPath(output).split("\n");
  return {
    root: resolve(root),
    bare: root === gitFolder,
    commonFolder: resolve(commonFolder),
    indexFile: resolve(gitFolder, "index"),
    format,
    head: head || undefined,
    settings: readSettings(settings),
  };
}

/** The submodule or other repository whose top is this folder. One that git cannot open is an ordinary folder. */
export async function findInnerRepository(
  context: GitContext,
  folder: string,
): Promise<Repository | undefined> {
  const found = await findRepository({ ...context, cwd: folder }, "A submodule").catch(() => undefined);
  stopIfAborted(context.signal);
  return found && realPath(found.root) === realPath(folder) ? found : undefined;
}

function readSettings(output: string): Setting[] {
  const entries = splitEntries(fromRawPath(output));
  return entries.flatMap((entry, index) => {
    if (index % 2 === 0) return [];
    const [name = "", ...lines] = entry.split("\n");
    const local = entries[index - 1] === "local" || entries[index - 1] === "worktree";
    return { local, name, value: lines.length > 0 ? lines.join("\n") : "true" };
  });
}

export function settingOf({ settings }: Pick<Repository, "settings">, name: string): string | undefined {
  return settings.findLast((setting) => setting.name === name)?.value;
}

export const isOff = (value: string | undefined): boolean => /^(false|no|off|0|)$/i.test(value ?? "on");

/** Makes a git folder with these settings, and with the repository's own rules for ignoring and converting files. */
export function createGitFolder(
  folder: string,
  { commonFolder, format }: Repository,
  settings: readonly Pick<Setting, "name" | "value">[],
): void {
  for (const name of ["refs", "info", "objects/info"]) mkdirSync(join(folder, name), { recursive: true });
  const extended = format !== "sha1";
  const all = [
    { name: "core.repositoryformatversion", value: extended ? "1" : "0" },
    ...(extended ? [{ name: "extensions.objectformat", value: format }] : []),
    ...settings,
  ];
  const quote = (text: string) => `"${text.replaceAll(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"`;
  const lines = all.map(({ name, value }) => {
    const [section, ...middle] = name.split(".");
    const key = middle.pop();
    return `[${section}${middle.length > 0 ? ` ${quote(middle.join("."))}` : ""}]\n\t${key} = ${quote(value)}\n`;
  });
  writeFileSync(join(folder, "config"), lines.join(""));
  writeFileSync(join(folder, "HEAD"), "ref: refs/heads/main\n");
  for (const name of ["info/exclude", "info/attributes"])
    copyIfFile(join(commonFolder, name), join(folder, name));
}

export function copyIndex(indexFile: string, gitFolder: string): void {
  // A repository to which nothing was ever added has no index.
  const time = statSync(indexFile, { throwIfNoEntry: false })?.mtimeMs;
  if (time === undefined || !copyIfFile(indexFile, join(gitFolder, "index"))) return;
  setIndexTime(join(gitFolder, "index"), time);
  for (const name of readdirSync(dirname(indexFile))) {
    if (name.startsWith("sharedindex.")) copyIfFile(join(dirname(indexFile), name), join(gitFolder, name));
  }
}

/** Rows that are as new as the index itself are doubted, so a copy must not look newer, even by rounding. */
export function setIndexTime(indexFile: string, timeMs: number): void {
  const seconds = Math.max(0, timeMs - 1) / 1000;
  utimesSync(indexFile, seconds, seconds);
}

export function copyIfFile(source: string, target: string): boolean {
  const isFile = statSync(source, { throwIfNoEntry: false })?.isFile() === true;
  if (isFile) copyFileSync(source, target);
  return isFile;
}
