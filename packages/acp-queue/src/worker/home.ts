// A worker's files. It notes each task that it runs, so that the next worker can clear up after a kill.
import { randomBytes } from "node:crypto";
import { mkdir, readdir, readFile, rm, stat, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { findHolder, type Lock, lockLog } from "@rollcall/acp-runtime/internal";
import type { TaskResult } from "@rollcall/acp-task";
import { emptyResult, removeTree, TaskFolder } from "@rollcall/acp-task/internal";
import { type Masker, maskJson, messageOf, RollcallError } from "@rollcall/helpers";
import { type Ending, maxBytes } from "../rows.js";

const newId = () => randomBytes(6).toString("hex");

/** One try at a job. It is a kept task of this machine, under an id of its own, since two workers here may have the same job. */
export interface Note {
  job: string;
  folder: TaskFolder;
  /** Removes the note, and unless told otherwise the task too. */
  clear(this: void, options?: { keepTask?: boolean }): Promise<void>;
}

export class Home {
  readonly id: string;
  readonly path: string;
  readonly #stateDir: string;
  readonly #parent: string;
  #lock: Lock | undefined;

  private constructor(stateDir: string, parent: string, id: string) {
    this.id = id;
    this.path = join(parent, id);
    this.#stateDir = stateDir;
    this.#parent = parent;
  }

  static async create(stateDir: string, queueId: string): Promise<Home> {
    const home = new Home(stateDir, join(stateDir, "workers", queueId), newId());
    try {
      home.#lock = await lockLog(home.#lockFile);
      await mkdir(home.path, { mode: 0o700 });
      return home;
    } catch (cause) {
      const message = `A worker cannot keep its tasks in ${stateDir}: ${messageOf(cause)}`;
      throw new RollcallError("state-unwritable", message, { cause });
    }
  }

  get #lockFile() {
    return { name: this.id, path: this.path };
  }

  async note(job: string): Promise<Note> {
    const name = `${newId()}.${job}`;
    await writeFile(join(this.path, name), "");
    return this.#toNote(name);
  }

  /** Hands over the notes of this machine's dead workers, and then removes their folders. */
  async clearOthers(settle: (worker: string, notes: readonly Note[]) => Promise<void>): Promise<void> {
    for (const id of (await readdir(this.#parent)).filter((name) => /^[\da-f]{12}$/.test(name))) {
      const other = new Home(this.#stateDir, this.#parent, id);
      if (id === this.id || (await findHolder(other.#lockFile))) continue;
      other.#lock = await lockLog(other.#lockFile).catch(() => undefined);
      if (!other.#lock) continue;
      try {
        await settle(id, await other.#notes());
      } finally {
        await other.close();
      }
    }
  }

  /** A note that is left has a result which the queue lacks, so it stays for the next worker. */
  async close(): Promise<void> {
    if ((await this.#notes()).length === 0) await removeTree(this.path);
    await this.#lock?.release();
  }

  async #notes(): Promise<Note[]> {
    const names = await readdir(this.path).catch(() => []);
    return names.filter((name) => /^[\da-f]{12}\./.test(name)).map((name) => this.#toNote(name));
  }

  #toNote(name: string): Note {
    const [id = "", job = ""] = name.split(".");
    const folder = new TaskFolder(this.#stateDir, id);
    const clear: Note["clear"] = async ({ keepTask } = {}) => {
      if (!keepTask) await folder.remove();
      await rm(join(this.path, name), { force: true });
    };
    return { job, folder, clear };
  }
}

/** What the queue gets of a task that has ended here. If `staysHere`, this machine has the only copy of its work. */
export async function readEnding(
  folder: TaskFolder,
  masker: Masker,
  machine: string,
): Promise<Ending & { staysHere?: boolean }> {
  const result: TaskResult = maskJson(folder.readResult(), masker);
  const sizeOf = async (name: "changes" | "result.json") =>
    folder.has(name) ? (await stat(folder.file(name))).size : 0;
  function withhold(why: string) {
    const hint = `It stays on the worker ${machine}, as the task ${folder.id}.`;
    const error = new RollcallError("result-withheld", `The task's result ${why}`, { hint });
    const { attempts, durationMs, usage, cost, model, base } = result;
    return {
      result: { ...emptyResult(error), attempts, durationMs, usage, cost, model, base },
      staysHere: true,
    };
  }
  if ((await sizeOf("changes")) + (await sizeOf("result.json")) > maxBytes)
    return withhold("is over 100 MiB");
  if (!folder.has("changes")) return { result };
  const changes = await readFile(folder.file("changes"));
  // A patch is never altered, so one that holds a key cannot be sent.
  const text = changes.toString();
  return masker.mask(text) === text ? { result, changes } : withhold("holds one of the worker's credentials");
}
