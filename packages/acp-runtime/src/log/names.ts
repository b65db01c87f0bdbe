import { dirname, join } from "node:path";
import { RollcallError } from "@rollcall/acp-client";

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
