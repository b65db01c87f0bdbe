import { randomBytes } from "node:crypto";
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { mkdir, readdir, rm } from "node:fs/promises";
import { join } from "node:path";
import { findHolder, type Lock, lockLog } from "@rollcall/acp-runtime/internal";
import { isFields, messageOf, parseJson, RollcallError, textAt } from "@rollcall/helpers";
import type { TaskResult } from "../types.js";
import { removeTree } from "../workspace/copy/files.js";
import { writeWhole } from "../workspace/output-file.js";
import { realPath } from "../workspace/paths.js";
import { endingOf, parseRecord, type TaskRecord } from "./record.js";

export const newTaskId = (): string => randomBytes(6).toString("hex");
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
    return lockLog(this.#lockFile).catch((cause: unknown) => {
      if (textAt(cause, "code") !== "conversation-busy") throw cause;
      const message = `The task ${this.id} is running in another call or process`;
      const hint = `Wait for it, or cancel it: rollcall tasks cancel ${this.id}`;
      throw new RollcallError("task-busy", message, { hint, cause });
    });
  }

  async whileLocked<Result>(work: () => Promise<Result>): Promise<Result> {
    const lock = await this.lock();
    return work().finally(() => lock.release());
  }

  async isRunning(): Promise<boolean> {
    return (await findHolder(this.#lockFile)) !== undefined;
  }

  get #lockFile() {
    return { name: this.id, path: this.file("task.json") };
  }

  read(): TaskRecord {
    const value = readJson(this.file("task.json"));
    if (value === undefined) throw new RollcallError("task-not-found", `There is no task ${this.id}`);
    return parseRecord(value, this.file("task.json"));
  }

  async look(): Promise<{ record: TaskRecord; state: "running" | "interrupted" | "ended" }> {
    let record = this.read();
    if (endingOf(record)) return { record, state: "ended" };
    const state = (await this.isRunning()) ? "running" : "interrupted";
    // It may have ended just before its lock was looked at.
    record = this.read();
    return { record, state: endingOf(record) ? "ended" : state };
  }

  readResult(): TaskResult {
    const result = readJson(this.file("result.json"));
    if (isFields(result)) return result as unknown as TaskResult;
    throw new RollcallError("task-damaged", `${this.file("result.json")} is missing or damaged`);
  }

  /** The name of its conversation, and the state folder that has the log. */
  conversation(record: TaskRecord = this.read()): { name: string; stateDir: string } {
    return record.conversation ?? { name: this.id, stateDir: this.path };
  }

  write(record: TaskRecord): Promise<void> {
    return writeJson(this.file("task.json"), record);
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

/** Gives `undefined` if there is no such file, and `null` if it is not JSON. */
export function readJson(file: string): unknown {
  try {
    return parseJson(readFileSync(file, "utf8")) ?? null;
  } catch (cause) {
    if (textAt(cause, "code") === "ENOENT") return undefined;
    throw new RollcallError("storage-failed", `Cannot read ${file}: ${messageOf(cause)}`, { cause });
  }
}

export function writeJson(path: string, value: unknown): Promise<void> {
  return writeWhole({ path, isStream: false }, async (fd) => writeFileSync(fd, JSON.stringify(value)));
}

/** The ids of all task folders, also of those that have no record. */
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
  const hint = first ? "Give more of the id." : "rollcall tasks list shows them.";
  if (!first) throw new RollcallError("task-not-found", `There is no task ${id}`, { hint });
  if (!second) return first;
  throw new RollcallError("task-ambiguous", `${id} could be the task ${first.id} or ${second.id}`, { hint });
}
