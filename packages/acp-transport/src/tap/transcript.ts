import { closeSync, fchmodSync, fstatSync, openSync, writeFileSync } from "node:fs";
import { messageOf, RollcallError } from "@rollcall/helpers";
import type { Tap } from "../rpc/types.js";

const OWNER_ONLY = 0o600;

/**
 * A tap that writes one entry a line. It throws at once if the file cannot be opened, and `close` rejects if
 * a write failed. Writes are synchronous, so the transcript of a host that crashes is whole.
 */
export function recordTranscript(path: string): { tap: Tap; close(): Promise<void> } {
  const explain = (code: string, cause: unknown) =>
    new RollcallError(code, `Cannot write the transcript ${path}: ${messageOf(cause)}`, { cause });
  let file: number | undefined;
  let failure: RollcallError | undefined;
  try {
    file = openSync(path, "w", OWNER_ONLY);
    // A file that was there keeps its mode. A device or a pipe is not ours to change.
    if (fstatSync(file).isFile()) fchmodSync(file, OWNER_ONLY);
  } catch (cause) {
    if (file !== undefined) closeSync(file);
    throw explain("invalid-option", cause);
  }

  const useFile = (action: (descriptor: number) => void) => {
    try {
      if (file !== undefined) action(file);
    } catch (cause) {
      failure ??= explain("write-failed", cause);
    }
  };
  return {
    tap({ t, dir, frame }) {
      if (!failure)
        useFile((descriptor) => writeFileSync(descriptor, `${JSON.stringify({ t, dir, frame })}\n`));
    },
    async close() {
      useFile(closeSync);
      file = undefined;
      if (failure) throw failure;
    },
  };
}
