import { randomUUID } from "node:crypto";
import { asFailure } from "@rollcall/acp-client/internal";
import type { BatchRecord, BatchRun, PlannedTask } from "@rollcall/acp-task";
import { emptyResult, groupBy } from "@rollcall/acp-task/internal";
import pMap from "p-map";
import type { Database } from "../database.js";
import { type Entry, endJobIn, withdraw } from "../rows.js";
import type { Preparer } from "./prepare.js";

const rowsPerStatement = 500;

/** Stores the batch, and queues those of `tasks` that are not in the queue and have not finished meanwhile. */
export async function submit(
  database: Database,
  preparer: Preparer,
  record: BatchRecord,
  tasks: readonly PlannedTask[],
  { jobs, maxTotalCost, signal }: BatchRun,
): Promise<void> {
  const { boss } = database;
  async function prepare(task: PlannedTask) {
    const { id, row, engine, repeat, spec } = task;
    const { pinned, failure } = await preparer
      .locate(task, record.name)
      .then(async (found) => (await preparer.upload(found), { pinned: found, failure: undefined }))
      .catch((error: unknown) => ({ pinned: undefined, failure: asFailure(error) }));
    const entry: Entry = { id, row, engine, repeat, repository: pinned?.repository };
    const columns = {
      id,
      job: randomUUID(),
      engine: preparer.engineOf(task),
      entry: JSON.stringify(entry),
      work: JSON.stringify(preparer.workOf(task, pinned?.source)),
      pack: pinned?.source.url === undefined ? pinned?.source.commit : undefined,
      wants_branch: spec.branch !== undefined,
    };
    return { columns, failure };
  }
  const prepared = await pMap(tasks, prepare, { concurrency: 4 });
  if (signal?.aborted) return;

  async function write(): Promise<void> {
    const engines = groupBy(prepared, ({ columns }) => columns.engine);
    for (const engine of engines.keys()) await database.addEngine(engine);
    await database.transaction(async (transaction) => {
      const { sql } = transaction;
      await withdraw(database, transaction, "id = ANY($1)", [record.earlier.map(({ id }) => id)]);
      await sql(
        `INSERT INTO rollcall.batches (name, record, started_at, engine_limit, max_cost) VALUES ($1, $2, now(), $3, $4)
        ON CONFLICT (name) DO UPDATE SET record = $2, started_at = now(), engine_limit = $3, max_cost = $4`,
        [record.name, JSON.stringify(record), jobs, maxTotalCost],
      );
      await sql("UPDATE rollcall.workers SET pauses = '{}', wake_ups = wake_ups + 1");
    });
    for (const [engine, ofEngine] of engines)
      for (let at = 0; at < ofEngine.length; at += rowsPerStatement)
        await writeTasks(engine, ofEngine.slice(at, at + rowsPerStatement));
  }

  async function writeTasks(engine: string, some: typeof prepared): Promise<void> {
    const ids = some.map(({ columns }) => columns.id);
    await database.transaction(async (transaction) => {
      const { sql, db } = transaction;
      await sql("UPDATE rollcall.tasks SET is_reported = false, is_cancelled = false WHERE id = ANY($1)", [
        ids,
      ]);
      const written = await sql<{ job: string; place: number }>(
        `INSERT INTO rollcall.tasks (batch, id, job, engine, entry, work, pack, wants_branch)
        SELECT $1, id, job, engine, entry::json, work::json, pack, wants_branch FROM json_to_recordset($2)
          AS given (id text, job uuid, engine text, entry text, work text, pack text, wants_branch boolean)
        ON CONFLICT (id) DO UPDATE SET job = excluded.job, entry = excluded.entry, work = excluded.work,
          pack = excluded.pack, wants_branch = excluded.wants_branch, worker = NULL, lost_workers = 0,
          summary = NULL, result = NULL, changes = NULL, ended_at = NULL
        WHERE tasks.job IS NULL AND NOT tasks.is_finished
        RETURNING job, place`,
        [record.name, JSON.stringify(some.map(({ columns }) => columns))],
      );
      const isNew = new Set(written.map(({ job }) => job));
      // pg-boss counts the running jobs of a group, and holds each job to the limit of its tier.
      const group = { id: engine, tier: record.name };
      const toSend = some.filter(({ columns }) => isNew.has(columns.job));
      if (toSend.length === 0) return;
      await boss.insert(
        engine,
        written.map(({ job, place }) => ({ id: job, group, priority: -place })),
        { db },
      );
      for (const { columns, failure } of toSend)
        if (failure) await endJobIn(database, transaction, columns.job, { result: emptyResult(failure) });
    });
  }

  await database.patiently(write, signal);
}
