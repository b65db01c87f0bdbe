import { open, rename, rm, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { RollcallError } from "@rollcall/acp-client";
import { messageOf } from "@rollcall/helpers";
import { type Header, type LogRecord, logFormat } from "./records.js";

const extension = ".jsonl";
const allowed = /^[A-Za-z0-9][\w.-]{0,79}$/;
const windowsDevice = /^(con|prn|aux|nul|com\d|lpt\d)(\.|$)/i;

/** Where a conversation is stored. */
export interface LogFile {
  name: string;
  path: string;
}

/** A capital is written as `+` and its small letter, so that no two names share a file where case is ignored. */
export function logFile(folder: string, name: string): LogFile {
  if (!isName(name)) {
    throw new RollcallError("invalid-name", `${JSON.stringify(name)} cannot name a conversation`, {
      hint: "Use up to 80 ASCII letters, digits, dots, dashes and underscores, with a letter or digit first, and no Windows device name such as con.",
    });
  }
  const stem = name.replace(/[A-Z]/g, (capital) => `+${capital.toLowerCase()}`);
  return { name, path: join(folder, stem + extension) };
}

export function stateDirOf({ path }: LogFile): string {
  return dirname(dirname(path));
}

/** Holds the contents of attachments while their prompt waits in the queue. */
export function attachmentFolder({ path }: LogFile): string {
  return `${path}@attachments`;
}

/** The conversation that a file holds, if it is a log. */
export function nameOfFile(fileName: string): string | undefined {
  if (!fileName.endsWith(extension) || /[A-Z]/.test(fileName)) return undefined;
  const name = fileName
    .slice(0, -extension.length)
    .replace(/\+[a-z]/g, (pair) => pair.slice(1).toUpperCase());
  return isName(name) ? name : undefined;
}

function isName(name: unknown): boolean {
  return typeof name === "string" && allowed.test(name) && !windowsDevice.test(name);
}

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

export function notFound({ name }: LogFile): RollcallError {
  return new RollcallError("conversation-not-found", `There is no conversation named ${name}`);
}

export function damaged({ name, path }: LogFile, line: number, fault: string): RollcallError {
  return new RollcallError("log-damaged", `The log of ${name} is damaged: line ${line} ${fault}`, {
    hint: `Fix that line in ${path}, or remove the conversation.`,
  });
}

export function tooNew({ name, path }: LogFile, format: number): RollcallError {
  const message = `The log of ${name} is in format ${format}, and this version reads format ${logFormat}`;
  return new RollcallError("log-too-new", message, { hint: `Upgrade Rollcall. ${path} was left as it is.` });
}

export function changedOnDisk({ name, path }: LogFile): RollcallError {
  return new RollcallError("storage-failed", `The log of ${name} was changed or removed while it was open`, {
    hint: `Nothing more was written to ${path}. Open the conversation again to go on.`,
  });
}

/** Wraps an error of the file system. Our own errors pass through. */
export function storageFailure(file: LogFile, verb: string, cause: unknown): RollcallError {
  if (cause instanceof RollcallError) return cause;
  const reason = messageOf(cause);
  return new RollcallError("storage-failed", `Cannot ${verb} the log of ${file.name}: ${reason}`, {
    hint: `Check the free space and the permissions at ${file.path}.`,
    cause,
  });
}

export function systemCode(error: unknown): unknown {
  return error instanceof Error && "code" in error ? error.code : undefined;
}
