import type { Dialect } from "@rollcall/acp-client";

const errorLine = /^Error: (Retriable|NonRetriable|ActionRequired)Error\b/;

/** Cursor ends a failed turn like any other, with the error as the last of its text. */
export const readCursorFailure: NonNullable<Dialect["readFailure"]> = (
  { finalText },
  { lastChunk = "", endedOn },
) => {
  if (endedOn !== "text") return undefined;
  const lastLine = finalText.trim().split("\n").at(-1) ?? "";
  const error = [lastChunk.trim(), lastLine].find((text) => errorLine.test(text));
  if (error === undefined) return undefined;
  return { message: error.slice("Error: ".length), retryable: errorLine.exec(error)?.[1] === "Retriable" };
};
