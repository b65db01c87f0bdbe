import { stat, writeFile } from "node:fs/promises";
import { basename, join, resolve } from "node:path";
import { type Attachment, RollcallError } from "@rollcall/acp-client";
import { createTemporaryFolder, namesStdin, readBytes, type TemporaryFolder } from "@rollcall/helpers";
import { warn } from "../program/report.js";
import { maxInputMiB } from "./prompt.js";

/**
 * Checks the files of `--attach` before an agent has started or a conversation has stored the prompt.
 * Stdin and pipes are copied to files, which last while `use` runs.
 */
export async function withAttachments<Result>(
  paths: readonly string[],
  signal: AbortSignal,
  use: (attachments: Attachment[]) => Promise<Result>,
): Promise<Result> {
  const folders: TemporaryFolder[] = [];

  async function toFile(path: string): Promise<string> {
    if (!namesStdin(path)) {
      const found = await stat(path);
      if (found.size > maxInputMiB * 2 ** 20) throw new Error(`it is larger than ${maxInputMiB} MiB`);
      if (found.isFile()) return resolve(path);
      if (!found.isFIFO()) throw new Error("it is not a file or a pipe");
    }
    const bytes = await readBytes(path, maxInputMiB, signal);
    if (bytes.length === 0) warn(`${path} was empty, and is attached as an empty file.`);
    const folder = createTemporaryFolder("rollcall-attachment-");
    folders.push(folder);
    const copy = join(folder.path, namesStdin(path) ? "stdin" : basename(path));
    await writeFile(copy, bytes);
    return copy;
  }

  try {
    const attachments: Attachment[] = [];
    for (const typed of paths) {
      const source = typed === "-" ? "/dev/stdin" : typed;
      const path = await toFile(source).catch(({ code, message }: NodeJS.ErrnoException) => {
        const problem = code === "ENOENT" ? "there is no such file" : message;
        throw new RollcallError("invalid-option", `Cannot attach ${resolve(source)}: ${problem}`);
      });
      attachments.push({ type: "file", path });
    }
    return await use(attachments);
  } finally {
    await Promise.all(folders.map((folder) => folder.remove()));
  }
}
