import { mkdtempSync, writeFileSync } from "node:fs";
import { rm } from "node:fs/promises";
import { basename, join } from "node:path";
import type { Attachment } from "@rollcall/acp-client";
import type { WireAttachment } from "../contract/worker-calls.js";

/** Makes the files that came over the wire files again, while `use` runs. It calls `use` at once, so that prompts keep their order. */
export async function withAttachments<Result>(
  attachments: readonly WireAttachment[],
  tempDir: () => string,
  use: (attachments: Attachment[]) => Promise<Result>,
): Promise<Result> {
  const folders: string[] = [];
  function unpack(attachment: WireAttachment): Attachment {
    if (attachment.type !== "file") return attachment;
    const folder = mkdtempSync(join(tempDir(), "attachment-"));
    folders.push(folder);
    const path = join(folder, basename(attachment.name));
    writeFileSync(path, attachment.data, "base64");
    return { type: "file", path };
  }
  try {
    return await use(attachments.map(unpack));
  } finally {
    await Promise.allSettled(folders.map((folder) => rm(folder, { recursive: true, force: true })));
  }
}
