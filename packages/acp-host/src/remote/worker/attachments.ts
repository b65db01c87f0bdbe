import { mkdtempSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import type { Attachment } from "@rollcall/acp-client";
import type { WireAttachment } from "../contract/worker-calls.js";

/** Makes a file that came over the wire a file again. It is synchronous, so that prompts keep their order. */
export function unpackAttachment(attachment: WireAttachment, tempDir: string): Attachment {
  if (attachment.type !== "file") return attachment;
  const path = join(mkdtempSync(join(tempDir, "attachment-")), basename(attachment.name));
  writeFileSync(path, attachment.data, "base64");
  return { type: "file", path };
}
