import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { StoredSession } from "./types.js";

export interface SessionStore {
  get(id: string): StoredSession | undefined;
  set(id: string, session: StoredSession): unknown;
  delete(id: string): unknown;
  values(): Iterable<StoredSession>;
}

/** In memory, or one file a session in a folder that several processes share. */
export function sessionStore(folder: string | undefined): SessionStore {
  if (folder === undefined) return new Map<string, StoredSession>();
  mkdirSync(folder, { recursive: true });
  const fileOf = (id: string) => join(folder, `${encodeURIComponent(id)}.json`);
  const read = (file: string): StoredSession => JSON.parse(readFileSync(file, "utf8"));
  return {
    get: (id) => (existsSync(fileOf(id)) ? read(fileOf(id)) : undefined),
    set(id, session) {
      // Tests kill this process at any moment, which must not tear the file.
      const draft = join(folder, `${process.pid}.draft`);
      writeFileSync(draft, JSON.stringify(session));
      renameSync(draft, fileOf(id));
    },
    delete: (id) => rmSync(fileOf(id), { force: true }),
    values: () =>
      readdirSync(folder)
        .filter((name) => name.endsWith(".json"))
        .map((name) => read(join(folder, name))),
  };
}

/** The first of `session-1`, `session-2` and so on that is free. */
export function nextSessionId(store: SessionStore): string {
  let count = 1;
  while (store.get(`session-${count}`)) count += 1;
  return `session-${count}`;
}
