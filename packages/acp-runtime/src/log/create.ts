import { open, rename, rm, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import { storageFailure } from "./errors.js";
import type { LogFile } from "./names.js";
import { type Header, type LogRecord, logFormat } from "./records.js";

export const ownerOnly = 0o600;

export function now(): string {
  return new Date().toISOString();
}

export function newHeader(fields: Pick<Header, "engine" | "cwd" | "host" | "forkedFrom">): Header {
  return { type: "conversation", format: logFormat, at: now(), ...fields };
}

export function toLines(records: readonly (Header | LogRecord)[]): Buffer {
  return Buffer.from(records.map((record) => `${JSON.stringify(record)}\n`).join(""));
}

/** The log appears whole or not at all. The caller holds the lock, so one name for the draft is enough. */
export async function createLog(file: LogFile, content: Buffer): Promise<void> {
  const draft = `${file.path}.new`;
  try {
    await writeFile(draft, content, { mode: ownerOnly, flush: true });
    await rename(draft, file.path);
    if (process.platform !== "win32") await syncFolder(dirname(file.path));
  } catch (error) {
    await rm(draft, { force: true }).catch(() => {});
    throw storageFailure(file, "create", error);
  }
}

async function syncFolder(path: string): Promise<void> {
  const folder = await open(path);
  await folder.sync().finally(() => folder.close());
}
