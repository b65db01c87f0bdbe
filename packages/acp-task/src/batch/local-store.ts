import { join } from "node:path";
import type { Setup } from "@rollcall/acp-host/setup";
import pMap from "p-map";
import type { TaskOptions } from "../spec.js";
import { findTask, TaskFolder } from "../store/folder.js";
import { openTasks } from "../store/tasks.js";
import { createFetcher } from "./fetch.js";
import { BatchFolder, listBatchFolders } from "./folder.js";
import { createPreflight } from "./preflight.js";
import { lookAtTask } from "./run-one.js";
import { runHere } from "./schedule.js";
import type { BatchRecord, BatchStore } from "./types.js";

/** The batches that are kept in a state folder. */
export function openBatches(
  setup: Setup,
  { optionNames }: Pick<TaskOptions, "optionNames"> = {},
): BatchStore {
  const { stateDir } = setup;
  const folderOf = (name: string) => new BatchFolder(stateDir, name);
  const tasks = openTasks(setup);

  async function list(): Promise<string[]> {
    const found: [startedAt: string, name: string][] = [];
    for (const folder of await listBatchFolders(stateDir)) {
      const record = await folder.read().catch(() => ({ startedAt: "" }));
      if (record) found.push([record.startedAt, folder.name]);
    }
    return found.sort(([a], [b]) => (a < b ? 1 : -1)).map(([, name]) => name);
  }

  /** A kill leaves copies. Those of tasks that will not be resumed go, once their changes are stored. */
  async function tidy({ tasks: current, earlier }: BatchRecord): Promise<void> {
    const dropped = new Set(earlier);
    for (const entry of [...current, ...earlier]) {
      const folder = new TaskFolder(stateDir, entry.id);
      if (!folder.has("workspace")) continue;
      const { state } = await lookAtTask(stateDir, entry);
      if (state === "interrupted" && dropped.has(entry)) await tasks.cancel(entry.id).catch(() => {});
      else if (state === "ended" && folder.read().start === undefined) await folder.discard("workspace");
    }
  }

  return {
    list,
    read: (name) => folderOf(name).read(),
    look: (entries) => pMap(entries, (entry) => lookAtTask(stateDir, entry), { concurrency: 8 }),
    result: async (id) => (await findTask(stateDir, id)).readResult(),
    diff: async (id) => (new TaskFolder(stateDir, id).has("changes") ? tasks.diff(id) : Buffer.alloc(0)),
    lock: (name) => folderOf(name).lock(),
    check: createPreflight(setup, optionNames),
    async run(record, toRun, run) {
      const folder = folderOf(record.name);
      await folder.write(record);
      await tidy(record);
      const fetch = createFetcher(join(folder.path, "repositories"), run.signal);
      await runHere(toRun, { ...run, setup, optionNames, fetch });
    },
  };
}
