import { stat } from "node:fs/promises";
import { resolve } from "node:path";
import { type Attachment, RollcallError } from "@rollcall/acp-client";

/** The client finds a mistyped path too, but only once the agent has started and a conversation has stored the prompt. */
export function findAttachments(paths: readonly string[]): Promise<Attachment[]> {
  return Promise.all(
    paths.map(async (typed) => {
      const path = resolve(typed);
      const problem = await stat(path).then(
        (found) => (found.isFile() ? undefined : "it is not a file"),
        ({ code, message }: NodeJS.ErrnoException) => (code === "ENOENT" ? "there is no such file" : message),
      );
      if (problem) throw new RollcallError("invalid-option", `Cannot attach ${path}: ${problem}`);
      return { type: "file", path };
    }),
  );
}
