import { randomUUID } from "node:crypto";
import { existsSync, readFileSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { RollcallError } from "@rollcall/helpers";
import { type GitContext, git, splitEntries, withVariables } from "./git.js";
import { IndexFile } from "./index-file.js";
import { IndexTable } from "./index-table.js";
import type { RawPath } from "./paths.js";
import { copyIndex, createGitFolder, isOff, type Repository, setIndexTime, settingOf } from "./repository.js";

/** All that is needed to open a view again. */
export interface ViewState {
  /** Its path from the top of the outermost repository, with a final slash. Empty for that one. */
  prefix: RawPath;
  root: string;
  gitFolder: string;
  objectFolder: string;
  /** Whether a setting or a file outside the work tree may have git convert files. */
  convertsAll: boolean;
  /** Whether the disk can be trusted with the executable bit, and with links. */
  hasModes: boolean;
  hasLinks: boolean;
  /** Whether its objects stay when its files go. Those of a repository that was cloned into the work tree do not. */
  keepsObjects: boolean;
  /** The names of the filters that the user's git would run. */
  filters: readonly string[];
}

/** None of these can name a program. */
const keptSettings = /^core\.(autocrlf|eol|ignorecase|filemode|symlinks|longpaths)$/;

/**
 * One repository, seen through a git folder of ours. That folder has a copy of the index and a few harmless settings.
 * So git can run no filter or hook, writes nothing to the repository, and is not swayed by what an agent does to it.
 */
export class View {
  readonly state: ViewState;
  readonly context: GitContext;
  /** The index as it was at the start. As everywhere in a view, paths include the prefix. */
  indexed: IndexTable = new IndexTable();
  readonly #format: string;

  constructor(context: GitContext, state: ViewState, format: string) {
    const { root, gitFolder, objectFolder } = state;
    const inherited = Object.keys(context.env).filter((name) =>
      /^GIT_(CONFIG|ATTR_SOURCE|\w+_PATHSPECS)/.test(name),
    );
    this.state = state;
    this.#format = format;
    this.context = withVariables(
      { ...context, cwd: root },
      {
        ...Object.fromEntries(inherited.map((name) => [name, undefined])),
        HOME: gitFolder,
        XDG_CONFIG_HOME: gitFolder,
        GIT_CONFIG_NOSYSTEM: "1",
        GIT_DIR: gitFolder,
        GIT_WORK_TREE: root,
        GIT_OBJECT_DIRECTORY: objectFolder,
      },
    );
  }

  static create(
    context: GitContext,
    repository: Repository,
    place: Pick<ViewState, "prefix" | "gitFolder" | "objectFolder"> &
      Partial<Pick<ViewState, "keepsObjects">>,
  ): View {
    const userFile = (setting: string, name: string) =>
      settingOf(repository, setting)?.replace(/^~(?=\/)/, homedir) ??
      join(process.env.XDG_CONFIG_HOME || join(homedir(), ".config"), "git", name);
    const attributesFile = userFile("core.attributesfile", "attributes");
    createGitFolder(place.gitFolder, repository, [
      ...repository.settings.filter(({ name }) => keptSettings.test(name)),
      { name: "core.excludesfile", value: userFile("core.excludesfile", "ignore") },
      { name: "core.attributesfile", value: attributesFile },
      { name: "core.safecrlf", value: "false" },
      { name: "core.protectntfs", value: String(process.platform === "win32") },
      { name: "core.splitindex", value: "false" },
    ]);
    copyIndex(repository.indexFile, place.gitFolder);
    const state: ViewState = {
      keepsObjects: true,
      ...place,
      root: repository.root,
      convertsAll:
        !isOff(settingOf(repository, "core.autocrlf") ?? "false") ||
        [attributesFile, join(place.gitFolder, "info", "attributes")].some((file) => existsSync(file)),
      hasModes: !isOff(settingOf(repository, "core.filemode")),
      hasLinks: !isOff(settingOf(repository, "core.symlinks")),
      filters: repository.settings.flatMap(
        ({ name }) => /^filter\.(.+)\.(clean|process)$/.exec(name)?.[1] ?? [],
      ),
    };
    return new View(context, state, repository.format);
  }

  async readIndex(): Promise<this> {
    const path = join(this.state.gitFolder, "index");
    const writtenAt = statSync(path, { throwIfNoEntry: false })?.mtimeMs;
    if (writtenAt === undefined) return this;
    let file = new IndexFile(readFileSync(path), this.#format);
    if (!file.isPlain) {
      await git(this.without(), [
        "update-index",
        "--index-version=3",
        "--no-split-index",
        "--force-write-index",
      ]);
      setIndexTime(path, writtenAt);
      file = new IndexFile(readFileSync(path), this.#format);
    }
    if (!file.isPlain) {
      throw new RollcallError("unsupported", `The git index of ${this.state.root} has an unknown format.`);
    }
    this.indexed = new IndexTable(file, this.state.prefix, writtenAt);
    return this;
  }

  /** Where git runs without the work tree, which an agent may have removed. */
  without(workTree: string = join(this.state.gitFolder, "refs")): GitContext {
    return withVariables({ ...this.context, cwd: workTree }, { GIT_WORK_TREE: workTree });
  }

  /** Where git runs with a new index in `scratch`, which has these lines of `update-index --index-info`. */
  async withIndex(scratch: string, lines: readonly string[], workTree?: string): Promise<GitContext> {
    const context = withVariables(this.without(workTree), { GIT_INDEX_FILE: join(scratch, randomUUID()) });
    if (lines.length > 0) await git(context, ["update-index", "-z", "--index-info"], { lines });
    return context;
  }

  /** The files whose size, times or inode are not what the index has. */
  async findTouched(): Promise<Set<RawPath>> {
    const output = await git(this.context, ["diff-files", "-z", "--name-only", "--ignore-submodules"]);
    return new Set(splitEntries(output).map((path) => this.state.prefix + path));
  }

  async findIgnored(paths: readonly RawPath[]): Promise<Set<RawPath>> {
    const { prefix } = this.state;
    // A name that starts with a colon would be taken for a pattern.
    const lines = paths.map((path) => `./${path.slice(prefix.length)}`);
    const args = ["check-ignore", "--no-index", "-z", "--stdin"];
    const output = await git(this.context, args, { lines, accepts: (exitCode) => exitCode <= 1 });
    return new Set(splitEntries(output).map((path) => prefix + path.slice(2)));
  }

  /** The attributes that are set for each path that has any. */
  async attributesOf(
    paths: readonly RawPath[],
    context: GitContext = this.context,
  ): Promise<Map<RawPath, Record<string, string>>> {
    const { prefix } = this.state;
    const lines = paths.map((path) => path.slice(prefix.length));
    const fields = splitEntries(await git(context, ["check-attr", "--all", "-z", "--stdin"], { lines }));
    const found = new Map<RawPath, Record<string, string>>();
    for (let at = 0; at < fields.length; at += 3) {
      const [path = "", name = "", value = ""] = fields.slice(at, at + 3);
      if (value !== "unset") found.set(prefix + path, { ...found.get(prefix + path), [name]: value });
    }
    return found;
  }
}

export const isAttributesFile = (path: RawPath): boolean =>
  path === ".gitattributes" || path.endsWith("/.gitattributes");

/** The innermost repository that holds the path. An outer one comes before those inside it. */
export function viewOf(views: readonly View[], path: RawPath): View {
  return views.findLast(({ state }) => path.startsWith(state.prefix)) as View;
}
