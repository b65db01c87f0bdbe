import { readFile, realpath, stat } from "node:fs/promises";
import { homedir } from "node:os";
import { basename, dirname, join } from "node:path";
import { type Fields, fieldsOf } from "@rollcall/helpers";
import type { SettingsFile } from "../profile.js";

/** `$NAME`, `${NAME}` and `{env:NAME}`. */
const reference = /(?:\$\{?(?:env:)?|\{env:)(\w+)/g;

export function isDotEnv(path: string): boolean {
  return basename(path) === ".env";
}

/**
 * Reads one of an engine's own files, as leniently as the engine might. A missing file has no values.
 * Of a broken one, which is the engine's to report, only the text is kept, under `unparsed`.
 */
export async function readSettings(path: string): Promise<Fields> {
  // A `.env` is often a folder, and can be a pipe.
  const isFile = (await stat(path).catch(() => undefined))?.isFile();
  const text = isFile ? await readFile(path, "utf8").catch(() => "") : "";
  if (!text) return {};
  return parse(path, text.replace(/^\uFEFF/, "")).catch(() => ({ unparsed: text }));
}

async function parse(path: string, text: string): Promise<Fields> {
  if (isDotEnv(path)) return process.getBuiltinModule("node:util").parseEnv(text);
  if (path.endsWith(".toml")) return (await import("smol-toml")).parse(text);
  if (/\.ya?ml$/.test(path))
    return fieldsOf((await import("yaml")).default.parse(text, { logLevel: "error" }));
  const errors: never[] = [];
  const values = fieldsOf((await import("jsonc-parser")).parse(text, errors, { allowTrailingComma: true }));
  return errors.length > 0 ? { ...values, unparsed: text } : values;
}

/** The workspace and the folders above it, the nearest last. What is in the home folder is the user's. */
export async function workspaceFolders(cwd: string): Promise<string[]> {
  const [start = cwd, home] = await Promise.all(
    [cwd, homedir()].map((path) => realpath(path).catch(() => path)),
  );
  const folders: string[] = [];
  for (let folder = start; folder !== home && folder !== folders[0]; folder = dirname(folder)) {
    folders.unshift(folder);
  }
  return folders;
}

export async function readWorkspaceFiles(cwd: string, names: readonly string[]): Promise<SettingsFile[]> {
  const paths = (await workspaceFolders(cwd)).flatMap((folder) => names.map((name) => join(folder, name)));
  const files = await Promise.all(paths.map(async (path) => ({ path, values: await readSettings(path) })));
  return files.filter(({ values }) => Object.keys(values).length > 0);
}

/** Every key with its value, at any depth. An item of a list has its index for a key. */
export function allEntries(settings: unknown): [key: string, value: unknown][] {
  const entries: [string, unknown][] = [["", settings]];
  for (const [, value] of entries) {
    if (typeof value === "object" && value !== null)
      for (const entry of Object.entries(value)) entries.push(entry);
  }
  return entries;
}

/** The variables that settings refer to inside a text, or name as a whole value, as `env_key` does. */
export function variablesNamedIn(settings: unknown): string[] {
  const names = allEntries(settings).flatMap(([key, value]) => {
    const text = typeof value === "string" ? value : "";
    const referred = [...`${key} ${text}`.matchAll(reference)].map(([, name = ""]) => name);
    return /^\w+$/.test(text) ? [text, ...referred] : referred;
  });
  return [...new Set(names)];
}

/** The first of these keys that is set, at any depth. */
export function findKey(settings: unknown, pattern: RegExp): string | undefined {
  return allEntries(settings).find(([key, value]) => value && pattern.test(key))?.[0];
}

/** The keys of a table whose entries have this value in this field. */
export function keysWhere(table: unknown, field: string, value: unknown): string[] {
  return Object.entries(fieldsOf(table)).flatMap(([key, entry]) =>
    fieldsOf(entry)[field] === value ? key : [],
  );
}
