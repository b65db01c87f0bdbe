// Follows a batch's tasks on the workers, and does what only the batch's own machine can.
import { setTimeout as sleep } from "node:timers/promises";
import { asFailure } from "@rollcall/acp-client/internal";
import type { BatchRun, BatchTask, PlannedTask, TaskOptions } from "@rollcall/acp-task";
import { commitTask, emptyResult, nameIn, withResult } from "@rollcall/acp-task/internal";
import { lookUp, RollcallError } from "@rollcall/helpers";
import type { Database } from "../database.js";
import {
  endJob,
  isWaiting,
  type Row,
  readStoredResult,
  rowColumns,
  toBatchTask,
  withChangesFile,
  withdraw,
} from "../rows.js";
import type { Preparer } from "./prepare.js";

export interface WatchOptions extends BatchRun, Pick<TaskOptions, "optionNames"> {
  name: string;
  preparer: Preparer;
  engineWaitMs: number;
}

const pollMs = 250;
/** How long a batch that is stopped waits for its workers to say so. */
const stopMs = 15_000;

export class Watch {
  readonly #database: Database;
  readonly #options: WatchOptions;
  /** The tasks whose end has not been told yet. */
  readonly #open: Map<string, PlannedTask>;
  readonly #engines: string[];
  readonly #started = new Set<string>();
  readonly #warnings = new Set<string>();
  /** By engine, since when there are workers and none of them has it. */
  readonly #missingSince = new Map<string, number>();

  constructor(database: Database, tasks: readonly PlannedTask[], options: WatchOptions) {
    this.#database = database;
    this.#options = options;
    this.#open = new Map(tasks.map((task) => [task.id, task]));
    this.#engines = [...new Set(tasks.map((task) => options.preparer.engineOf(task)))];
  }

  async toEnd(): Promise<void> {
    const { signal } = this.#options;
    const database = this.#database;
    try {
      while (!signal?.aborted && (await database.patiently(() => this.#look(), signal))) await sleep(pollMs);
      if (signal?.aborted) await database.patiently(() => this.#stop(), AbortSignal.timeout(3000));
    } catch (error) {
      if (!signal?.aborted) throw error;
      this.#warn(`The workers go on, since they could not be told to stop. ${asFailure(error).message}`);
    }
  }

  async #stop(): Promise<void> {
    const { name } = this.#options;
    await this.#withdrawWaiting();
    const cancel = "UPDATE rollcall.tasks SET is_cancelled = true WHERE batch = $1 AND job IS NOT NULL";
    await this.#database.sql(cancel, [name]);
    for (const until = Date.now() + stopMs; Date.now() < until && (await this.#look()); ) await sleep(pollMs);
  }

  /** Tells what is new, and says whether any task still waits or runs. */
  async #look(): Promise<boolean> {
    const { sql } = this.#database;
    const { name } = this.#options;
    const busy = await sql<{ engine: string }>(
      `SELECT engine FROM unnest($2::text[]) AS used (engine) WHERE EXISTS (
        SELECT FROM rollcall.tasks WHERE batch = $1 AND tasks.engine = used.engine AND job IS NOT NULL)`,
      [name, this.#engines],
    );
    const select = `SELECT ${rowColumns} FROM rollcall.tasks WHERE batch = $1 AND`;
    const rows = await (busy.length > 0
      ? sql<Row>(`${select} NOT is_reported AND (job IS NULL OR worker IS NOT NULL)`, [name])
      : sql<Row>(`${select} id = ANY($2)`, [name, [...this.#open.keys()]]));
    for (const row of rows) await this.#tell(row);
    const ended = rows.filter(({ isOpen }) => !isOpen).map(({ entry }) => entry.id);
    if (ended.length > 0)
      await sql("UPDATE rollcall.tasks SET is_reported = true WHERE id = ANY($1)", [ended]);
    await this.#watchCost(rows);
    await this.#watchWorkers(
      busy.map(({ engine }) => engine),
      rows.some(({ isRunning }) => isRunning),
    );
    return busy.length > 0;
  }

  async #tell(row: Row): Promise<void> {
    const { onEvent } = this.#options;
    const { id } = row.entry;
    const planned = this.#open.get(id);
    if (!planned) return;
    const own = (task: BatchTask) => ({ ...task, row: planned.row });
    if (!this.#started.has(id) && (row.isRunning || row.summary)) {
      this.#started.add(id);
      const running = { ...row, summary: null, owesBranch: false, isRunning: true };
      onEvent({ type: "task-started", task: own(toBatchTask(running)) });
    }
    if (row.isOpen) return;
    const task = toBatchTask(row.owesBranch ? await this.#makeBranch(planned, row) : row);
    this.#open.delete(id);
    if (this.#started.delete(id)) onEvent({ type: "task-ended", task: own(task) });
  }

  /** The repository and the branch come from this run's rows, and never from the queue. */
  async #makeBranch(planned: PlannedTask, row: Row): Promise<Row> {
    const { preparer, name } = this.#options;
    const { id, spec } = planned;
    const { branch, prompt } = spec;
    const stored = await readStoredResult(this.#database, id);
    const pinned = await preparer.locate(planned, name).catch((error: Error) => this.#warn(error.message));
    if (!pinned || !stored || branch === undefined) return row;
    const added = await withChangesFile(this.#database, id, (file) =>
      commitTask(file, { id, cwd: pinned.repository, branch, prompt }),
    );
    const result = { ...stored, ...added };
    const entry = { ...row.entry, repository: pinned.repository };
    const summary = withResult(entry, result);
    await this.#database.sql(
      "UPDATE rollcall.tasks SET result = $2, summary = $3, entry = $4, wants_branch = false WHERE id = $1",
      [id, ...[result, summary, entry].map((value) => JSON.stringify(value))],
    );
    return { ...row, entry, summary, owesBranch: false };
  }

  /** The workers keep the limit. This says so, and stops a batch whose cost nobody can count. */
  async #watchCost(rows: readonly Row[]): Promise<void> {
    const { name, maxTotalCost } = this.#options;
    if (maxTotalCost === undefined || rows.every(({ isOpen }) => isOpen)) return;
    const limit = nameIn(this.#options, "maxTotalCost");
    const [batch] = await this.#database.sql<{ spent: number }>(
      "SELECT spent FROM rollcall.batches WHERE name = $1",
      [name],
    );
    const spent = batch?.spent ?? 0;
    const unpriced = rows.find(
      ({ summary }) => summary?.attempts && !summary.cost && !summary.error && summary.state === "ended",
    );
    if (spent < maxTotalCost && !unpriced) return;
    await this.#withdrawWaiting();
    const why = unpriced
      ? `${limit} needs a cost, and ${unpriced.entry.engine} has none on its worker`
      : `the batch has cost $${spent.toFixed(2)}, and ${limit} is ${maxTotalCost}`;
    if (this.#open.size > 0 || rows.some(({ summary }) => !summary))
      this.#warn(`No more tasks start, since ${why}.`, "cost");
  }

  async #watchWorkers(engines: readonly string[], isAnyRunning: boolean): Promise<void> {
    const { name, engineWaitMs } = this.#options;
    const database = this.#database;
    if (engines.length === 0) return;
    const workers = await database.sql<{ engines: string[]; pauses: Record<string, string> }>(
      "SELECT engines, pauses FROM rollcall.workers WHERE alive_until > now()",
    );
    if (workers.length === 0) this.#warn("The queue has no worker. The tasks wait for one.");
    for (const engine of engines) {
      const pauses = workers
        .filter((each) => each.engines.includes(engine))
        .map((each) => lookUp(each.pauses, engine));
      if (pauses.length > 0 && pauses.every(Boolean)) {
        await this.#withdrawWaiting(engine);
        this.#warn(`${engine} is paused until the batch is run again: ${pauses[0]}`, engine);
      }
      if (pauses.length > 0 || workers.length === 0) {
        this.#missingSince.delete(engine);
        continue;
      }
      const since = this.#missingSince.get(engine) ?? Date.now();
      this.#missingSince.set(engine, since);
      const known = [...new Set(workers.flatMap((each) => each.engines))].sort().join(", ");
      const message = `No worker has the engine ${engine}. The workers have: ${known}`;
      this.#warn(`${message}. Its tasks wait ${engineWaitMs / 1000} s for one.`, `missing ${engine}`);
      if (isAnyRunning || Date.now() - since < engineWaitMs) continue;
      const hint = "Start a worker that has it, and run the batch again.";
      const result = emptyResult(new RollcallError("no-worker", message, { kind: "unreachable", hint }));
      const waiting = "SELECT job FROM rollcall.tasks WHERE batch = $1 AND engine = $2 AND job IS NOT NULL";
      for (const { job } of await database.sql<{ job: string }>(waiting, [name, engine]))
        await endJob(database, job, { result });
    }
  }

  #withdrawWaiting(engine?: string): Promise<void> {
    const which = `batch = $1 AND engine = coalesce($2, engine) AND ${isWaiting}`;
    return this.#database.transaction((transaction) =>
      withdraw(this.#database, transaction, which, [this.#options.name, engine]),
    );
  }

  /** Once for each `topic`. */
  #warn(text: string, topic = text): undefined {
    if (!this.#warnings.has(topic)) this.#options.onEvent({ type: "notice", level: "warning", text });
    this.#warnings.add(topic);
  }
}
