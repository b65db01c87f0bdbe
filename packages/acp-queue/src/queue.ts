import { loadSetup, type Setup } from "@rollcall/acp-host/setup";
import type { BatchRun, BatchStore, TaskOptions, TaskStore } from "@rollcall/acp-task";
import { parseBatchRecord, withoutResult, withSavedChanges } from "@rollcall/acp-task/internal";
import { RollcallError, refuseUnknownOptions } from "@rollcall/helpers";
import { Database } from "./database.js";
import { noSuchTask, type Row, readStoredResult, rowColumns, toBatchTask, withChangesFile } from "./rows.js";
import { Preparer } from "./submit/prepare.js";
import { submit } from "./submit/submit.js";
import { Watch } from "./submit/watch.js";
import { openQueuedTasks } from "./tasks.js";

export interface QueueOptions extends Pick<TaskOptions, "optionNames"> {
  /** Its state folder gets the branches of rows that have a URL. Default: that of the user's config. */
  setup?: Setup;
  /** How long a batch waits for an engine that none of the workers has. With no worker at all, it waits on. Default: a minute. */
  engineWaitMs?: number;
}

/** The batches and tasks in a PostgreSQL database. Workers run them. */
export interface Queue {
  /** For `runBatch` and `readBatch`. A batch's `jobs` is how many tasks of one engine may run on all workers together. */
  batches: BatchStore;
  /** As `openTasks` gives, but a wait has no events, and a task cannot be resumed. */
  tasks: TaskStore;
  close(): Promise<void>;
}

/** Connects, and creates or upgrades the tables. */
export async function openQueue(url: string, options: QueueOptions = {}): Promise<Queue> {
  refuseUnknownOptions(options, { setup: true, engineWaitMs: true, optionNames: true }, "openQueue");
  const { setup = await loadSetup(), engineWaitMs = 60_000, optionNames } = options;
  const database = await Database.open(url);
  const { sql } = database;
  const preparers = new WeakMap<BatchRun, Preparer>();
  function preparerOf(run: BatchRun): Preparer {
    const preparer = preparers.get(run) ?? new Preparer(database, { setup, optionNames, signal: run.signal });
    preparers.set(run, preparer);
    return preparer;
  }

  const batches: BatchStore = {
    async list() {
      const rows = await sql<{ name: string }>("SELECT name FROM rollcall.batches ORDER BY started_at DESC");
      return rows.map(({ name }) => name);
    },
    async read(name) {
      const [row] = await sql<{ record: unknown }>("SELECT record FROM rollcall.batches WHERE name = $1", [
        name,
      ]);
      return row && parseBatchRecord(row.record, `The batch ${name}`);
    },
    async look(entries) {
      const ids = entries.map(({ id }) => id);
      const rows = await sql<Row>(`SELECT ${rowColumns} FROM rollcall.tasks WHERE id = ANY($1)`, [ids]);
      const known = new Map(rows.map((row) => [row.entry.id, toBatchTask(row)]));
      return entries.map((entry) => ({ ...(known.get(entry.id) ?? withoutResult(entry)), row: entry.row }));
    },
    result: async (id) => (await readStoredResult(database, id)) ?? Promise.reject(noSuchTask(id)),
    async diff(id) {
      const patch = withChangesFile(database, id, (file) =>
        withSavedChanges(file, (saved) => saved.readPatch()),
      );
      return (await patch) ?? Buffer.alloc(0);
    },
    async lock(name) {
      const lock = await database.tryLock(`batch ${name}`);
      if (lock) return lock;
      const hint = "Wait for it to end. If this is another batch, give it a name of its own.";
      throw new RollcallError("batch-busy", `The batch ${name} is already running`, { kind: "usage", hint });
    },
    check: (task, state, run) => preparerOf(run).check(task, state),
    async run(record, tasks, run) {
      const preparer = preparerOf(run);
      database.onNotice = (notice) => run.onEvent({ type: "notice", ...notice });
      try {
        await submit(database, preparer, record, tasks, run);
        await new Watch(database, tasks, {
          ...run,
          name: record.name,
          preparer,
          engineWaitMs,
          optionNames,
        }).toEnd();
      } finally {
        database.onNotice = undefined;
      }
    },
  };
  return { batches, tasks: openQueuedTasks(database), close: () => database.close() };
}
