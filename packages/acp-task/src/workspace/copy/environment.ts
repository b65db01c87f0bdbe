import { existsSync, readdirSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { basename, delimiter, dirname, isAbsolute, join, resolve } from "node:path";
import { type Variables, withoutGitVariables } from "../git.js";
import type { Relocation } from "./relocation.js";

/** These say where the user's own things are, also when that is inside the work tree. */
const userVariable = /^(HOME|USERPROFILE|TMPDIR|TEMP|TMP|_|(XDG|ROLLCALL)_\w+)$/i;
const searchVariable = /PATH$|^(VIRTUAL_ENV|CONDA_PREFIX)$/i;

export const isPythonEnvironment = (folder: string): boolean =>
  ["pyvenv.cfg", "conda-meta"].some((name) => existsSync(join(folder, name)));

const pathNameIn = (env: Variables) =>
  Object.keys(env).findLast((name) => name.toUpperCase() === "PATH") ?? "PATH";

/** The variables that must change for a program to stay in the copy. Of the `given` ones, only search paths do. */
export function relocateVariables(env: Variables, given: Variables, relocation: Relocation): Variables {
  const changed = Object.entries(env).flatMap(([name, value = ""]) => {
    if (userVariable.test(name) || (Object.hasOwn(given, name) && !searchVariable.test(name))) return [];
    const moved = value
      .split(delimiter)
      .map((part) => relocation.path(part) ?? relocation.text(part))
      .join(delimiter);
    return moved === value ? [] : [[name, moved]];
  });
  return { ...Object.fromEntries(changed), ...withoutGitVariables };
}

/** The variables that make a Python environment the active one. */
export function activate(environment: string, env: Variables): Variables {
  const name = pathNameIn(env);
  const programs = join(environment, process.platform === "win32" ? "Scripts" : "bin");
  return { VIRTUAL_ENV: environment, [name]: [programs, env[name]].filter(Boolean).join(delimiter) };
}

/** The installations of Python that a command may get with these variables. No program is run to find them. */
export function findPythons(env: Variables): string[] {
  const found = [env.VIRTUAL_ENV, env.CONDA_PREFIX].filter(
    (path) => path !== undefined && isAbsolute(path),
  ) as string[];
  for (const folder of (env[pathNameIn(env)] ?? "").split(delimiter).filter(isAbsolute)) {
    const prefix = isPythonEnvironment(folder) ? folder : dirname(folder);
    // It hides those that come after it.
    if (isPythonEnvironment(prefix)) return [...new Set([...found, prefix])];
    const managed = ["versions", "installs/python"].flatMap((name) => pathsIn(join(prefix, name)));
    found.push(...(basename(folder) === "shims" ? managed : [prefix]));
  }
  const home = env.HOME ?? homedir();
  return [...new Set([...found, join(home, ".local"), ...pathsIn(join(home, "Library", "Python"))])];
}

/** Finds an editable install with which this Python imports code from the original, and gives the file that says so. */
export function findEditableInstall(prefix: string, relocation: Relocation): string | undefined {
  const versions = pathsIn(join(prefix, "lib")).filter((path) => /^(python|pypy)/.test(basename(path)));
  const sites = [join(prefix, "Lib"), ...versions].flatMap((path) => [
    join(path, "site-packages"),
    join(path, "dist-packages"),
  ]);
  return sites
    .flatMap(pathsIn)
    .filter((file) => /\.(pth|egg-link)$|editable.*\.py$/.test(basename(file)))
    .find((file) => {
      const text = readOrNothing(file);
      const quoted = [...text.matchAll(/(["'])((?:\/|\w:\\).+?)\1/g)].map((match) => match[2] as string);
      const lines = file.endsWith(".py")
        ? []
        : text.split(/\r?\n/).filter((line) => /^(?!#|import\s)./.test(line));
      return [...quoted, ...lines].some(
        (path) => relocation.path(resolve(dirname(file), path)) !== undefined,
      );
    });
}

function pathsIn(folder: string): string[] {
  try {
    return readdirSync(folder).map((name) => join(folder, name));
  } catch {
    return [];
  }
}

function readOrNothing(file: string): string {
  try {
    return readFileSync(file, "utf8");
  } catch {
    return "";
  }
}
