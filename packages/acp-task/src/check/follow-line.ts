// Follows a check's line through wrappers, package managers, make, tox and shell scripts.
import { isAbsolute, posix } from "node:path";
import { fieldsOf, parseJson, textAt, valueAt } from "@rollcall/helpers";
import {
  inspectingCommands,
  interpreters,
  judgingNames,
  plainPrograms,
  shells,
  tools,
  wildcard,
  wrappers,
  wrappersAfterRun,
} from "./conventions.js";
import { filesMatching, followMake } from "./makefile.js";
import { type Route, RouteBuilder, settingsOptions } from "./route.js";
import { readCommands, valuesOf, withoutOptions } from "./shell-line.js";
import { type Place, Tree } from "./tree.js";

const mostSteps = 20_000;
const folderOptions = /^(?:-C|--(?:prefix|dir|cwd|directory))$/;

/** `files` are those of the work tree. */
export function followLine(
  line: string,
  where: { root: string; cwd: string; files: readonly string[] },
): Route {
  const follower = new Follower(new Tree(where.root));
  follower.line(line, { folder: where.cwd, home: where.cwd, typed: true });
  if (follower.inEveryPackage.size > 0) {
    const manifests = where.files.filter((path) => posix.basename(path) === "package.json");
    for (const name of follower.inEveryPackage)
      for (const path of manifests) follower.packageScript(name, posix.dirname(path));
  }
  return follower.finish();
}

class Follower {
  /** The names of the scripts that run in all packages of a workspace. */
  readonly inEveryPackage = new Set<string>();
  readonly #tree: Tree;
  readonly #route: RouteBuilder;
  readonly #followed = new Set<string>();
  #runsTests = false;
  #runsScript = false;
  #inspects = false;
  /** The latest test runner, which gets the arguments after `npm test --`. */
  #runner = "";

  constructor(tree: Tree) {
    this.#tree = tree;
    this.#route = new RouteBuilder(tree);
  }

  finish(): Route {
    return this.#route.finish(this.#runsTests || (this.#runsScript && !this.#inspects));
  }

  line(text: string, start: Place): void {
    if (!this.#isNew("line", start.folder, start.home, text)) return;
    for (const { words, folders, variables, captured, input, output } of readCommands(text)) {
      const place = { ...this.#enter(folders, start), captured };
      this.#route.addPaths("folders", variables.PYTHONPATH?.split(":") ?? [], place);
      if (output) this.#route.outputs.add(this.#tree.path(output, place));
      const options = `${variables.NODE_OPTIONS ?? ""} ${variables.PYTEST_ADDOPTS ?? ""}`.split(" ");
      this.#route.addSettings(options, place, /^-[cr]$/);
      const runsInput =
        input && words.length === 1 && [shells, interpreters].some((names) => names.test(words[0] ?? ""));
      this.#command(runsInput ? [...words, input] : words, place);
    }
  }

  /** Follows a script of the nearest `package.json`, and says whether there is one. */
  packageScript(name: string, from: string): boolean {
    const manifestIn = (folder: string) => this.#tree.read(posix.join(folder, "package.json"));
    let folder = from;
    while (folder !== "." && manifestIn(folder) === undefined) folder = posix.dirname(folder);
    const scripts = fieldsOf(valueAt(parseJson(manifestIn(folder)), "scripts"));
    // pnpm takes a regular expression between slashes, which is nearly always the start of a name.
    const pattern = wildcard(name.replace(/^\/\^?([\w:-]*).*\/$/, "*$1*"));
    const matches = Object.keys(scripts).filter((each) => pattern.test(each));
    for (const step of [name, ...matches].flatMap((each) => [`pre${each}`, each, `post${each}`])) {
      this.#route.found.scripts.add(step);
      this.line(textAt(scripts, step) ?? "", { folder, home: folder });
    }
    return matches.length > 0;
  }

  #command([path = "", ...args]: readonly string[], place: Place): void {
    if (path === "") return;
    const program = posix.basename(path).replace(/\.(?:exe|cmd|bat)$|(?<=.)@.*/, "");
    const tool = tools.find(({ programs }) => programs.test(program));
    this.#route.found.programs.add(program);
    if (plainPrograms.test(program) && !path.includes("/"))
      return this.#route.addExpected(program, args, place);
    const isInstalled =
      isAbsolute(path) || /(?:^|\/)(?:node_modules\/\.bin|[^/]*env\/(?:bin|Scripts))\//.test(path);
    if (path.includes("/") && !isInstalled && !tool) return this.#file(path, args, place);
    if (interpreters.test(program) && `${program} ${args[0]}` !== "bun run")
      return this.#interpreter(args, place);
    // To a compiler, `-c` names the code itself.
    this.#route.addSettings(args, place, tool ? /^-[cr]$/ : undefined);

    if (wrappers.test(program)) this.#command(withoutOptions(args), place);
    else if (wrappersAfterRun.test(program) && /^(?:run|exec)$/.test(args[0] ?? "")) {
      const rest = args.slice(1);
      this.#command(program === "coverage" ? ["python", ...rest] : withoutOptions(rest), place);
    } else if (/^(?:npm|pnpm|yarn|bun)$/.test(program)) this.#packageManager(program, args, place);
    else if (/^(?:npm-run-all2?|run-[sp]|concurrently|turbo|nx|lerna)$/.test(program)) {
      const names = args.map((arg) => arg.replace(/^npm:|^--?\w+=/, "")).filter((arg) => arg[0] !== "-");
      for (const name of names) {
        if (tool) this.inEveryPackage.add(name);
        else if (!this.packageScript(name, place.folder)) this.line(name, place);
      }
    } else if (/^g?make$/.test(program)) this.#make(args, place);
    else if (shells.test(program)) this.#shell(args, place);
    else if (tool?.kind === "inspects" || inspectingCommands.test(`${program} ${args[0]}`))
      this.#inspects = true;
    else {
      this.#runsTests = true;
      if (tool) this.#route.addTests((this.#runner = program), args, place);
      if (program === "tox") this.#tox(place.folder);
    }
  }

  #packageManager(program: string, args: readonly string[], start: Place): void {
    const own = args.includes("--") ? args.slice(0, args.indexOf("--")) : args;
    const place = this.#enter(valuesOf(own, folderOptions), start);
    const isMany = own.some((arg) =>
      /^(?:-r|-w|-ws|-F|--recursive|--filter|--workspaces?|workspaces?)(?:=|$)/.test(arg),
    );
    let words = withoutOptions(args.filter((_, at) => program !== "npm" || args[at - 1] !== "-w"));
    if (/^workspaces?$/.test(words[0] ?? "")) words = withoutOptions(words.slice(words[1] === "run" ? 1 : 2));
    const [verb = "", ...rest] = words;
    if (/^(?:exec|x|dlx)$/.test(verb)) return this.#command(withoutOptions(rest), place);
    if (/^(?:install|i|ci|)$/.test(verb)) {
      for (const name of ["install", "prepare"]) this.packageScript(name, place.folder);
      return;
    }
    const [name = "", ...passed] = /^run(?:-script)?$/.test(verb)
      ? withoutOptions(rest)
      : [verb.replace(/^(?:t|tst|it|cit)$/, "test"), ...rest];
    if (isMany) this.inEveryPackage.add(name);
    // pnpm and Yarn run an installed program where there is no such script.
    if (!this.packageScript(name, place.folder) && !isMany) {
      this.#runsTests ||= name === "test";
      this.#command([name, ...passed], place);
    } else if (this.#runsTests) this.#route.addTests(this.#runner, passed, place);
  }

  #make(args: readonly string[], start: Place): void {
    const place = { ...this.#enter(valuesOf(args, folderOptions), start), typed: false };
    if (!this.#isNew("make", place.folder, ...args)) return;
    const { lines, ...named } = followMake(args, place, this.#tree);
    for (const list of ["makefiles", "files", "stamps", "tests"] as const)
      this.#route.addPaths(list, named[list], place);
    this.#runsTests ||= lines.length === 0;
    for (const line of lines) this.line(line, place);
  }

  /** The commands of all its environments. */
  #tox(folder: string): void {
    const settings = this.#tree.read(posix.join(folder, "tox.ini")) ?? "";
    for (const [, commands = ""] of settings.matchAll(/^commands\w*\s*=(.*(?:\n[ \t].*)*)/gm)) {
      const lines = commands
        .replace(/\{(?:posargs:?([^{}]*)|env_?(python)|(?:toxinidir|tox_root)(?=\}\/))\}\/?/g, "$1$2")
        .replace(/^[ \t]*(?:[\w,!-]+: )?-?/gm, "");
      this.line(lines, { folder, home: folder });
    }
  }

  #shell(args: readonly string[], place: Place): void {
    const [script = "", ...rest] = withoutOptions(
      args.filter((_, at) => !/^-\w*o$/.test(args[at - 1] ?? "")),
    );
    if (/^-\w*c$/.test(args[args.indexOf(script) - 1] ?? "")) this.line(script, place);
    else this.#file(script, rest, place, true);
  }

  #interpreter(args: readonly string[], place: Place): void {
    const isValue = (at: number) =>
      /^-[cr]$/.test(args[at - 1] ?? "") || settingsOptions.test(args[at - 1] ?? "");
    const [name, ...rest] = withoutOptions(args.filter((_, at) => !isValue(at)));
    // What follows the name is for the program that it runs.
    const own = args.slice(0, name === undefined ? undefined : args.indexOf(name));
    const after = args.slice(own.length + 1);
    const [script] = valuesOf([...own, name ?? ""], /^--run$/);
    if (script) return void this.packageScript(script, place.folder);
    if (name && own.includes("-m")) {
      const file = this.#route.pythonFile(name, place);
      return file ? this.#file(file, [], place) : this.#command([name, ...after], place);
    }
    this.#runsTests = true;
    this.#route.addSettings(own, place, /^-r$/);
    if (own.includes("--test")) this.#route.found.programs.add("node --test");
    if (own.includes("--test") || (name === "test" && rest.length > 0))
      this.#route.addTests("node", args, place);
    else if (name && !own.some((arg) => /^(?:-[cep]|--eval|--check)$/.test(arg)))
      this.#file(name, rest, place);
  }

  /** Follows a file that is run. In a loop, the name can be a glob. */
  #file(glob: string, args: readonly string[], place: Place, inShell = false): void {
    for (const name of glob.includes("*") ? filesMatching(glob, place, this.#tree) : [glob]) {
      const path = this.#tree.path(name, place);
      const text = this.#tree.read(path);
      const isShell = inShell || /\.(?:ba)?sh$/.test(name) || /^#!.*\b(?:ba|da|z|k)?sh\b/.test(text ?? "");
      this.#runsTests ||= !isShell || text === undefined || args.some((arg) => judgingNames.test(arg));
      if (path === undefined || path.includes("node_modules/")) continue;
      if (!this.#route.addScript(path, text, place, isShell)) continue;
      this.#runsScript = true;
      // Of a script in another language, only the commands in its strings can be followed.
      const lines = isShell
        ? [text ?? ""]
        : (text?.match(/(?<=["'`])(?:p?npm|npx|yarn|make) [^"'`\n]*/g) ?? []);
      for (const line of lines) this.line(line, { folder: place.folder, home: posix.dirname(path) });
      // A script that passes its arguments on is a wrapper.
      if (isShell && /^\s*(?:exec )?"\$@"/m.test(text ?? "")) this.#command(args, place);
    }
  }

  /** The place after a `cd` into each of these. */
  #enter(names: readonly string[], place: Place): Place {
    const folder = names.reduce(
      (from, to) => this.#tree.path(to, { ...place, folder: from }) ?? from,
      place.folder,
    );
    this.#route.found.folders.add(folder);
    return { ...place, folder };
  }

  #isNew(...key: string[]): boolean {
    const { size } = this.#followed;
    if (size >= mostSteps) this.#runsTests = true;
    return size < mostSteps && this.#followed.add(key.join("\0")).size > size;
  }
}
