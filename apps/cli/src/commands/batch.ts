import { type BatchOptions, runBatch } from "@rollcall/acp-task";
import { omit, pick } from "@rollcall/helpers";
import { createProgress, summaryLines } from "../batch/progress.js";
import { toSpec } from "../launch/flags.js";
import { readSetup } from "../launch/setup.js";
import { stderr, stdout } from "../output/channel.js";
import { jsonLine } from "../output/json.js";
import { joinLines } from "../output/layout.js";
import { exitCodeFor, exitCodes } from "../program/exit-codes.js";
import { watchInterrupts } from "../program/interrupts.js";
import type { Invocation } from "../program/types.js";
import type { QueueFlags } from "../queue/flags.js";
import { withQueue } from "../queue/open.js";
import type { RunFlags } from "../run/show.js";
import { toWork } from "../task/run.js";

const sameInOptions = ["prompt", "repeat", "name", "jobs", "retryFailed", "maxTotalCost"] as const;

interface BatchFlags extends RunFlags, QueueFlags, Pick<BatchOptions, (typeof sameInOptions)[number]> {
  engine?: string[];
  json?: boolean;
}

const batchFlagNames = {
  prompt: "--prompt",
  repeat: "--repeat",
  name: "--name",
  jobs: "--jobs",
  maxTotalCost: "--max-total-cost",
  worktree: "A batch",
  endpoint: "--endpoint",
  env: "--env",
  mcpConfig: "--mcp-config",
};

export async function batch({ operands, flags }: Invocation<BatchFlags>): Promise<number> {
  const setup = await readSetup(flags);
  const work = await toWork(flags);
  const interrupts = watchInterrupts();
  // What a second Ctrl-C cuts short is resumed by the next run.
  interrupts.kill.addEventListener("abort", () => process.exit(exitCodeFor(interrupts.cancel.reason)));
  // Past a limit on file size, the write's own error says more than death by this signal.
  process.on("SIGXFSZ", () => {});
  const progress = createProgress(flags.json ? stderr : stdout, stderr);
  const optionNames = { ...work.optionNames, ...batchFlagNames };
  try {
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
    (flags.json ? stderr : stdout).write(joinLines(summaryLines(ended, flags.queue ? " --queue URL" : "")));
    interrupts.cancel.throwIfAborted();
    return ended.tasks.every(({ passed }) => passed) ? exitCodes.ok : exitCodes.checkFailed;
  } finally {
    interrupts.release();
  }
}
