import type { Dialect } from "@rollcall/acp-client";

const errorLead = /^(Error: |HTTP [45]\d\d: |API call failed after \d+ retries)/;

/** Hermes sends a failure as the turn's last chunk, whole. */
export const readHermesFailure: NonNullable<Dialect["readFailure"]> = (
  _result,
  { lastChunk = "", endedOn },
) => {
  const text = lastChunk.trim();
  return endedOn === "text" && errorLead.test(text) ? { message: text.replace(/^Error: /, "") } : undefined;
};
