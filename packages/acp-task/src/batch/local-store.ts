// The batches of this machine. A batch's folder has its list of tasks, and each task is kept like any other.
import { writeFileSync } from "node:fs";
import { mkdir, readdir, readFile, rmdir } from "node:fs/promises";
import { join } from "node:path";
import { RollcallError } from "@rollcall/acp-client";
import type { Setup } from "@rollcall/acp-host/setup";
import { lockLog } from "@rollcall/acp-runtime/internal";
import { messageOf, parseJson, textAt } from "@rollcall/helpers";
import pMap from "p-map";
import type { TaskOptions } from "../spec.js";
import { findTask, TaskFolder } from "../store/folder.js";
import { readResult } from "../store/follow.js";
import { openTasks } from "../store/tasks.js";
import { writeWhole } from "../workspace/output-file.js";
import { realPath } from "../workspace/paths.js";
import { createFetcher } from "./fetch.js";
import { createPreflight } from "./preflight.js";
import { isBatchName, parseBatchRecord } from "./record.js";
import { changesFileOf, lookAtTask } from "./run-one.js";
import { runHere } from "./schedule.js";
import type { BatchRecord, BatchStore } from "./types.js";

export const batchFolder = (stateDir: string, name: string): string =>
  join(realPath(join(stateDir, "batches")), name);

/** The batches that are kept in a state folder. */
export function openBatches(
  setup: Setup,
  { optionNames }: Pick<TaskOptions, "optionNames"> = {},
): BatchStore {
  const { stateDir } = setup;
  const fileOf = (name: string) => join(batchFolder(stateDir, name), "batch.json");
  const tasks = openTasks(setup);

  async function read(name: string): Promise<BatchRecord | undefined> {
    if (!isBatchName(name)) return undefined;
    const text = await readFile(fileOf(name), "utf8").catch((cause: NodeJS.ErrnoException) => {
      if (cause.code === "ENOENT") return undefined;
      throw new RollcallError("storage-failed", `Cannot read the batch ${name}: ${cause.message}`, { cause });
    });
    return text === undefined ? undefined : parseBatchRecord(parseJson(text), fileOf(name));
  }

  async function list(): Promise<string[]> {
    const found: [startedAt: string, name: string][] = [];
    for (const name of await readdir(join(stateDir, "batches")).catch(() => [])) {
      const record = await read(name).catch(() => ({ startedAt: "" }));
      if (record) found.push([record.startedAt, name]);
    }
    return found.sort(([a], [b]) => (a < b ? 1 : -1)).map(([, name]) => name);
  }

  async function lock(name: string) {
    const folder = batchFolder(stateDir, name);
    try {
      await mkdir(folder, { recursive: true, mode: 0o700 });
      const held = await lockLog({ name, path: fileOf(name) });
      // The folder is empty if the batch was refused.
      return { release: () => held.release().then(() => rmdir(folder).catch(() => {})) };
    } catch (cause) {
      if (textAt(cause, "code") !== "conversation-busy")
        throw new RollcallError(
          "storage-failed",
          `The batch cannot be stored in ${stateDir}: ${messageOf(cause)}`,
          { cause },
        );
      const hint = "Wait for it to end. If this is another batch, give it a name of its own.";
      throw new RollcallError("batch-busy", `The batch ${name} is already running`, { kind: "usage", hint });
    }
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
    read,
    look: (entries) => pMap(entries, (entry) => lookAtTask(stateDir, entry), { concurrency: 8 }),
    result: async (id) => readResult(await findTask(stateDir, id)),
    diff: async (id) => (changesFileOf(stateDir, id) ? tasks.diff(id) : Buffer.alloc(0)),
    lock,
    check: createPreflight(setup, optionNames),
    async run(record, toRun, run) {
      const file = { path: fileOf(record.name), isStream: false };
      await writeWhole(file, async (fd) => writeFileSync(fd, JSON.stringify(record)));
      await tidy(record);
      const fetch = createFetcher(join(batchFolder(stateDir, record.name), "repositories"), run.signal);
      await runHere(toRun, { ...run, setup, optionNames, fetch });
    },
  };
}
