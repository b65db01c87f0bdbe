import { realpath } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import type { AgentEvent, TurnResult } from "@rollcall/acp-client";
import {
  type CheckResult,
  type RunningTask,
  readOutputSchema,
  startTask,
  type TaskEvent,
  type TaskOptions,
} from "@rollcall/acp-task";
import { formatDuration, omit, pick } from "@rollcall/helpers";
import { holdingRequests } from "../launch/flags.js";
import { usageError, warnOfNotice } from "../program/errors.js";
import { type Interrupts, interruptible } from "../program/interrupts.js";
import type { Format, Renderer } from "../render/renderer.js";
import { type RunFlags, type RunRequest, reportDetached } from "../run/show.js";
import { flagNames, sameInTask, toLimits } from "./flags.js";

type Start = (options: Omit<TaskOptions, "prompt">) => Promise<RunningTask>;

/** `run` with a task's flags. */
export async function showTask(
  request: RunRequest,
  renderer: Renderer,
  interrupts: Interrupts,
): Promise<TurnResult> {
  const task = await toTask(request);
  return followTask(request.flags, renderer, interrupts, (more) => startTask({ ...task, ...more }));
}

export async function followTask(
  flags: RunFlags,
  renderer: Renderer,
  { cancel, kill }: Interrupts,
  start: Start,
): Promise<TurnResult> {
  cancel.addEventListener("abort", () => renderer.waiting("Cancelling; Ctrl-C again ends the agent"));
  return (
    await start({ signal: cancel, launch: { signal: kill }, onEvent: drawTaskEvents(renderer, flags.format) })
  ).result;
}

export async function detachTask(flags: RunFlags, start: Start): Promise<number> {
  const onEvent = (event: TaskEvent) => event.type === "notice" && warnOfNotice(event);
  const { id } = await interruptible(({ cancel }) =>
    start({ ...holdingRequests(flags), detach: true, signal: cancel, onEvent }),
  );
  return reportDetached(
    flags.format,
    id,
    { type: "task-started", id },
    `For its result: rollcall tasks wait ${id}`,
  );
}

export async function toTask(request: RunRequest): Promise<TaskOptions> {
  const { flags, options, setup, session, stored, prompt, attachments } = request;
  const { schema, until, attempts, checkTimeout } = flags;
  if (attempts !== undefined && schema === undefined && until === undefined)
    throw usageError("--attempts needs --until or --schema, without which there is nothing to try again for");
  if (checkTimeout !== undefined && until === undefined) throw usageError("--check-timeout needs --until");
  const cwd = options.cwd ?? (stored?.host === undefined ? stored?.cwd : undefined);
  return {
    ...options,
    ...(await toWork(flags)),
    cwd,
    setup,
    session: flags.session ?? session,
    prompt,
    attachments,
    keep: true,
  };
}

/** What the task's own flags ask for. */
export async function toWork(flags: RunFlags): Promise<Partial<TaskOptions>> {
  const { schema, patch, timeout } = flags;
  if (patch === "-")
    throw usageError("--patch needs a file, since stdout has the answer", "For a file named -, write ./-");
  return {
    ...(pick(flags, sameInTask) as Partial<TaskOptions>),
    ...toLimits(flags),
    setupCommand: flags.setup,
    timeoutMs: timeout && timeout * 1000,
    output: schema === undefined ? undefined : await readOutputSchema(schema),
    patchFile: patch,
    ownFiles: await ourOwnFiles(flags.record),
    optionNames: { ...flagNames, output: `--schema ${schema ?? ""}`.trim() },
  };
}

/** JSON has a task's events as they are. For people, each is a line. */
export function drawTaskEvents(
  renderer: Renderer,
  format: Format | undefined,
): (event: TaskEvent) => unknown {
  const tell = (text: string) => renderer.event({ type: "notice", level: "info", text });
  return (event) => {
    if (event.type === "attempt-started" && event.attempt > 1) {
      if (format !== "json") void tell(`${event.reason} Attempt ${event.attempt} of ${event.attempts}.`);
      renderer.end();
    }
    // The last line has the result.
    if (format === "json") return renderer.event(omit(event, ["result"]) as AgentEvent);
    switch (event.type) {
      case "attempt-started":
        return renderer.waiting("Working");
      case "check-started":
        return tell(`Running the check: ${event.command}`);
      case "check-ended":
        return event.check.passed && tell(`The check passed.${describePass(event.check)}`);
      case "retry-planned": {
        const text = `${event.error.message}\nGoing on in ${formatDuration(event.waitMs)}: retry ${event.retry} of ${event.retries}.`;
        return renderer.event({ type: "notice", level: "warning", text });
      }
      case "task-ended": {
        const { id, attempts = 0, error } = event.result ?? {};
        const isDone = event.outcome === "completed" || error?.code === "branch-failed";
        const canGoOn = id !== undefined && attempts > 0 && !isDone;
        return canGoOn && tell(`To go on: rollcall tasks resume ${id}`);
      }
      case "request":
      case "answer":
        return undefined;
      default:
        return renderer.event(event);
    }
  };
}

function describePass({ guarded, altered }: CheckResult): string {
  if (!guarded) return " Outside a git work tree, changes to its own files are not seen.";
  return altered ? ` These files of it follow a change of behaviour: ${altered.join(", ")}` : "";
}

/** The transcript, and any file that our output is redirected to. They grow during the run, but are not its work. */
async function ourOwnFiles(record: string | undefined): Promise<string[]> {
  const found = await Promise.allSettled([
    realpath("/dev/fd/1"),
    realpath("/dev/fd/2"),
    ...(record ? [realpath(dirname(record)).then((folder) => join(folder, basename(record)))] : []),
  ]);
  return found.flatMap((path) => (path.status === "fulfilled" ? path.value : []));
}
