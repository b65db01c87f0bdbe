import { RollcallError } from "@rollcall/acp-client";
import { messageOf } from "@rollcall/helpers";
import type { LogFile } from "./names.js";
import { logFormat } from "./records.js";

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
