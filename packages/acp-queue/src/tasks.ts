// The queue's tasks, one by one, behind the interface that the tasks of one machine have.
import { setTimeout as sleep } from "node:timers/promises";
import { TurnError } from "@rollcall/acp-client";
import { fromWire } from "@rollcall/acp-host/link/internal";
import {
  type Pruned,
  type PruneOptions,
  type StoredTask,
  type TaskStore,
  type TaskSummary,
} from "@rollcall/acp-task";
import { applyTask, emptyResult, withSavedChanges } from "@rollcall/acp-task/internal";
import { abortError, RollcallError, withoutUndefined } from "@rollcall/helpers";
import type { Database } from "./database.js";
import {
  endJob,
  noSuchTask,
  type Row,
  readStoredResult,
  rowColumns,
  toBatchTask,
  withChangesFile,
} from "./rows.js";
import type { Work } from "./work.js";

interface TaskRow extends Row {
  engine: string;
  job: string | null;
  work: Work;
  createdAt: Date;
  endedAt: Date | null;
}

const select = `SELECT ${rowColumns}, engine, job, work, created_at AS "createdAt", ended_at AS "endedAt"
  FROM rollcall.tasks`;
const pollMs = 250;
const titleLength = 80;

function summarize(row: TaskRow): TaskSummary {
  const { id, outcome, attempts, durationMs, usage, cost, changes, repository } = toBatchTask(row);
  return withoutUndefined({
    id,
    state: row.summary ? "ended" : row.isRunning ? "running" : row.isOpen ? "queued" : "interrupted",
    outcome,
    engine: row.engine,
    title: row.work.spec.prompt.trim().slice(0, titleLength).replace(/\s+/g, " "),
    cwd: repository,
    createdAt: row.createdAt.toISOString(),
    endedAt: row.endedAt?.toISOString(),
    attempts,
    durationMs,
    usage,
    cost,
    changes,
  });
}

export function openQueuedTasks(database: Database): TaskStore {
  const { sql } = database;

  async function find(id: string): Promise<TaskRow> {
    const [first, second] = /^[\da-f]+$/.test(id)
      ? await sql<TaskRow>(
          `${select} WHERE id BETWEEN rpad($1, 12, '0') AND rpad($1, 12, 'f') AND id ^@ $1 LIMIT 2`,
          [id],
        )
      : [];
    if (!first) throw noSuchTask(id);
    if (!second) return first;
    const message = `${id} could be the task ${first.entry.id} or ${second.entry.id}`;
    throw new RollcallError("task-ambiguous", message, { hint: "Give more of the id." });
  }

  async function describe(row: TaskRow): Promise<StoredTask> {
    const { id } = row.entry;
    const spec = { ...row.work.spec, engine: row.engine, ref: row.work.source?.commit, worktree: true };
    const result = row.summary ? await readStoredResult(database, id) : undefined;
    return { ...summarize(row), spec, pending: [], result };
  }

  async function waitForAny(ids: readonly string[], { signal }: { signal?: AbortSignal } = {}) {
    if (ids.length === 0) throw new RollcallError("invalid-option", "There is no task to wait for.");
    for (;;) {
      const rows = await database.patiently(() => Promise.all(ids.map(find)), signal);
      const ended = rows.find(({ isOpen }) => !isOpen);
      if (ended) return describe(ended);
      if (signal?.aborted) throw abortError(signal, "The wait");
      await sleep(pollMs);
    }
  }

  async function useChanges<Result>(id: string, use: (file: string, row: TaskRow) => Promise<Result>) {
    const row = await find(id);
    const used = await withChangesFile(database, row.entry.id, async (file) => ({
      value: await use(file, row),
    }));
    if (used) return used.value;
    throw new RollcallError("unsupported", `The task ${row.entry.id} has no changes stored`);
  }

  async function cancel(id: string): Promise<StoredTask> {
    let row = await find(id);
    for (; row.job !== null; row = await find(id)) {
      await sql("UPDATE rollcall.tasks SET is_cancelled = true WHERE job = $1", [row.job]);
      // A worker that has it stores what it has done so far.
      await (row.isRunning ? sleep(pollMs) : endJob(database, row.job, { result: emptyResult() }));
    }
    return describe(row);
  }

  async function prune({ olderThanMs, dryRun }: PruneOptions): Promise<Pruned> {
    if (!(olderThanMs >= 0))
      throw new RollcallError("invalid-option", "`olderThanMs` must be a number, zero or more.");
    const limit = "now() - $1 * interval '1 millisecond'";
    return database.transaction(async (transaction) => {
      const names = async (text: string, values: unknown[]) =>
        (await transaction.sql<{ name: string }>(text, values)).map(({ name }) => name);
      // A batch goes whole, and not while its command runs.
      const batches = await names(
        `SELECT name FROM rollcall.batches WHERE started_at <= ${limit} AND NOT EXISTS (
          SELECT FROM rollcall.tasks WHERE batch = name
          AND (job IS NOT NULL OR ended_at > ${limit} OR (wants_branch AND is_finished))
        ) AND pg_try_advisory_xact_lock(hashtextextended('rollcall batch ' || name, 0))`,
        [olderThanMs],
      );
      const tasks = await names("SELECT id AS name FROM rollcall.tasks WHERE batch = ANY($1)", [batches]);
      if (!dryRun) {
        await names("DELETE FROM rollcall.batches WHERE name = ANY($1)", [batches]);
        // A batch that is being sent has its packs before its tasks.
        await transaction.sql(`DELETE FROM rollcall.packs WHERE used_at < now() - interval '1 hour'
          AND NOT EXISTS (SELECT FROM rollcall.tasks WHERE pack = commit AND job IS NOT NULL)`);
        await transaction.sql("DELETE FROM rollcall.workers WHERE alive_until < now() - interval '1 day'");
      }
      return { tasks, batches, leftovers: [], interrupted: [] };
    });
  }

  return {
    async list({ since = new Date(0) } = {}) {
      return (await sql<TaskRow>(`${select} WHERE created_at >= $1 ORDER BY created_at DESC`, [since])).map(
        summarize,
      );
    },
    get: async (id) => describe(await find(id)),
    async wait(id, { signal } = {}) {
      const { result } = await waitForAny([id], { signal });
      if (!result) throw cannotGoOn("task-interrupted", `The task ${id} was taken out of the queue`);
      if (result.error) throw new TurnError(fromWire(result.error), result);
      return result;
    },
    waitForAny,
    diff: (id) => useChanges(id, (file) => withSavedChanges(file, (saved) => saved.readPatch())),
    apply: (id, { cwd } = {}) =>
      useChanges(id, (file, { entry }) => applyTask(file, { id, cwd: cwd ?? entry.repository })),
    // It can meet a worker's claim in a deadlock, which passes.
    cancel: (id) => database.patiently(() => cancel(id), AbortSignal.timeout(3000)),
    resume: () => Promise.reject(cannotGoOn("unsupported", "A task in a queue cannot be resumed")),
    prune,
  };
}

function cannotGoOn(code: string, message: string): RollcallError {
  return new RollcallError(code, message, { hint: "Run its batch again." });
}
