import type { WorkerEvent } from "@rollcall/acp-queue";
import { withoutUndefined } from "@rollcall/helpers";
import { type SessionFlags, toSpec } from "../launch/flags.js";
import { readSetup } from "../launch/setup.js";
import { stderr, stdout } from "../output/channel.js";
import { clip } from "../output/layout.js";
import { plainLine } from "../output/plain.js";
import { exitCodes, usageError, warn } from "../program/errors.js";
import type { Invocation } from "../program/flags.js";
import { watchInterrupts } from "../program/interrupts.js";
import { endedLine } from "../render/summary.js";
import { flagNames, type LimitFlags, toLimits } from "../task/flags.js";
import { type QueueFlags, queueUrl } from "../task/queue.js";

interface WorkerFlags extends SessionFlags, LimitFlags, QueueFlags {
  engine?: string[];
  jobs?: number;
  lostAfter?: number;
  allowRepo?: string[];
}

export async function worker({ flags }: Invocation<WorkerFlags>): Promise<number> {
  const url = queueUrl(flags);
  if (url === undefined)
    throw usageError("A worker needs a queue", "Give --queue URL, or set ROLLCALL_QUEUE.");
  if (flags.jobs === 0) throw usageError("--jobs must be one or more");
  if (flags.lostAfter !== undefined && flags.lostAfter < 1)
    throw usageError("--lost-after must be a second or more");
  const setup = await readSetup(flags);
  const { runWorker } = await import("@rollcall/acp-queue");
  const interrupts = watchInterrupts();
  let running = 0;
  interrupts.cancel.addEventListener("abort", () => {
    if (running > 0) stderr.write("It ends when its tasks have. Interrupt it again to give them back.\n");
  });

  function onEvent(event: WorkerEvent): void {
    if (event.type === "notice") warn(event.text);
    else if (event.type === "worker-started") {
      const { name, queue, engines } = event;
      stdout.write(`${plainLine(`The worker ${name} is ready for ${engines.join(", ")}, on ${queue}.`)}\n`);
    } else {
      const { type, batch, task } = event;
      const [id = "", ...names] = [task.id, batch, task.row, task.engine].map((text) =>
        clip(plainLine(String(text)), 60),
      );
      const name = names.join(" · ");
      running += type === "task-started" ? 1 : -1;
      if (type === "task-ended") stdout.write(`${endedLine({ ...task, id }, name, stdout)}\n`);
      else
        stdout.write(
          `  ${stdout.style.dim(id)} ${name} · ${type === "task-started" ? "started" : "dropped"}\n`,
        );
    }
  }

  await runWorker(url, {
    ...withoutUndefined({ ...toSpec(flags), ...toLimits(flags) }),
    engines: flags.engine,
    jobs: flags.jobs,
    lostAfterMs: flags.lostAfter && flags.lostAfter * 1000,
    allowRepos: flags.allowRepo,
    timeoutMs: flags.timeout && flags.timeout * 1000,
    setup,
    optionNames: flagNames,
    drain: interrupts.cancel,
    signal: interrupts.kill,
    onEvent,
  }).finally(() => interrupts.release());
  return exitCodes.ok;
}
