import { type Cost, sumCosts } from "@rollcall/acp-client";
import {
  type Batch,
  type BatchEvent,
  type BatchOptions,
  type BatchTask,
  openBatches,
  type ReportOptions,
  renderReport,
  runBatch,
} from "@rollcall/acp-task";
import { omit, pick } from "@rollcall/helpers";
import { toSpec } from "../launch/flags.js";
import { readSetup } from "../launch/setup.js";
import { type Channel, jsonLine, masker, stderr, stdout } from "../output/channel.js";
import { clip, plural } from "../output/layout.js";
import { createLive } from "../output/live.js";
import { plainLine } from "../output/plain.js";
import { exitCodeFor, exitCodes, usageError, warn } from "../program/errors.js";
import type { Invocation } from "../program/flags.js";
import { interruptible } from "../program/interrupts.js";
import { activityOf, describeCost, endedLine } from "../render/summary.js";
import type { RunFlags } from "../run/show.js";
import { flagNamesOf } from "../task/flags.js";
import { type QueueFlags, withQueue } from "../task/queue.js";
import { toWork } from "../task/run.js";

const sameInOptions = ["prompt", "repeat", "name", "jobs", "retryFailed", "maxTotalCost"] as const;

interface BatchFlags extends RunFlags, QueueFlags, Pick<BatchOptions, (typeof sameInOptions)[number]> {
  engine?: string[];
}

const batchFlagNames = {
  ...flagNamesOf([...sameInOptions, "endpoint", "env", "mcpConfig"]),
  worktree: "A batch",
};

export async function batch({ operands, flags }: Invocation<BatchFlags>): Promise<number> {
  const setup = await readSetup(flags);
  const work = await toWork(flags);
  const progress = createProgress(flags.json ? stderr : stdout, stderr);
  const optionNames = { ...work.optionNames, ...batchFlagNames };
  return interruptible(async (interrupts) => {
    // What a second Ctrl-C cuts short is resumed by the next run.
    interrupts.kill.addEventListener("abort", () => process.exit(exitCodeFor(interrupts.cancel.reason)));
    const ended = await withQueue(flags, { setup, optionNames }, (queue) =>
      runBatch({
        ...toSpec(flags),
        ...(omit(work, ["ownFiles"]) as Partial<BatchOptions>),
        ...(pick(flags, sameInOptions) as Partial<BatchOptions>),
        rows: operands.map((operand) => (operand === "-" ? "/dev/stdin" : operand)),
        engines: flags.engine,
        setup,
        store: queue?.batches,
        optionNames,
        signal: interrupts.cancel,
        onEvent: progress.onEvent,
      }),
    ).finally(progress.stop);
    if (flags.json) stdout.write(jsonLine(ended, 2));
    (flags.json ? stderr : stdout).writeLines(summaryLines(ended, flags.queue ? " --queue URL" : ""));
    return ended.tasks.every(({ passed }) => passed) ? exitCodes.ok : exitCodes.checkFailed;
  });
}

// Draws a batch: a line for each task that ends, and at a terminal the counts and the running tasks below them.

const shownRunning = 10;
const mostWarnings = 100;

/** `log` gets the line of each ended task, and `screen` the rest. */
function createProgress(log: Channel, screen: Channel) {
  const running = new Map<string, { task: BatchTask; activity: string }>();
  const counted = new Map<string, BatchTask>();
  const warned = new Set<string>();
  const counts = { total: 0, done: 0, failed: 0, left: 0, endedNow: 0 };
  let [spent, repeats, startedAt] = [0, false, 0];
  let sample: Cost | undefined;

  function count(task: BatchTask): void {
    spent += (task.cost?.amount ?? 0) - (counted.get(task.id)?.cost?.amount ?? 0);
    sample = task.cost ? sumCosts([sample ?? task.cost, task.cost]) : sample;
    counted.set(task.id, task);
  }
  function countEnd({ state, passed }: BatchTask): void {
    if (state !== "ended") return;
    counts.done++;
    if (!passed) counts.failed++;
  }
  const nameOf = ({ row, engine, repeat }: BatchTask) =>
    `${clip(plainLine(row), 60)} · ${clip(plainLine(engine), 40)}${repeats ? ` · run ${repeat}` : ""}`;

  const live = createLive(screen, (spinner) => {
    const { total, done, failed, left, endedNow } = counts;
    const { cyan, dim, red } = screen.style;
    const msLeft = ((performance.now() - startedAt) / endedNow) * left;
    const facts = [
      `${done} of ${total} done`,
      `${running.size} running`,
      failed > 0 ? red(`${failed} failed`) : "0 failed",
      sample && describeCost({ ...sample, amount: spent }),
      endedNow > 0 && left > 0 && `about ${roughly(msLeft)} left`,
    ];
    const lines = [...running.values()]
      .slice(0, shownRunning)
      .map(
        ({ task, activity }) =>
          `${cyan(spinner)} ${dim(clip(`${nameOf(task)} · ${activity}`, screen.columns - 3))}`,
      );
    return [facts.filter(Boolean).join(" · "), ...lines];
  });

  function onEvent(event: BatchEvent): void {
    if (event.type === "task-event") {
      const shown = running.get(event.id);
      if (shown) shown.activity = activityOf(event.event) ?? shown.activity;
      const inner = event.event;
      // Most warnings are the same for every task of an engine.
      if (inner.type !== "notice" || inner.level === "info") return;
      if (warned.has(inner.text) || warned.size >= mostWarnings) return;
      warned.add(inner.text);
      live.erase();
      warn(`${shown ? nameOf(shown.task) : event.id}: ${inner.text}`);
    } else if (event.type === "batch-started") {
      const { name, tasks } = event.batch;
      const toRun = new Set(event.toRun);
      for (const task of tasks) count(task);
      for (const task of tasks.filter(({ id }) => !toRun.has(id))) countEnd(task);
      Object.assign(counts, { total: tasks.length, left: toRun.size });
      [repeats, startedAt] = [tasks.some(({ repeat }) => repeat > 1), performance.now()];
      const before = counts.done > 0 ? `, ${counts.done} of them finished before` : "";
      screen.write(`The batch ${name} has ${plural(tasks.length, "task")}${before}.\n`);
      live.start();
    } else if (event.type === "task-started") {
      running.set(event.task.id, { task: event.task, activity: "Starting" });
    } else if (event.type === "task-ended") {
      const { task } = event;
      running.delete(task.id);
      count(task);
      countEnd(task);
      counts.left--;
      counts.endedNow++;
      live.erase();
      log.write(`${endedLine(task, nameOf(task), log)}\n`);
    } else if (event.type === "notice") {
      live.erase();
      warn(event.text);
    }
  }
  return { onEvent, stop: () => live.stop() };
}

function roughly(ms: number): string {
  if (ms < 60_000) return `${Math.ceil(ms / 1000)} s`;
  return ms < 5_400_000 ? `${Math.round(ms / 60_000)} min` : `${(ms / 3_600_000).toFixed(1)} h`;
}

/** How the batch stands, and what to do next. */
function summaryLines({ name, tasks }: Batch, reportFlags: string): string[] {
  const passed = tasks.filter((task) => task.passed).length;
  const open = tasks.filter(({ state }) => state !== "ended").length;
  const failed = tasks.length - passed - open;
  const cost = sumCosts(tasks.filter(({ attempts }) => attempts > 0).map((task) => task.cost));
  const facts = [
    `${passed} of ${tasks.length} passed`,
    failed > 0 && `${failed} failed`,
    open > 0 && `${open} not finished`,
    cost && describeCost(cost),
  ];
  return [
    facts.filter(Boolean).join(" · "),
    ...(open > 0 ? ["To go on, run the same command again."] : []),
    ...(failed > 0 ? ["To try the failed tasks again, add --retry-failed."] : []),
    `For the results: rollcall report ${name}${reportFlags}`,
  ];
}

type ReportFlags = Pick<ReportOptions, "format"> & QueueFlags;

export async function report({ operands: [given], flags }: Invocation<ReportFlags>): Promise<number> {
  const { json, format = json ? "json" : "table" } = flags;
  if (json && format !== "json") throw usageError(`Give either --json or --format ${format}`);
  const setup = await readSetup(flags);
  await withQueue(flags, { setup }, async (queue) => {
    const store = queue?.batches ?? openBatches(setup);
    const name = given ?? (await store.list())[0];
    if (name === undefined) throw usageError("There is no batch yet", "rollcall batch begins one.");
    stdout.write(await renderReport(store, name, { format, columns: stdout.columns, masker }));
  });
  return exitCodes.ok;
}
