import { mkdir, readdir, readFile, rm, rmdir } from "node:fs/promises";
import { join } from "node:path";
import { lockLog } from "@rollcall/acp-runtime/internal";
import { messageOf, RollcallError, textAt } from "@rollcall/helpers";
import { readJson, writeJson } from "../store/folder.js";
import { removeTree } from "../workspace/copy/files.js";
import { realPath } from "../workspace/paths.js";
import { isBatchName, parseBatchRecord } from "./record.js";
import type { BatchRecord } from "./types.js";

/** A batch's list of tasks, and the repositories that it fetched. Each task is kept like any other. */
export class BatchFolder {
  readonly name: string;
  readonly path: string;
  readonly #file: string;

  constructor(stateDir: string, name: string) {
    this.name = name;
    this.path = join(realPath(join(stateDir, "batches")), name);
    this.#file = join(this.path, "batch.json");
  }

  async read(): Promise<BatchRecord | undefined> {
    const value = isBatchName(this.name) ? readJson(this.#file) : undefined;
    return value === undefined ? undefined : parseBatchRecord(value, this.#file);
  }

  /** What looks like a task's id, in a record that is damaged or too new to read. */
  async idsInText(): Promise<string[]> {
    return (await readFile(this.#file, "utf8").catch(() => "")).match(/\b[\da-f]{12}\b/g) ?? [];
  }

  write(record: BatchRecord): Promise<void> {
    return writeJson(this.#file, record);
  }

  async lock(): Promise<{ release(): Promise<void> }> {
    const { name, path } = this;
    try {
      await mkdir(path, { recursive: true, mode: 0o700 });
      const held = await lockLog({ name, path: this.#file });
      // The folder is empty if the batch was refused.
      return { release: () => held.release().then(() => rmdir(path).catch(() => {})) };
    } catch (cause) {
      const message = `The batch cannot be stored: ${messageOf(cause)}`;
      if (textAt(cause, "code") !== "conversation-busy")
        throw new RollcallError("storage-failed", message, { cause });
      const hint = "Wait for it to end. If this is another batch, give it a name of its own.";
      throw new RollcallError("batch-busy", `The batch ${name} is already running`, { kind: "usage", hint });
    }
  }

  async remove(): Promise<void> {
    await rm(this.#file, { force: true });
    await removeTree(this.path);
  }
}

/** Also those that have no record. */
export async function listBatchFolders(stateDir: string): Promise<BatchFolder[]> {
  const names = await readdir(join(stateDir, "batches")).catch(() => []);
  return names.filter(isBatchName).map((name) => new BatchFolder(stateDir, name));
}
