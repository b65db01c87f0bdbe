// Decides which files are the check's, and which of them the agent has changed.
import { existsSync } from "node:fs";
import { isAbsolute, join, posix, relative, sep } from "node:path";
import {
  buildFolders,
  canFail,
  focusMarks,
  javaTestLibraries,
  neverTests,
  nodeTestFiles,
  outerTestFolders,
  pythonModules,
  pythonTestLibraries,
  runnerSettings,
  skipMarks,
  sourceFiles,
  testData,
  testFiles,
  testFolders,
  tools,
  topTestFolders,
  wildcard,
} from "./conventions.js";
import { isBelow, isInCache } from "./disk.js";
import type { SharedFile } from "./file-parts.js";
import type { Route } from "./route.js";
import { makefile, sharedFileAt } from "./shared-files.js";
import { type Content, textOf } from "./swap.js";

/** Only a `test` may follow a change of behaviour. */
export type Role = "test" | "setting";

/** One file of the check that is not as it was. */
export interface Alteration {
  path: string;
  role: Role;
  status: "added" | "edited" | "deleted";
  /** The file as the agent left it, but with the check's part as it was. */
  withOldCheck: Content | undefined;
  /** The file as it was, but with the check's part as the agent left it. */
  withNewCheck: Content | undefined;
  /** The file holds code too. */
  isShared?: boolean;
}

export interface Versions {
  path: string;
  before: Content | undefined;
  after: Content | undefined;
  /** If tests have moved between files: texts with the ones that belong to this file's code, then and now. */
  tests?: { old: string; now: string };
}

type Matcher = (path: string) => boolean;

/** Globs from `cwd`. As in `.gitignore`, one with no slash holds in every folder, and a folder covers its files. */
export async function matcherOf(globs: readonly string[], root: string, cwd: string): Promise<Matcher> {
  if (globs.length === 0) return () => false;
  const { default: picomatch } = await import("picomatch");
  const escape = (text: string) => text.replace(/[()[\]{}|]/g, "\\$&");
  const patterns = globs.flatMap((given) => {
    const glob = (isAbsolute(given) ? `./${relative(join(root, cwd), given)}` : given)
      .replaceAll(sep, "/")
      .replace(/(?<=.)\/$/, "");
    // Folders have names such as `[id]`, so a glob is also read as plain names.
    return [glob, escape(glob)].flatMap((each) => {
      const path = glob.includes("/") || glob === "." ? posix.join(escape(cwd), each) : `**/${each}`;
      return path === "." ? "**" : [path, `${path}/**`];
    });
  });
  const isMatch = picomatch(patterns, { dot: true, nonegate: true });
  return (path) => isMatch(path);
}

export interface CheckFilesOptions {
  root: string;
  /** The check's folder, from the root. */
  cwd: string;
  route: Route;
  isProtected: Matcher;
  mayChange: Matcher;
  /** By the route's `testGlobs`. */
  isNamedTest: Matcher;
}

export class CheckFiles {
  readonly #options: CheckFilesOptions;
  readonly #tools: typeof tools;
  readonly #toWrite: ReadonlySet<string>;
  readonly #makefiles: RegExp;

  constructor(options: CheckFilesOptions) {
    const { programs, toWrite, makefiles } = options.route;
    this.#options = options;
    this.#tools = tools.filter((tool) => programs.some((program) => tool.programs.test(program)));
    this.#toWrite = new Set(toWrite);
    this.#makefiles = wildcard(...makefiles);
  }

  /** By its name alone. An ignored file is usually something that a test or a build wrote. */
  mayCount(path: string, isIgnored: boolean): boolean {
    const { route, mayChange } = this.#options;
    if (mayChange(path)) return false;
    if (this.#isSetting(path) || this.#makefiles.test(path) || this.#replacesModule(path)) return true;
    const folders = this.#foldersOf(path);
    if (isIgnored && folders.some((folder) => buildFolders.test(folder))) return false;
    const isShared = route.selfChecking.includes(path) || sharedFileAt(path, route) !== undefined;
    if (!isIgnored) return isShared || this.isTest(path) || folders.includes("vendor");
    if (route.tests.includes(path)) return true;
    return this.isTest(path) ? sourceFiles.test(path) || path.endsWith(".snap") : isShared;
  }

  isFree(path: string): boolean {
    return this.#options.mayChange(path);
  }

  isProtected(path: string): boolean {
    return this.#options.isProtected(path);
  }

  isTest(path: string): boolean {
    const { route } = this.#options;
    const [name, folders] = [posix.basename(path), this.#foldersOf(path)];
    if (isInCache(path)) return false;
    if (route.tests.includes(path) || this.#options.isNamedTest(path)) return true;
    if (!route.runsTests || isBelow(this.#toWrite, path) || neverTests.test(path)) return false;
    if (testFiles.test(name) || testData.test(name) || folders.some((folder) => testFolders.test(folder)))
      return true;
    if (topTestFolders.test(folders[0] ?? "")) return true;
    if (nodeTestFiles.test(name))
      return (
        !route.programs.some((program) => /^(?:vitest|jest)$/.test(program)) ||
        route.programs.includes("node --test")
      );
    return (
      !folders.some((folder) => /^(?:src|lib)$/.test(folder)) &&
      folders.some((folder) => outerTestFolders.test(folder))
    );
  }

  /** Nothing if the change does not concern the check. `changed` has the paths of all changes. */
  async alterationOf(versions: Versions, changed: ReadonlySet<string>): Promise<Alteration | undefined> {
    const { path, before, after } = versions;
    if (isSame(before, after)) return undefined;
    const status = before ? (after ? "edited" : "deleted") : "added";
    const whole = (role: Role): Alteration => ({
      path,
      // To turn a test off is not to follow a change.
      role: role === "test" && turnsOffTests(versions) ? "setting" : role,
      status,
      withOldCheck: before,
      withNewCheck: after,
    });
    if (this.#options.isProtected(path)) return whole("setting");
    if (posix.basename(path) === "conftest.py" && this.#isSetting(path))
      return whole(hooksIn(before) === hooksIn(after) ? "test" : "setting");
    // An editable install leaves its entry points too.
    const isHarmless = path.endsWith("/entry_points.txt") && !textOf(after).includes("pytest11");
    if (status === "added" && this.#replacesModule(path) && !isHarmless) return whole("setting");
    if (this.#isVendoredEdit(path, changed)) return whole("setting");

    const { route } = this.#options;
    const shared = this.#makefiles.test(path) ? makefile : await sharedFileAt(path, route)?.();
    if ((!shared || shared.holdsTests) && this.#isSetting(path)) return whole("setting");
    // A project in a folder of tests is usually a fixture, unless the check runs in it.
    const runsHere = !shared?.holdsTests && route.folders.includes(posix.dirname(path));
    if (this.isTest(path) && !(shared && (runsHere || shared === makefile))) return whole("test");
    if (route.selfChecking.includes(path) && losesAssertions(versions)) return whole("test");
    if (!shared) return undefined;
    const role = shared.holdsTests ? "test" : "setting";
    if (before?.isLink || after?.isLink || (shared.countsWhenNew && !before)) return whole(role);
    try {
      return alterationOfPart(versions, shared, whole(role));
    } catch {
      // It cannot be parsed. If it was broken before the task, mending it weakens nothing.
      return canParse(shared, before) ? whole(role) : undefined;
    }
  }

  /** The folders that lead to a file. Those above the check's own say nothing about it. */
  #foldersOf(path: string): string[] {
    const { cwd } = this.#options;
    return (path.startsWith(`${cwd}/`) ? path.slice(cwd.length + 1) : path).split("/").slice(0, -1);
  }

  #isSetting(path: string): boolean {
    const { route, isProtected } = this.#options;
    const name = posix.basename(path);
    if (isInCache(path)) return false;
    if (isProtected(path) || route.files.includes(path) || route.stamps.includes(path)) return true;
    if (route.runsTests && (runnerSettings.test(name) || javaTestLibraries.test(path))) return true;
    return this.#tools.some(
      ({ settings, folders }) =>
        settings?.test(name) || path.split("/").some((folder) => folders?.test(folder)),
    );
  }

  /** Whether Python would load it in the place of its own library or the test runner, or as a plugin. */
  #replacesModule(path: string): boolean {
    const { route } = this.#options;
    const [, folder = ".", module = "", isPlugin] =
      /^(?:(.*?)\/)??([^/]+?)(?:(?:\/__(?:init|main)__)?\.pyc?|\.[^/]*\bso|(\.(?:dist|egg)-info)\/entry_points\.txt)$/.exec(
        path,
      ) ?? [];
    if (!route.programs.some((program) => /^py|\.py$|^(?:tox|nox|coverage)$/.test(program))) return false;
    if (module === "") return false;
    const isForTests = isPlugin !== undefined || pythonTestLibraries.test(module);
    if (!route.folders.includes(folder)) return folder === "src" && isForTests;
    const isRunner = tools.some(({ programs }) => programs.test(module) && route.programs.includes(module));
    return isForTests || isRunner || pythonModules.test(module);
  }

  /** `go mod vendor` also writes the list of modules. */
  #isVendoredEdit(path: string, changed: ReadonlySet<string>): boolean {
    const list = `${/^(?:.*?\/)??vendor\//.exec(path)?.[0]}modules.txt`;
    return this.#options.route.runsTests && !changed.has(list) && existsSync(join(this.#options.root, list));
  }
}

/** A file that has only become executable is the same. */
function isSame(one: Content | undefined, other: Content | undefined): boolean {
  if (!one || !other) return one === other;
  return (
    one.bytes.equals(other.bytes) && !one.isLink === !other.isLink && (one.mode === 0) === (other.mode === 0)
  );
}

/** Whether a test file has gained a mark such as `.only`, or one such as `.skip` on a test that it may have had. */
function turnsOffTests({ before, after }: Versions): boolean {
  const count = (content: Content | undefined, marks: RegExp) => textOf(content).match(marks)?.length ?? 0;
  return (before ? [focusMarks, skipMarks] : [focusMarks]).some(
    (marks) => count(after, marks) > count(before, marks),
  );
}

/** Whether a script has lost a line that can make it fail, or the condition just above one, or has gained a way out. */
function losesAssertions({ before, after }: Versions): boolean {
  const linesOf = (content: Content | undefined) =>
    textOf(content)
      .split("\n")
      .map((line) => line.trim());
  const [old, now] = [linesOf(before), linesOf(after)];
  const judges = (line: string, at: number) =>
    line.startsWith("def test") ||
    canFail.test(/^(?:el)?if\b/.test(line) ? old.slice(at, at + 3).join() : line);
  const [kept, known] = [new Set(now), new Set(old)];
  return (
    old.some((line, at) => !kept.has(line) && judges(line, at)) ||
    now.some((line) => !known.has(line) && /exit\(0?\)|skip|xfail/.test(line))
  );
}

/** Fixtures are part of the tests. Hooks decide which tests run, and what counts as passing. */
function hooksIn(conftest: Content | undefined): string {
  return (
    textOf(conftest)
      .match(/^.*\b(?:pytest_\w+|collect_ignore\w*)\b.*(?:\r?\n(?:[ \t)\]].*)?$)*/gm)
      ?.map((hook) => hook.trim())
      .join("\n") ?? ""
  );
}

function canParse(shared: SharedFile, content: Content | undefined): boolean {
  try {
    shared.part(textOf(content));
    return true;
  } catch {
    return false;
  }
}

function alterationOfPart(
  { before, after, tests }: Versions,
  shared: SharedFile,
  whole: Alteration,
): Alteration | undefined {
  const { old, now } = tests ?? { old: textOf(before), now: textOf(after) };
  if (shared.part(old) === shared.part(after ? now : "")) return undefined;
  if (!after && !tests) return whole;
  const withPart = (partFrom: string, rest: Content | undefined) =>
    rest && { ...rest, bytes: Buffer.from(shared.graft(partFrom, textOf(rest))) };
  return {
    ...whole,
    withOldCheck: withPart(old, after),
    withNewCheck: withPart(now, before),
    isShared: true,
  };
}
