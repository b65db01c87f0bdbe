import { basename, dirname, parse, resolve } from "node:path";
import { chooseEngine, loadSetup, type Setup } from "@rollcall/acp-host/setup";
import { checkOptions } from "@rollcall/acp-host/spec/internal";
import { isAgentUrl, withoutUndefined } from "@rollcall/helpers";
import * as z from "zod/mini";
import { invalidOption, nameIn, type TaskOptions, type TaskSpec, taskSpecSchema } from "../spec.js";
import { findGit, gitBytes } from "../workspace/git.js";
import { openBatches } from "./local-store.js";
import { atRow, groupBy, hash, planTasks, slug } from "./plan.js";
import { batchFormat, isBatchName, isFinished, withoutResult } from "./record.js";
import { isFolder, readRows } from "./rows.js";
import type { Batch, BatchEntry, BatchEvent, BatchRow, BatchStore, BatchTask, PlannedTask } from "./types.js";

/** The fields of a task are the defaults of every row. */
export interface BatchOptions extends Partial<TaskSpec>, Pick<TaskOptions, "setup" | "optionNames"> {
  /** Rows, repositories' folders, and files of rows as JSON lines or a JSON array. */
  rows: readonly (string | BatchRow)[];
  /** A batch with the same name goes on. Default: a name made from where the rows are, and from `prompt`. */
  name?: string;
  /** Each row that names no engine runs on all of these. `claude:opus` also names a model. */
  engines?: readonly NonNullable<TaskSpec["engine"]>[];
  /** How often each row runs on each engine. Default: 1. */
  repeat?: number;
  /** How many tasks run at once. Default: 4. */
  jobs?: number;
  /** Runs the tasks that have failed again, from the start. */
  retryFailed?: boolean;
  /** No task starts once the batch has cost this many US dollars, over all of its runs. */
  maxTotalCost?: number;
  /** Default: this machine's. */
  store?: BatchStore;
  /** Stops the batch, which then resolves as it stands. */
  signal?: AbortSignal;
  onEvent?(this: void, event: BatchEvent): void;
}

const optionsSchema = z.strictObject({
  ...z.partial(taskSpecSchema).shape,
  rows: z.array(z.unknown()),
  name: z.optional(z.string()),
  engines: z.optional(z.array(taskSpecSchema.shape.engine as z.ZodMiniType)),
  repeat: z.optional(z.number()),
  jobs: z.optional(z.number()),
  retryFailed: z.optional(z.boolean()),
  maxTotalCost: z.optional(z.number().check(z.gte(0))),
});

/**
 * Runs each row's task in a copy of its own, and leaves out those that are finished from an earlier run.
 * It rejects for bad input, before any task starts. A task that fails does not make it reject.
 */
export async function runBatch(options: BatchOptions): Promise<Batch> {
  checkBatchOptions(options);
  const { rows, name: given, engines, repeat = 1, jobs, retryFailed, maxTotalCost, ...rest } = options;
  const { setup = await loadSetup(), optionNames, signal, onEvent, store: givenStore, ...defaults } = rest;
  const store = givenStore ?? openBatches(setup, { optionNames });
  const name = given ?? defaultName(options);
  const planned = planTasks(await readRows(rows), {
    defaults: withoutUndefined(defaults),
    engines: engines?.length ? engines : [defaults.engine],
    repeat,
    optionNames,
    nameOf: (engine) => nameOfEngine(setup, engine),
  });

  const lock = await store.lock(name);
  try {
    const before = await store.read(name);
    const known = [...(before?.earlier ?? []), ...(before?.tasks ?? [])];
    const states = await store.look(known);
    const spent = states.reduce((sum, { cost }) => sum + (cost?.amount ?? 0), 0);
    const latest = new Map(known.map(({ fingerprint }, index) => [fingerprint, states[index]]));
    const tasks = new Map<string, BatchTask>();
    for (const task of planned) {
      // A task that an earlier run had keeps its id, and so goes on, or stays finished.
      const state = latest.get(task.fingerprint);
      const goesOn = state && !(retryFailed && hasFailed(state));
      if (goesOn) task.id = state.id;
      tasks.set(task.id, goesOn ? { ...state, row: task.row } : withoutResult(task));
    }
    const stateOf = ({ id }: PlannedTask) => tasks.get(id) as BatchTask;
    const toRun = planned.filter((task) => !isFinished(stateOf(task)));

    // A handler that throws stops the batch in order, so that no agent is left running.
    const failed = new AbortController();
    function tell(event: BatchEvent): void {
      if ("task" in event) tasks.set(event.task.id, event.task);
      try {
        if (!failed.signal.aborted) onEvent?.(event);
      } catch (error) {
        failed.abort(error);
      }
    }
    const stop = AbortSignal.any([failed.signal, ...(signal ? [signal] : [])]);
    const run = { jobs, maxTotalCost, spent, signal: stop, onEvent: tell };
    for (const task of toRun) {
      if (stop.aborted) break;
      await store.check(task, stateOf(task), run).catch((error) => Promise.reject(atRow(task.where, error)));
    }

    const startedAt = new Date().toISOString();
    const head = { name, createdAt: before?.createdAt ?? startedAt, startedAt };
    const earlier = known.filter(({ id }) => !tasks.has(id));
    const current = () => ({ ...head, tasks: [...tasks.values()] });
    tell({ type: "batch-started", batch: current(), toRun: toRun.map(({ id }) => id) });
    for (const text of await describeLostBranches(planned, stateOf))
      tell({ type: "notice", level: "warning", text });
    await store.run({ format: batchFormat, ...head, tasks: planned.map(toEntry), earlier }, toRun, run);
    failed.signal.throwIfAborted();
    return current();
  } finally {
    await lock.release();
  }
}

function checkBatchOptions(options: BatchOptions): void {
  const others = ["setup", "optionNames", "store", "signal", "onEvent"];
  const meant = { tasks: "rows", concurrency: "jobs", check: "until" };
  checkOptions(options, { schema: optionsSchema, others, meant });
  const refuse = (option: string, problem: string) => invalidOption(`${nameIn(options, option)} ${problem}.`);
  for (const option of ["repeat", "jobs"] as const) {
    const value = options[option] ?? 1;
    if (!Number.isInteger(value) || value < 1) throw refuse(option, "must be a whole number, one or more");
  }
  if (options.engine !== undefined && options.engines?.length)
    throw refuse("engine", "cannot go with `engines`");
  if (options.name !== undefined && !isBatchName(options.name))
    throw refuse(
      "name",
      "can have up to 60 letters, digits, dots, dashes and underscores, and starts with no dot or dash",
    );
}

/** A branch that the user has deleted is not made again, since it may have been merged. */
async function describeLostBranches(
  planned: readonly PlannedTask[],
  stateOf: (task: PlannedTask) => BatchTask,
): Promise<string[]> {
  const lost: string[] = [];
  const withBranch = planned.filter((task) => stateOf(task).branch !== undefined);
  for (const [cwd, tasks] of groupBy(withBranch, (task) => task.spec.cwd ?? stateOf(task).repository)) {
    const args = ["for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads"];
    let branches: Set<unknown>;
    try {
      branches = new Set((await gitBytes(findGit(cwd), args)).toString().split("\n"));
    } catch {
      // A repository that cannot be read says nothing of its branches.
      continue;
    }
    for (const { id, branch } of tasks.map(stateOf).filter((task) => !branches.has(task.branch)))
      lost.push(
        `The branch ${branch} is gone from ${cwd}, and is not made again. Its changes are stored: rollcall tasks apply ${id}`,
      );
  }
  return lost;
}

function hasFailed(task: BatchTask): boolean {
  return task.state === "unreadable" || (isFinished(task) && !task.passed);
}

function toEntry({ id, row, engine, repeat, fingerprint }: PlannedTask): BatchEntry {
  return { id, row, engine, repeat, fingerprint };
}

/** An id stays as it is, since the machine that runs the task may know an engine that this one does not. */
function nameOfEngine(setup: Setup, engine: TaskSpec["engine"]): string {
  return typeof engine === "string" && !isAgentUrl(engine) ? engine : chooseEngine(setup, { engine }).id;
}

/** A repository counts by the folder that it is in, so the batch stays the same when `repos/*` has one more. */
function defaultName({ rows, prompt, branch, cwd }: BatchOptions): string {
  const placeOf = (path: string) => (isFolder(path) ? dirname(resolve(path)) : resolve(path));
  const places = rows.map((row) => (typeof row === "string" ? placeOf(row) : row));
  const [first] = places;
  const word = branch ?? (typeof first === "string" ? parse(basename(first)).name : "");
  const start = slug(Array.from(word).slice(0, 30).join("")) || "batch";
  return `${start}-${hash([[...new Set(places.map(hash))].sort(), prompt, resolve(cwd ?? ".")]).slice(0, 6)}`;
}
