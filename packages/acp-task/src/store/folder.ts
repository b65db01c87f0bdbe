import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { mkdir, readdir, rm } from "node:fs/promises";
import { join } from "node:path";
import { RollcallError } from "@rollcall/acp-client";
import { findHolder, type Lock, lockLog } from "@rollcall/acp-runtime/internal";
import { messageOf, parseJson, textAt } from "@rollcall/helpers";
import { removeTree } from "../workspace/copy/files.js";
import { writeWhole } from "../workspace/output-file.js";
import { realPath } from "../workspace/paths.js";
import { parseRecord, type TaskRecord } from "./record.js";

export const isTaskId = (text: string): boolean => /^[\da-f]{12}$/.test(text);

/** A file in a task's folder. An empty one is a message from another process. */
type Name =
  "task.json" | "result.json" | "check.json" | "changes" | "check" | "workspace" | "cancel" | "overlap";

/** All that is stored of one task. Whoever runs it holds its lock. */
export class TaskFolder {
  readonly id: string;
  readonly stateDir: string;
  readonly path: string;

  constructor(stateDir: string, id: string) {
    this.id = id;
    this.stateDir = stateDir;
    this.path = join(realPath(join(stateDir, "tasks")), id);
  }

  file(name: Name): string {
    return join(this.path, name);
  }

  has(name: Name): boolean {
    return existsSync(this.file(name));
  }

  /** Creates the folder if need be. Rejects with `task-busy` if a living process has the task. */
  async lock(): Promise<Lock> {
    await mkdir(this.path, { recursive: true, mode: 0o700 });
    return lockLog(this.#lockFile).catch(async (cause: unknown) => {
      if (textAt(cause, "code") !== "conversation-busy") throw cause;
      const hint = `Wait for it, or cancel it: rollcall tasks cancel ${this.id}`;
      throw new RollcallError("task-busy", `The task ${this.id} is running in another call or process`, {
        hint,
        cause,
      });
    });
  }

  async isRunning(): Promise<boolean> {
    return (await findHolder(this.#lockFile)) !== undefined;
  }

  get #lockFile() {
    return { name: this.id, path: this.file("task.json") };
  }

  /** Gives nothing if there is no such file. */
  readJson(name: Name): unknown {
    const file = this.file(name);
    try {
      return parseJson(readFileSync(file, "utf8")) ?? null;
    } catch (cause) {
      if (textAt(cause, "code") === "ENOENT") return undefined;
      throw new RollcallError("storage-failed", `Cannot read ${file}: ${messageOf(cause)}`, { cause });
    }
  }

  read(): TaskRecord {
    const value = this.readJson("task.json");
    if (value === undefined) throw new RollcallError("task-not-found", `There is no task ${this.id}`);
    return parseRecord(value, this.file("task.json"));
  }

  writeJson(name: Name, value: unknown): Promise<void> {
    const file = { path: this.file(name), isStream: false };
    return writeWhole(file, async (fd) => writeFileSync(fd, JSON.stringify(value)));
  }

  write(record: TaskRecord): Promise<void> {
    return this.writeJson("task.json", record);
  }

  tell(message: "cancel" | "overlap"): void {
    writeFileSync(this.file(message), "", { mode: 0o600 });
  }

  /** A file is gone before any timer can fire, so a task that goes on never sees an old cancel. */
  async discard(...names: Name[]): Promise<void> {
    for (const name of names.filter((each) => this.has(each))) {
      if (name === "workspace") await removeTree(this.file(name));
      else rmSync(this.file(name), { recursive: true, force: true });
    }
  }

  /** The record goes first, so that what a kill leaves is no task. */
  async remove(): Promise<void> {
    await rm(this.file("task.json"), { force: true });
    await removeTree(this.path);
  }
}

/** Of every task's folder, whole or not. */
export async function listTaskIds(stateDir: string): Promise<string[]> {
  const folder = join(stateDir, "tasks");
  const names = await readdir(folder).catch((cause: NodeJS.ErrnoException) => {
    if (cause.code === "ENOENT") return [];
    throw new RollcallError("storage-failed", `Cannot list the tasks: ${cause.message}`, { cause });
  });
  return names.filter(isTaskId);
}

/** The task with this id, or the only one whose id starts so. */
export async function findTask(stateDir: string, id: string): Promise<TaskFolder> {
  const candidates = isTaskId(id)
    ? [id]
    : (await listTaskIds(stateDir)).filter((each) => id && each.startsWith(id));
  const [first, second] = candidates
    .map((each) => new TaskFolder(stateDir, each))
    .filter((each) => each.has("task.json"));
  if (!first)
    throw new RollcallError("task-not-found", `There is no task ${id}`, {
      hint: "rollcall tasks list shows them.",
    });
  if (!second) return first;
  const hint = "Give more of the id.";
  throw new RollcallError("task-ambiguous", `${id} could be the task ${first.id} or ${second.id}`, { hint });
}
