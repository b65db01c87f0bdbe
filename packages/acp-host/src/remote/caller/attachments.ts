import { readFileSync, statSync } from "node:fs";
import { basename } from "node:path";
import { type Attachment, RollcallError } from "@rollcall/acp-client";
import { asRollcallError } from "../../boundary.js";
import type { WireAttachment } from "../contract/worker-calls.js";

/** In base64 this still fits one frame. */
const maxMebibytes = 64;

/** Reads the files among the attachments from our own disk. It is synchronous, so that prompts keep their order. */
export function packAttachments(attachments: readonly Attachment[]): WireAttachment[] {
  let total = 0;
  return attachments.map((attachment) => {
    if (attachment.type !== "file") return attachment;
    const { path } = attachment;
    const refusal = (why: string) => new RollcallError("invalid-option", `Cannot attach ${path}: ${why}`);
    try {
      const stats = statSync(path);
      if (!stats.isFile()) throw refusal("it is not a file");
      total += stats.size;
      if (total > maxMebibytes * 2 ** 20)
        throw refusal(`a prompt to a host takes ${maxMebibytes} MiB of files`);
      return { type: "file", name: basename(path), data: readFileSync(path, "base64") };
    } catch (error) {
      throw asRollcallError(error, "invalid-option", `Cannot attach ${path}: `);
    }
  });
}
