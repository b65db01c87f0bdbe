// Decides what each file that a check's commands name is to the check: a test, a setting, or the code itself.
import { posix } from "node:path";
import {
  canFail,
  judgingNames,
  productNames,
  runnerSettings,
  runsAllItIsGiven,
  sourceFiles,
  speaksOfTests,
  startsRunner,
  testData,
} from "./conventions.js";
import { valuesOf } from "./shell-line.js";
import type { Place, Tree } from "./tree.js";

/** What a check's line goes through, as it was before the task. Paths are from the top of the work tree. */
export interface Route {
  /** With three ways of running tests that have no program of their own: `node --test`, `doctest` and `includeSource`. */
  programs: string[];
  /** The names of the scripts in `package.json` that it runs. */
  scripts: string[];
  /** Where its commands run, and where Python looks for modules. */
  folders: string[];
  /** The scripts and settings that it reads. One that does not exist counts too, since it would be read if it did. */
  files: string[];
  makefiles: string[];
  /** Targets for which make does nothing if a new file has their name. */
  stamps: string[];
  /** Tests and their data that it names. */
  tests: string[];
  /** Globs for tests that the conventions would miss. */
  testGlobs: string[];
  /** Code that it runs, and that has its own assertions. */
  selfChecking: string[];
  /** Paths that the line itself names and that do not exist. Writing them is the task. */
  toWrite: string[];
  /** False if it only lints, compiles or searches. Then tests are code like any other. */
  runsTests: boolean;
}

type List = Exclude<keyof Route, "runsTests">;

export const settingsOptions: RegExp =
  /^--(?:config(?:-file)?|rcfile|require|import|(?:experimental-)?loader|(?:test-)?reporter|setup\w*)$/;
const holdsSettings = /^(?:package\.json|pyproject\.toml|setup\.cfg|tox\.ini)$/;

export class RouteBuilder {
  readonly found: Record<List, Set<string>> = {
    programs: new Set(),
    scripts: new Set(),
    folders: new Set(),
    files: new Set(),
    makefiles: new Set(),
    stamps: new Set(),
    tests: new Set(),
    testGlobs: new Set(),
    selfChecking: new Set(),
    toWrite: new Set(),
  };
  /** The files to which commands send their output. */
  readonly outputs: Set<string | undefined> = new Set();
  readonly #tree: Tree;

  constructor(tree: Tree) {
    this.#tree = tree;
  }

  finish(runsTests: boolean): Route {
    for (const folder of runsTests ? this.found.folders : []) {
      for (const name of this.#tree.list(folder))
        if (runnerSettings.test(name) || holdsSettings.test(name)) this.#settings(posix.join(folder, name));
    }
    for (const list of [this.found.files, this.found.makefiles, this.found.tests])
      for (const path of [...list].flatMap((each) => this.#tree.withTarget(each))) list.add(path);
    const lists = Object.entries(this.found).map(([name, values]) => [name, [...values]]);
    return { ...Object.fromEntries(lists), runsTests };
  }

  addPaths(list: List, names: readonly string[], place: Place): void {
    for (const path of names.flatMap((name) => this.#tree.path(name, place) ?? []))
      this.found[list].add(path);
  }

  /** A script either judges the code, or is the code that is judged. Says whether it judges. */
  addScript(path: string, text: string | undefined, place: Place, isShell: boolean): boolean {
    if (place.typed && this.#tree.isAbsent(path)) {
      this.found.toWrite.add(path);
      return false;
    }
    if (text?.includes("doctest.testmod")) this.found.programs.add("doctest");
    const seen = posix.relative(place.folder, path);
    const isProduct = place.captured || productNames.test(seen) || (!isShell && !canFail.test(text ?? ""));
    if (isProduct && !judgingNames.test(seen)) return false;
    // A binary was built, and the files in a folder count by their own names.
    if (text?.includes("\0") || (text === undefined && (!isShell || !this.#tree.isAbsent(path))))
      return false;
    const isTooling = /^(?:scripts|tools|ci)\//.test(seen);
    if (isTooling || text === undefined || startsRunner.test(text)) this.found.files.add(path);
    else if (isShell) this.found.tests.add(path);
    else this.#addTest(path, place);
    if (isTooling && !isShell) this.#addLoadedBy(path, posix.dirname(path));
    if (path.endsWith(".py")) this.found.folders.add(posix.dirname(path));
    return true;
  }

  /** What a program such as `diff` compares the code's output with. */
  addExpected(program: string, args: readonly string[], place: Place): void {
    const operands = args.filter((arg) => !/^-./.test(arg));
    const paths = operands.flatMap((arg) => this.#tree.path(arg, place) ?? []);
    // Source code that is compared with a fresh copy is generated, and must be brought up to date.
    const hasOutputFile = paths.some((path) => this.outputs.has(path) && !sourceFiles.test(path));
    const comparesOutput =
      /^(?:diff|cmp)$/.test(program) && (hasOutputFile || operands.some((arg) => /^-$|^<\(/.test(arg)));
    for (const path of paths.filter((each) => !this.outputs.has(each))) {
      if (!comparesOutput && !testData.test(posix.basename(path))) continue;
      if (comparesOutput && path.includes("*")) this.found.testGlobs.add(path);
      else if (this.#tree.read(path) !== undefined) this.found.tests.add(path);
    }
  }

  /** `short` are the one-letter options that name a file of settings for this program. */
  addSettings(args: readonly string[], place: Place, short?: RegExp): void {
    for (const name of [...valuesOf(args, settingsOptions), ...(short ? valuesOf(args, short) : [])]) {
      const path = this.#tree.module(name, place.folder);
      if (path === undefined) continue;
      this.found.files.add(path);
      if (valuesOf(args, /^(?:-c|--config(?:-file)?)$/).includes(name)) this.#settings(path);
    }
  }

  /** The tests that a runner's arguments name. */
  addTests(runner: string, args: readonly string[], place: Place): void {
    if (runner === "doctest" || args.some((arg) => arg.startsWith("--doctest"))) {
      this.found.programs.add("doctest");
      const documents = args.filter((arg) => /^[^-].*\.(?:txt|md|rst)$/.test(arg));
      return this.addPaths("tests", documents, place);
    }
    // These take the names of source files.
    if (args.includes("related") || args.includes("--findRelatedTests")) return;
    if (runner === "unittest") {
      for (const glob of valuesOf(args, /^(?:-p|--pattern)$/)) this.#addGlob(`**/${glob}`);
      args = args.map((arg) => this.pythonFile(arg, place) ?? arg);
    }
    const isValue = (at: number) =>
      /^--(?:(?:test-)?cov|include|manifest-path|watch)|^-[fp]$/.test(args[at - 1] ?? "");
    for (const arg of args.filter((each, at) => each[0] !== "-" && !isValue(at))) {
      const path = this.#tree.path(arg.replace(/::.*/, ""), place);
      if (path === undefined) continue;
      const isApart = !productNames.test(`${arg}/`) && /^(?:\.\/)?[^.*]/.test(arg);
      if (arg.includes("*"))
        this.#addGlob(path, isApart && (runner === "node" || runsAllItIsGiven.test(runner)));
      else if (this.#tree.list(path).length > 0)
        this.#addGlob(`${path}/**/*`, isApart && runsAllItIsGiven.test(runner));
      else if (this.#tree.isAbsent(path)) {
        if (place.typed && /[./]/.test(arg)) this.found.toWrite.add(path);
      } else if (/\.(?:[cm]?[jt]sx?|py|rb|bats)$/.test(path) && !productNames.test(arg))
        this.#addTest(path, place);
    }
  }

  /** The file that holds a name such as `checks.sums.SumTest`, from the place's folder. */
  pythonFile(name: string, place: Place): string | undefined {
    const parts = /^\w[\w.]*$/.test(name) ? name.split(".") : [];
    return parts
      .map((_, at) => parts.slice(0, at + 1).join("/"))
      .flatMap((stem) => (stem === parts.join("/") ? [`${stem}.py`, `${stem}/__main__.py`] : `${stem}.py`))
      .find((file) => !this.#tree.isAbsent(this.#tree.path(file, place)));
  }

  /** A file that only the user's line names, and not as a test, is code unless it asserts something of other code. */
  #addTest(path: string, place: Place): void {
    const mayBeCode = place.typed && !judgingNames.test(posix.relative(place.folder, path));
    this.found[mayBeCode && !this.#testsOtherFile(path) ? "selfChecking" : "tests"].add(path);
  }

  #testsOtherFile(path: string): boolean {
    const text = this.#tree.read(path) ?? "";
    if (!speaksOfTests.test(text)) return false;
    const imported = new Set(text.match(/(?<=import |from |["'`])\.{0,2}\/?\w[\w./-]*/g));
    // In Python, the first part of `package.module` is the folder.
    const names = [...imported].flatMap((name) => [name, name.split(".")[0] || name]);
    return [...new Set([posix.dirname(path), "src", ...this.found.folders])].some((folder) =>
      names.some((name) => this.#tree.module(name, folder) ?? this.#tree.list(posix.join(folder, name))[0]),
    );
  }

  #addLoadedBy(path: string, within?: string): void {
    for (const file of this.#tree.filesLoadedBy(path, within)) this.found.files.add(file);
  }

  #settings(path: string): void {
    const folder = posix.dirname(path);
    const [text = "", place] = [this.#tree.read(path), { folder, home: folder }];
    if (!/\.(?:py|toml|cfg|ini)$/.test(path)) this.#addLoadedBy(path);
    for (const glob of this.#tree.testGlobsIn(path)) this.#addGlob(posix.join(folder, glob));
    if (text.includes("--doctest-modules")) this.found.programs.add("doctest");
    if (text.includes("includeSource")) this.found.programs.add("includeSource");
    // A list in JSON, JavaScript, Python or YAML, or one value.
    const listAfter = (key: string) =>
      new RegExp(`\\b${key}["']?\\s*[:=]\\s*(\\[[^\\]]*|(?:- .*\\s*)+|.*?(?=,|$))`, "m")
        .exec(text)?.[1]
        ?.match(/[\w./*-]+/g) ?? [];
    if (this.found.programs.has("mocha")) this.addTests("mocha", listAfter("(?:spec|file)"), place);
    const plugins = listAfter("pytest_plugins").flatMap((name) => this.pythonFile(name, place) ?? []);
    this.addPaths("files", plugins, place);
  }

  /** A glob such as `core/*.ts` may name the code itself, unless it is known to name `onlyTests`. */
  #addGlob(glob: string, onlyTests = false): void {
    const isByConvention = /(?:^|[/.{])(?:tests?|spec)[/.,}]/.test(glob);
    if (!glob.includes("*") || glob.includes("!") || isByConvention) return;
    const hasOwnName = /\w/.test(posix.basename(glob).replace(/\.[^.]*$/, ""));
    if (onlyTests || hasOwnName || /(?:^|\/)checks?\//.test(glob)) this.found.testGlobs.add(glob);
  }
}
