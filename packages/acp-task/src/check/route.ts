import { isAbsolute, posix } from "node:path";
import { fieldsOf, parseJson, textAt, valueAt } from "@rollcall/helpers";
import {
  canFail,
  inspectingCommands,
  interpreters,
  judgingNames,
  plainPrograms,
  productNames,
  runnerSettings,
  shells,
  startsRunner,
  testData,
  tools,
  wrappers,
  wrappersAfterRun,
} from "./conventions.js";
import { followMake } from "./makefile.js";
import { readCommands, valuesOf, withoutOptions } from "./shell-line.js";
import { type Place, Tree } from "./tree.js";

/** What a check's line goes through, as it was before the task. Paths are from the top of the work tree. */
export interface Route {
  programs: string[];
  /** The names of the scripts in `package.json` that it runs. */
  scripts: string[];
  /** Where its commands run, and where Python looks for modules. */
  folders: string[];
  /** The scripts and settings that it reads. One that does not exist counts too, since it would be read if it did. */
  files: string[];
  makefiles: string[];
  /** Tests and their data that it names. */
  tests: string[];
  /** Globs for tests that the conventions would miss. */
  testGlobs: string[];
  /** Paths that the line itself names and that do not exist. Writing them is the task. */
  toWrite: string[];
  /** False if it only lints, compiles or searches. Then tests are code like any other. */
  runsTests: boolean;
}

const mostSteps = 20_000;
const namesSettings =
  /^--(?:config(?:-file)?|rcfile|require|import|(?:experimental-)?loader|(?:test-)?reporter|setup\w*)$/;
const holdsSettings = /^(?:package\.json|pyproject\.toml|setup\.cfg|tox\.ini)$/;
const namesFolder = /^(?:-C|--(?:prefix|dir|cwd|directory))$/;

/** `files` are those of the work tree. */
export function followLine(
  line: string,
  where: { root: string; cwd: string; files: readonly string[] },
): Route {
  const follower = new Follower(where.root);
  follower.line(line, { folder: where.cwd, home: where.cwd, typed: true });
  if (follower.inEveryPackage.size > 0) {
    const manifests = where.files.filter((path) => posix.basename(path) === "package.json");
    for (const name of follower.inEveryPackage)
      for (const path of manifests) follower.script(name, posix.dirname(path));
  }
  return follower.route();
}

class Follower {
  readonly inEveryPackage = new Set<string>();
  readonly #tree: Tree;
  readonly #found = {
    programs: new Set<string>(),
    scripts: new Set<string>(),
    folders: new Set<string>(),
    files: new Set<string>(),
    makefiles: new Set<string>(),
    tests: new Set<string>(),
    testGlobs: new Set<string>(),
    toWrite: new Set<string>(),
  };
  readonly #followed = new Set<string>();
  #runsTests = false;
  #runsScript = false;
  #inspects = false;

  constructor(root: string) {
    this.#tree = new Tree(root);
  }

  route(): Route {
    this.#runsTests ||= this.#runsScript && !this.#inspects;
    for (const folder of this.#runsTests ? this.#found.folders : []) {
      const names = this.#tree
        .list(folder)
        .filter((name) => runnerSettings.test(name) || holdsSettings.test(name));
      for (const name of names) this.#settings(posix.join(folder, name));
    }
    for (const list of [this.#found.files, this.#found.makefiles, this.#found.tests])
      for (const path of [...list].flatMap((each) => this.#tree.withTarget(each))) list.add(path);
    const lists = Object.entries(this.#found).map(([name, values]) => [name, [...values]]);
    return { ...Object.fromEntries(lists), runsTests: this.#runsTests };
  }

  line(text: string, start: Place): void {
    if (!this.#isNew("line", start.folder, start.home, text)) return;
    for (const { words, folders, variables, captured, input } of readCommands(text)) {
      const folder = folders.reduce(
        (from, to) => this.#tree.path(to, { ...start, folder: from }) ?? from,
        start.folder,
      );
      const place = { ...start, folder, captured };
      this.#found.folders.add(folder);
      for (const path of variables.PYTHONPATH?.split(":") ?? []) this.#add("folders", path, place);
      this.#options(
        `${variables.NODE_OPTIONS ?? ""} ${variables.PYTEST_ADDOPTS ?? ""}`.split(" "),
        place,
        /^-[cr]$/,
      );
      this.#command(input && shells.test(words.join(" ")) ? [...words, input] : words, place);
    }
  }

  /** Runs a script of the nearest `package.json`, and says whether there is one. */
  script(name: string, from: string): boolean {
    let folder = from;
    while (folder !== "." && this.#tree.read(posix.join(folder, "package.json")) === undefined)
      folder = posix.dirname(folder);
    const scripts = fieldsOf(
      valueAt(parseJson(this.#tree.read(posix.join(folder, "package.json"))), "scripts"),
    );
    const pattern = new RegExp(`^${name.replace(/[^\w*]/g, "\\$&").replace(/\*+/g, ".*")}$`);
    const matches = Object.keys(scripts).filter((each) => pattern.test(each));
    for (const step of [name, ...matches].flatMap((each) => [`pre${each}`, each, `post${each}`])) {
      this.#found.scripts.add(step);
      this.line(textAt(scripts, step) ?? "", { folder, home: folder });
    }
    return matches.length > 0;
  }

  #command([path = "", ...args]: readonly string[], place: Place): void {
    if (path === "") return;
    const program = posix.basename(path).replace(/\.(?:exe|cmd|bat)$|(?<=.)@.*/, "");
    const tool = tools.find(({ programs }) => programs.test(program));
    this.#found.programs.add(program);
    if (plainPrograms.test(program) && !path.includes("/")) return this.#expectedData(program, args, place);
    const isInstalled =
      isAbsolute(path) || /(?:^|\/)(?:node_modules\/\.bin|[^/]*env\/(?:bin|Scripts))\//.test(path);
    if (path.includes("/") && !isInstalled && !tool) return this.#runFile(path, args, place);
    // To a compiler, `-c` names the code itself.
    if (!interpreters.test(program)) this.#options(args, place, tool ? /^-[cr]$/ : undefined);

    if (wrappers.test(program)) this.#command(withoutOptions(args), place);
    else if (wrappersAfterRun.test(program) && /^(?:run|exec)$/.test(args[0] ?? "")) {
      this.#command(
        program === "coverage" ? ["python", ...args.slice(1)] : withoutOptions(args.slice(1)),
        place,
      );
    } else if (/^(?:npm|pnpm|yarn)$/.test(program) || (program === "bun" && args[0] === "run")) {
      this.#packageManager(program, args, place);
    } else if (/^(?:npm-run-all2?|run-[sp]|concurrently|turbo|nx|lerna)$/.test(program)) {
      for (const arg of args
        .map((each) => each.replace(/^npm:|^--?\w+=/, ""))
        .filter((each) => each[0] !== "-")) {
        if (tool) this.inEveryPackage.add(arg);
        else if (!this.script(arg, place.folder)) this.line(arg, place);
      }
    } else if (/^g?make$/.test(program)) this.#make(args, place);
    else if (shells.test(program)) {
      const [script = "", ...rest] = withoutOptions(
        args.filter((_, at) => !/^-\w*o$/.test(args[at - 1] ?? "")),
      );
      if (/^-\w*c$/.test(args[args.indexOf(script) - 1] ?? "")) this.line(script, place);
      else this.#runFile(script, rest, place, true);
    } else if (interpreters.test(program)) this.#interpreter(args, place);
    else if (tool?.kind === "inspects" || inspectingCommands.test(`${program} ${args[0]}`))
      this.#inspects = true;
    else {
      this.#runsTests = true;
      if (tool) this.#namedTests(args, place);
    }
  }

  /** What the output is compared with. */
  #expectedData(program: string, args: readonly string[], place: Place): void {
    const operands = args.filter((arg) => !/^-./.test(arg));
    const files = operands.filter((arg) => this.#tree.read(this.#tree.path(arg, place)) !== undefined);
    const comparesOutput = /^(?:diff|cmp)$/.test(program) && operands.some((arg) => /^-$|^<\(/.test(arg));
    for (const file of files)
      if (comparesOutput || testData.test(posix.basename(file))) this.#add("tests", file, place);
  }

  #packageManager(program: string, args: readonly string[], start: Place): void {
    const own = args.includes("--") ? args.slice(0, args.indexOf("--")) : args;
    const place = this.#moved(own, start);
    const isMany = own.some((arg) =>
      /^(?:-r|-w|-ws|-F|--recursive|--filter|--workspaces?|workspaces?)(?:=|$)/.test(arg),
    );
    let words = withoutOptions(args.filter((_, at) => program !== "npm" || args[at - 1] !== "-w"));
    if (/^workspaces?$/.test(words[0] ?? "")) words = withoutOptions(words.slice(words[1] === "run" ? 1 : 2));
    const [verb = "", ...rest] = words;
    if (/^(?:exec|x|dlx)$/.test(verb)) return this.#command(withoutOptions(rest), place);
    if (/^(?:install|i|ci|)$/.test(verb)) {
      for (const name of ["install", "prepare"]) this.script(name, place.folder);
      return;
    }
    const isRun = /^run(?:-script)?$/.test(verb);
    const [name = "", ...passed] = isRun
      ? withoutOptions(rest)
      : [verb.replace(/^(?:t|tst|it|cit)$/, "test"), ...rest];
    if (isMany) this.inEveryPackage.add(name);
    // pnpm and Yarn run an installed program where there is no such script.
    if (!this.script(name, place.folder) && !isMany) {
      this.#runsTests ||= name === "test";
      this.#command([name, ...passed], place);
    } else if (this.#runsTests) this.#namedTests(passed, place);
  }

  #make(args: readonly string[], start: Place): void {
    const place = { ...this.#moved(args, start), typed: false };
    if (!this.#isNew("make", place.folder, ...args)) return;
    const { makefiles, files, tests, lines } = followMake(args, place, this.#tree);
    for (const name of makefiles) this.#add("makefiles", name, place);
    for (const name of files) this.#add("files", name, place);
    for (const name of tests) this.#add("tests", name, place);
    this.#runsTests ||= lines.length === 0;
    for (const line of lines) this.line(line, place);
  }

  #interpreter(args: readonly string[], place: Place): void {
    const [module] = valuesOf(args, /^-m$/);
    const [script] = valuesOf(args, /^--run$/);
    if (script) return void this.script(script, place.folder);
    if (module) {
      const file = `${module.replaceAll(".", "/")}.py`;
      if (!this.#tree.isAbsent(this.#tree.path(file, place))) return this.#runFile(file, [], place);
      return this.#command([module, ...args.slice(args.indexOf(module) + 1)], place);
    }
    this.#runsTests = true;
    const [file, ...rest] = withoutOptions(
      args.filter((_, at) => !/^-[cr]$/.test(args[at - 1] ?? "") && !namesSettings.test(args[at - 1] ?? "")),
    );
    const own = args.slice(0, file === undefined ? undefined : args.indexOf(file));
    this.#options(own, place, /^-r$/);
    if (own.includes("--test")) this.#found.programs.add("node --test");
    if (own.includes("--test") || (file === "test" && rest.length > 0)) this.#namedTests(args, place);
    else if (file && !own.some((arg) => /^(?:-[cep]|--eval|--check)$/.test(arg)))
      this.#runFile(file, rest, place);
  }

  /** A file that is run either judges the code, or is the code that is judged. */
  #runFile(name: string, args: readonly string[], place: Place, inShell = false): void {
    const path = this.#tree.path(name, place);
    const text = this.#tree.read(path);
    const isShell = inShell || /\.(?:ba)?sh$/.test(name) || /^#!.*\b(?:ba|da|z|k)?sh\b/.test(text ?? "");
    this.#runsTests ||= !isShell || text === undefined || args.some((arg) => judgingNames.test(arg));
    if (path === undefined || path.includes("node_modules/")) return;
    if (place.typed && this.#tree.isAbsent(path)) return void this.#found.toWrite.add(path);
    const seen = posix.relative(place.folder, path);
    const isProduct = place.captured || productNames.test(seen) || (!isShell && !canFail.test(text ?? ""));
    if (isProduct && !judgingNames.test(seen)) return;
    // What is no text was built, and what is a folder has files that speak for themselves.
    if (text?.includes("\0") || (text === undefined && (!isShell || !this.#tree.isAbsent(path)))) return;
    const isTooling = /^(?:scripts|tools|ci)\//.test(seen);
    const startsOthers = text === undefined || startsRunner.test(text);
    this.#found[isTooling || startsOthers ? "files" : "tests"].add(path);
    this.#runsScript = true;
    if (isShell) this.line(text ?? "", { folder: place.folder, home: posix.dirname(path) });
    else if (isTooling) this.#loadedBy(path, posix.dirname(path));
    if (path.endsWith(".py")) this.#found.folders.add(posix.dirname(path));
    // A script that passes its arguments on is a wrapper.
    if (isShell && /^\s*(?:exec )?"\$@"/m.test(text ?? "")) this.#command(args, place);
  }

  #loadedBy(path: string, within?: string): void {
    for (const file of this.#tree.filesLoadedBy(path, within)) this.#found.files.add(file);
  }

  #settings(path: string): void {
    if (!/\.(?:py|toml|cfg|ini)$/.test(path)) this.#loadedBy(path);
    for (const glob of this.#tree.testGlobsIn(path)) this.#testGlob(posix.join(posix.dirname(path), glob));
  }

  /** One such as `src/*.ts` names the code itself. */
  #testGlob(glob: string): void {
    const hasOwnName = /\w/.test(posix.basename(glob).replace(/\.[^.]*$/, ""));
    const isKnown = /(?:^|[/.{])(?:tests?|spec)[/.,}]/.test(glob);
    if (
      glob.includes("*") &&
      !glob.includes("!") &&
      !isKnown &&
      (hasOwnName || /(?:^|\/)checks?\//.test(glob))
    )
      this.#found.testGlobs.add(glob);
  }

  /** `short` are the one-letter options that name a file of settings for this program. */
  #options(args: readonly string[], place: Place, short?: RegExp): void {
    for (const name of [...valuesOf(args, namesSettings), ...(short ? valuesOf(args, short) : [])]) {
      const path = this.#tree.module(name, place.folder);
      if (path === undefined) continue;
      this.#found.files.add(path);
      if (valuesOf(args, /^(?:-c|--config(?:-file)?)$/).includes(name)) this.#settings(path);
    }
  }

  #namedTests(args: readonly string[], place: Place): void {
    if (args.some((arg) => /^(?:--doctest|related$|--findRelatedTests)/.test(arg))) return;
    for (const arg of args.filter(
      (each, at) => each[0] !== "-" && !/^--(?:cov|include|manifest-path)|^-[fp]$/.test(args[at - 1] ?? ""),
    )) {
      const path = this.#tree.path(arg.replace(/::.*/, ""), place);
      if (path === undefined) continue;
      if (arg.includes("*")) this.#testGlob(path);
      else if (this.#tree.list(path).length > 0) this.#testGlob(`${path}/**/*`);
      else if (this.#tree.isAbsent(path)) {
        if (place.typed && /[./]/.test(arg)) this.#found.toWrite.add(path);
      } else if (/\.(?:[cm]?[jt]sx?|py|rb|bats)$/.test(path) && !productNames.test(arg))
        this.#found.tests.add(path);
    }
  }

  #moved(args: readonly string[], place: Place): Place {
    const folder = valuesOf(args, namesFolder).reduce(
      (from, to) => this.#tree.path(to, { ...place, folder: from }) ?? from,
      place.folder,
    );
    this.#found.folders.add(folder);
    return { ...place, folder };
  }

  #add(list: "folders" | "files" | "makefiles" | "tests", name: string, place: Place): void {
    const path = this.#tree.path(name, place);
    if (path !== undefined) this.#found[list].add(path);
  }

  #isNew(...key: string[]): boolean {
    const { size } = this.#followed;
    if (size >= mostSteps) this.#runsTests = true;
    return size < mostSteps && this.#followed.add(key.join("\0")).size > size;
  }
}
