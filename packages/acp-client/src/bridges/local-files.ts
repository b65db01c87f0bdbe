import { isUtf8 } from "node:buffer";
import { mkdir, readFile, stat } from "node:fs/promises";
import { dirname } from "node:path";
import { realPath } from "../permissions/paths.js";
import type { FileAccess } from "../types/agent.js";
import { replaceFile } from "./replace-file.js";

const largestFileMiB = 64;

export const localFiles: FileAccess = {
  async read(path) {
    const file = await stat(path);
    // Reading a pipe or a device could wait for ever.
    if (!file.isFile()) throw new Error(`${path} is not a regular file`);
    if (file.size > largestFileMiB * 2 ** 20) throw new Error(`${path} is larger than ${largestFileMiB} MiB`);
    const bytes = await readFile(path);
    // Text with replacement characters in it would damage the file when the agent writes it back.
    if (!isUtf8(bytes)) throw new Error(`${path} is not UTF-8 text`);
    return bytes.toString();
  },

  async write(path, content) {
    const existing = await stat(path).catch(() => undefined);
    if (existing && !existing.isFile()) throw new Error(`${path} is not a regular file`);
    await mkdir(dirname(path), { recursive: true });
    await replaceFile(realPath(path), Buffer.from(content), existing);
  },
};
