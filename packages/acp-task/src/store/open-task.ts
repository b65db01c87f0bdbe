import { type Notice, RollcallError } from "@rollcall/acp-client";
import type { Setup } from "@rollcall/acp-host/setup";
import type { Lock } from "@rollcall/acp-runtime/internal";
import { createTemporaryFolder, messageOf, type TemporaryFolder } from "@rollcall/helpers";
import type { TaskOptions } from "../spec.js";
import { isTaskId, newTaskId, TaskFolder } from "./folder.js";
import { type TaskRecord, taskFormat } from "./record.js";
import { toStoredSpec } from "./stored-spec.js";

/** A task whose lock this process holds. One that is not kept has the same files, in a temporary folder. */
export class OpenTask {
  readonly setup: Setup;
  readonly folder: TaskFolder;
  readonly record: TaskRecord;
  readonly openedAt: number = performance.now();
  isKept = true;
  /** Whether this process is an owner, to which the task was sent. */
  wasSent = false;
  /** To show when it starts. */
  readonly notices: Notice[] = [];
  readonly #lock: Lock;
  #temporary: TemporaryFolder | undefined;
  /** The record as it was before a resume. */
  #earlier: TaskRecord | undefined;

  private constructor(setup: Setup, folder: TaskFolder, lock: Lock, record: TaskRecord) {
    this.setup = setup;
    this.folder = folder;
    this.#lock = lock;
    this.record = record;
  }

  static async create(setup: Setup, options: TaskOptions, id: string = newTaskId()): Promise<OpenTask> {
    const { session, keep, worktree, detach, optionNames } = options;
    const record = {
      format: taskFormat,
      id,
      createdAt: new Date().toISOString(),
      ...toStoredSpec(options, setup),
      optionNames,
      conversation: locateConversation(setup.stateDir, session),
      totals: { attempts: 0, durationMs: 0 },
    };

    async function createIn(stateDir: string): Promise<OpenTask> {
      const folder = new TaskFolder(stateDir, id);
      const lock = await folder.lock();
      await folder.write(record).catch(async (error: unknown) => {
        await lock.release();
        await folder.remove();
        throw error;
      });
      return new OpenTask(setup, folder, lock, record);
    }

    let problem: string | undefined;
    if (keep || worktree || detach) {
      try {
        return await createIn(setup.stateDir);
      } catch (cause) {
        problem = `The task cannot be stored in ${setup.stateDir}: ${messageOf(cause)}`;
        // The changes of a copy would be lost with it.
        const needsStore = detach || (worktree && options.patchFile === undefined);
        if (needsStore) throw new RollcallError("storage-failed", problem, { cause });
      }
    }
    const temporary = createTemporaryFolder("rollcall-task-");
    const task = await createIn(temporary.path);
    task.isKept = false;
    task.#temporary = temporary;
    if (problem)
      task.notices.push({ level: "warning", text: `${problem}\nIt runs all the same, and is not kept.` });
    return task;
  }

  static async open(setup: Setup, folder: TaskFolder): Promise<OpenTask> {
    // This refuses a task that is gone, for which the lock would make a folder.
    folder.read();
    const lock = await folder.lock();
    try {
      const record = folder.read();
      // A comparison's copy goes with its process.
      if (record.spec.worktree && !folder.has("workspace")) record.start = undefined;
      const task = new OpenTask(setup, folder, lock, record);
      task.#earlier = structuredClone(record);
      return task;
    } catch (error) {
      await lock.release();
      // It was pruned just now, and the lock has made its folder again.
      if (!folder.has("task.json")) await folder.remove();
      throw error;
    }
  }

  save(changes: Partial<TaskRecord>): Promise<void> {
    Object.assign(this.record, changes);
    return this.folder.write(this.record);
  }

  /** Whether it had a result when it was opened. */
  get hadEnded(): boolean {
    return this.#earlier?.ended !== undefined;
  }

  /** After a refusal, a new task leaves nothing, and a resumed one is as it was. */
  async abandon(): Promise<void> {
    if (!this.#earlier) return this.folder.remove();
    if (this.#earlier.start === undefined) await this.folder.discard("workspace");
    await this.folder.write(this.#earlier);
  }

  /** Lets another process take the task, while its folder lasts. */
  unlock(): Promise<void> {
    return this.#lock.release();
  }

  async close(): Promise<void> {
    await this.unlock();
    await this.#temporary?.remove();
  }
}

/** A task's whole id stands for its conversation. A plain session has none. */
function locateConversation(stateDir: string, session: TaskOptions["session"]): TaskRecord["conversation"] {
  if (typeof session !== "string")
    return session && "session" in session ? { name: session.name, stateDir: session.stateDir } : undefined;
  const folder = isTaskId(session) ? new TaskFolder(stateDir, session) : undefined;
  return folder?.has("task.json") ? folder.conversation() : { name: session, stateDir };
}
