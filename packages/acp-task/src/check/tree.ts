import { readFileSync, realpathSync, type Stats, statSync } from "node:fs";
import { isAbsolute, join, posix, relative, sep } from "node:path";
import { parseJson, valueAt } from "@rollcall/helpers";
import { judgingNames, productNames } from "./conventions.js";
import { entriesIn } from "./disk.js";
import { scriptFolder } from "./shell-line.js";

/** Where a command runs. Paths are from the top of the work tree. */
export interface Place {
  folder: string;
  /** The folder of the script that it is in. */
  home: string;
  /** It is in the user's own line. */
  typed?: boolean;
  /** Something else reads its output. */
  captured?: boolean;
}

const largestScript = 2 ** 20;
const loadsFile =
  /\b(?:setupFiles\w*|global(?:Setup|Teardown)|require|import|reporters|test(?:Environment|Runner|ResultsProcessor)|preset|extends|from)\b["']?\s*[:(=]?\s*(\[[^\]]*|[^\n,;}]*)/g;
const namesTests = /\b(?:python_files\s*=|(?:testMatch|include|spec|files)["']?:)\s*(\[[^\]]*|[^\n,]*)/g;

/** The work tree before the task, as the words of a command lead into it. */
export class Tree {
  readonly #root: string;

  constructor(root: string) {
    this.#root = root;
  }

  /** Nothing for a path that is outside the work tree, or cannot be known. */
  path(name: string, { folder, home }: Place): string | undefined {
    if (name === "" || /[$`\n]/.test(name) || name.length > 255 || name.lastIndexOf("\0") > 0)
      return undefined;
    const path = name.startsWith(scriptFolder)
      ? posix.join(home, name.slice(scriptFolder.length))
      : isAbsolute(name)
        ? relative(this.#root, name).replaceAll(sep, "/") || "."
        : posix.join(folder, name);
    return /^\.\.(?:\/|$)/.test(path) || isAbsolute(path) ? undefined : path.replace(/(?<=.)\/$/, "");
  }

  isAbsent(path: string | undefined): boolean {
    return this.#stat(path) === undefined;
  }

  read(path: string | undefined): string | undefined {
    const file = this.#stat(path);
    if (!file?.isFile() || file.size > largestScript) return undefined;
    return new TextDecoder().decode(readFileSync(join(this.#root, path ?? ""))).replaceAll("\r\n", "\n");
  }

  /** The path itself, and where it leads if that is through a link. */
  withTarget(path: string): string[] {
    const target = this.isAbsent(path) ? undefined : realpathSync(join(this.#root, path));
    return [path, this.path(target ?? "", { folder: ".", home: "." }) ?? path];
  }

  list(folder: string): string[] {
    return entriesIn(join(this.#root, folder)).map(({ name }) => name);
  }

  /** The set-up files that a runner's settings name. Of a script, only what it loads from `within` is wanted. */
  filesLoadedBy(start: string, within?: string): string[] {
    const found = new Set([start]);
    for (const path of found) {
      // A set-up file imports the code under test, which is not followed.
      if (path !== start && within === undefined && !/config|preset/.test(path)) continue;
      for (const [whole, value = ""] of this.#settingsIn(path).matchAll(loadsFile)) {
        for (const [name] of value.replaceAll("<rootDir>", ".").matchAll(/[\w@./-]+/g)) {
          const file = this.module(name, posix.dirname(path));
          if (file === undefined || (within !== undefined && !file.startsWith(`${within}/`))) continue;
          const isImport = /^(?:from|import|require\s*\()/.test(whole);
          if (!isImport || !productNames.test(file) || judgingNames.test(file)) found.add(file);
        }
      }
    }
    return [...found].slice(1);
  }

  /** The globs by which a runner's settings name tests, from the file's own folder. */
  testGlobsIn(path: string): string[] {
    const text = this.#settingsIn(path).replace(/\b(?:coverage|optimizeDeps|deps)\s*:\s*\{[^}]*/g, "");
    return [...text.matchAll(namesTests)].flatMap(([whole, value = ""]) => {
      const globs = value.replaceAll("<rootDir>/", "").match(/(?:\{[^}]*\}|[^\s"'`,[\]])+/g) ?? [];
      return whole.startsWith("python_files") ? globs.map((glob) => `**/${glob}`) : globs;
    });
  }

  #settingsIn(path: string): string {
    const text = this.read(path) ?? "";
    if (!path.endsWith("package.json")) return text;
    return JSON.stringify(["jest", "mocha", "ava"].map((key) => valueAt(parseJson(text), key)));
  }

  /** The file that an import of this name loads. */
  module(name: string, folder: string): string | undefined {
    const stem = name.replace(/\.js$/, "");
    return [name, ...["js", "ts", "mjs", "cjs", "py"].map((ending) => `${stem}.${ending}`)]
      .map((each) => this.path(each, { folder, home: folder }))
      .find((path) => this.#stat(path)?.isFile() && !/package\.json$|node_modules\//.test(path ?? ""));
  }

  #stat(path: string | undefined): Stats | undefined {
    try {
      return path === undefined ? undefined : statSync(join(this.#root, path), { throwIfNoEntry: false });
    } catch {
      // A word of a command can lead through a file.
      return undefined;
    }
  }
}
