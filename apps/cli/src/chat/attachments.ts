import { readdirSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { usageError } from "../program/errors.js";
import { maxInputMiB } from "../run/prompt.js";

/** `@path`, where a space is written `\ `, or the path is in double quotes. */
const mention = /(?<=^|\s)@("[^"]+"|(?:\\ |\S)+)/g;

function toPath(typed: string, folder: string): string {
  const name = typed.replace(/^"(.*)"$/, "$1").replaceAll("\\ ", " ");
  return resolve(folder, /^~[\\/]/.test(name) ? join(homedir(), name.slice(2)) : name);
}

function statOf(path: string): ReturnType<typeof statSync> {
  try {
    return statSync(path);
  } catch {
    return undefined;
  }
}

/** The path of a file that can be attached. */
export function findFile(typed: string, folder: string): string {
  const path = toPath(typed, folder);
  const found = statOf(path);
  if (!found?.isFile())
    throw usageError(`Cannot attach ${path}: ${found ? "it is not a file" : "there is no such file"}`);
  if (found.size > maxInputMiB * 2 ** 20)
    throw usageError(`Cannot attach ${path}: it is larger than ${maxInputMiB} MiB`);
  return path;
}

/** The files that a message names with `@`, and the words that look like such a name but name nothing. */
export function findMentions(typed: string, folder: string): { paths: string[]; missing: string[] } {
  const paths: string[] = [];
  const missing: string[] = [];
  for (const [, word = ""] of typed.matchAll(mention)) {
    const bare = word.replace(/[.,;:!?)]+$/, "");
    const file = [word, bare].find((name) => statOf(toPath(name, folder))?.isFile());
    if (file) paths.push(findFile(file, folder));
    else if (/\.\w+"?$/.test(bare)) missing.push(bare);
  }
  return { paths, missing };
}

/** The ways to finish a path that is begun. A folder ends in a slash. */
export function completePath(begun: string, folder: string): string[] {
  const parent = begun.slice(0, begun.lastIndexOf("/") + 1);
  const start = begun.slice(parent.length);
  try {
    return readdirSync(toPath(parent, folder), { withFileTypes: true })
      .filter(({ name }) => !/\p{C}/u.test(name) && (start !== "" || !name.startsWith(".")))
      .map((entry) => `${parent}${entry.name.replaceAll(" ", "\\ ")}${entry.isDirectory() ? "/" : ""}`)
      .filter((path) => path.startsWith(begun));
  } catch {
    return [];
  }
}
