// Reads and ends the rows of `rollcall.tasks`. All that ends a task goes through here, so it ends once.
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { BatchTask, TaskResult } from "@rollcall/acp-task";
import { groupBy, isFinished, withoutResult, withResult } from "@rollcall/acp-task/internal";
import { createTemporaryFolder, RollcallError, withoutUndefined } from "@rollcall/helpers";
import type { Database, Transaction } from "./database.js";

/** The most that a commit, or a task's result with its changes, may take in the queue. */
export const maxBytes: number = 100 * 1024 * 1024;

export type Entry = Pick<BatchTask, "id" | "row" | "engine" | "repeat" | "repository">;

export interface Row {
  entry: Entry;
  summary: BatchTask | null;
  isOpen: boolean;
  isRunning: boolean;
  owesBranch: boolean;
}

/** SQL for a task that no living worker has. */
export const isWaiting =
  "NOT EXISTS (SELECT FROM rollcall.workers WHERE workers.id = worker AND alive_until > now())";

/** Selects a `Row` from `rollcall.tasks`. */
export const rowColumns: string = `entry, summary, job IS NOT NULL AS "isOpen",
  job IS NOT NULL AND NOT ${isWaiting} AS "isRunning",
  wants_branch AND is_finished AS "owesBranch"`;

export function toBatchTask({ entry, summary, isRunning, owesBranch }: Row): BatchTask {
  const { repository } = entry;
  const task = summary ?? { ...withoutResult(entry), state: isRunning ? "running" : "pending" };
  const owing = { state: "interrupted", hint: "It passed. Run the batch again to make its branch." };
  return withoutUndefined({ ...task, repository, ...(owesBranch && owing) });
}

export interface Ending {
  result: TaskResult;
  /** The file that `saveChanges` wrote. */
  changes?: Buffer;
}

/** Stores the result and removes the job, as one step. It says no if the job has a result already, or was withdrawn. */
export function endJob(database: Database, job: string, ending: Ending): Promise<boolean> {
  return database.transaction((transaction) => endJobIn(database, transaction, job, ending));
}

export async function endJobIn(
  { boss }: Database,
  { sql, db }: Transaction,
  job: string,
  { result, changes }: Ending,
): Promise<boolean> {
  const [task] = await sql<{ entry: Entry; batch: string; engine: string }>(
    "SELECT entry, batch, engine FROM rollcall.tasks WHERE job = $1 FOR UPDATE",
    [job],
  );
  if (!task) return false;
  const { entry, batch, engine } = task;
  const summary = withResult(entry, result);
  await sql(
    `UPDATE rollcall.tasks SET job = NULL, summary = $2, result = $3, changes = $4, ended_at = now(),
        is_finished = $5, wants_branch = wants_branch AND $6, is_reported = false WHERE job = $1`,
    [
      job,
      JSON.stringify(summary),
      JSON.stringify({ engine, ...result, id: entry.id }),
      changes,
      isFinished(summary),
      summary.passed && Boolean(result.changes?.length),
    ],
  );
  if (result.cost)
    await sql("UPDATE rollcall.batches SET spent = spent + $2 WHERE name = $1", [batch, result.cost.amount]);
  await boss.deleteJob(engine, job, { db });
  return true;
}

/** Takes tasks out of the queue with no result, so the next run of their batch sends them again. `which` is SQL. */
export async function withdraw(
  { boss }: Database,
  { sql, db }: Transaction,
  which: string,
  values: readonly unknown[],
): Promise<void> {
  const rows = await sql<{ engine: string; job: string }>(
    `WITH chosen AS (SELECT id, job FROM rollcall.tasks WHERE job IS NOT NULL AND ${which} FOR UPDATE)
    UPDATE rollcall.tasks SET job = NULL, worker = NULL FROM chosen WHERE tasks.id = chosen.id
    RETURNING engine, chosen.job`,
    values,
  );
  for (const [engine, ofEngine] of groupBy(rows, (row) => row.engine))
    await boss.deleteJob(
      engine,
      ofEngine.map(({ job }) => job),
      { db },
    );
}

export function noSuchTask(id: string): RollcallError {
  return new RollcallError("task-not-found", `There is no task ${id} in the queue`);
}

export async function readStoredResult({ sql }: Database, id: string): Promise<TaskResult | undefined> {
  const [row] = await sql<{ result: TaskResult | null }>("SELECT result FROM rollcall.tasks WHERE id = $1", [
    id,
  ]);
  return row?.result ?? undefined;
}

/** Gives `use` the task's changes as a file. It gives nothing for a task that has none stored. */
export async function withChangesFile<Result>(
  { sql }: Database,
  id: string,
  use: (file: string) => Promise<Result>,
): Promise<Result | undefined> {
  const [row] = await sql<{ changes: Buffer | null }>("SELECT changes FROM rollcall.tasks WHERE id = $1", [
    id,
  ]);
  if (!row?.changes) return undefined;
  const folder = createTemporaryFolder("rollcall-changes-");
  try {
    const file = join(folder.path, "changes");
    await writeFile(file, row.changes);
    return await use(file);
  } finally {
    await folder.remove();
  }
}
