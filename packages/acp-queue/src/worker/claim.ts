// Takes a job from pg-boss, and gives it back.
import { RollcallError } from "@rollcall/helpers";
import { type Database, jobsSchema } from "../database.js";
import { type Entry, withdraw } from "../rows.js";

export interface Claim {
  /** pg-boss takes an answer only for the try that it gave out last. */
  job: { id: string; retryCount: number };
  engine: string;
  batch: string;
  entry: Entry;
  work: unknown;
  isCancelled: boolean;
  lostWorkers: number;
  /** How often a batch has ended this worker's pauses. */
  wakeUps: number;
}

/** A task that takes its workers down with it must not do so for ever. */
const mostLostWorkers = 3;
/** The highest number that PostgreSQL's `integer` holds. */
const noLimit = 2 ** 31 - 1;

export function refuseAfterLosses({ lostWorkers }: Claim): void {
  if (lostWorkers >= mostLostWorkers)
    throw new RollcallError("worker-lost", `${lostWorkers} workers were lost while they ran this task`);
}

export function claimJob(
  database: Database,
  engine: string,
  worker: { id: string; lostAfterMs: number },
): Promise<Claim | undefined> {
  const { boss } = database;
  return database.transaction(async (transaction) => {
    const { sql, db } = transaction;
    // Two workers that counted the running jobs at the same moment would both see room for one more.
    await sql("SELECT pg_advisory_xact_lock(hashtextextended($1, 0))", [`rollcall engine ${engine}`]);
    const limits = await sql<{ name: string; limit: number }>(
      `SELECT name, engine_limit AS "limit" FROM rollcall.batches WHERE engine_limit IS NOT NULL
      AND EXISTS (SELECT FROM rollcall.tasks WHERE batch = name AND engine = $1 AND job IS NOT NULL)`,
      [engine],
    );
    const tiers = Object.fromEntries(limits.map(({ name, limit }) => [name, limit]));
    const groupConcurrency = limits.length > 0 ? { default: noLimit, tiers } : undefined;
    for (;;) {
      const [job] = await boss.fetch(engine, { db, ...(groupConcurrency && { groupConcurrency }) });
      if (!job) return undefined;
      const [task] = await sql<Omit<Claim, "job" | "engine"> & { isOverCost: boolean }>(
        `UPDATE rollcall.tasks SET worker = $2, lost_workers = lost_workers + (worker IS NOT NULL)::integer
        FROM rollcall.batches WHERE job = $1 AND batches.name = batch
        RETURNING batch, entry, work, is_cancelled AS "isCancelled", lost_workers AS "lostWorkers",
          spent >= max_cost AS "isOverCost",
          coalesce((SELECT wake_ups FROM rollcall.workers WHERE workers.id = $2), 0) AS "wakeUps"`,
        [job.id, worker.id],
      );
      if (!task) await boss.deleteJob(engine, job.id, { db });
      else if (task.isOverCost) await withdraw(database, transaction, "job = $1", [job.id]);
      else {
        // pg-boss lets only the sender choose this, but it is the worker that knows how long it may be silent.
        await sql(`UPDATE ${jobsSchema}.job SET heartbeat_seconds = $3 WHERE name = $1 AND id = $2`, [
          engine,
          job.id,
          Math.ceil(worker.lostAfterMs / 1000),
        ]);
        return { ...task, engine, job: { id: job.id, retryCount: job.retryCount } };
      }
    }
  });
}

/** Lets another worker have the job at once, if `worker` still has it. Only a loss counts against the task. */
export function returnJob(
  database: Database,
  job: string,
  worker: string,
  { isLoss }: { isLoss: boolean },
): Promise<void> {
  return database.transaction(async ({ sql, db }) => {
    const [task] = await sql<{ engine: string }>(
      `UPDATE rollcall.tasks SET worker = NULL, lost_workers = lost_workers + $3
      WHERE job = $1 AND worker = $2 RETURNING engine`,
      [job, worker, Number(isLoss)],
    );
    if (task) await database.boss.fail(task.engine, job, undefined, { db });
  });
}
