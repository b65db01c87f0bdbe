import { realpath } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import type { AgentEvent, TurnResult } from "@rollcall/acp-client";
import {
  type CheckResult,
  readOutputSchema,
  runTask,
  type TaskEvent,
  type TaskOptions,
} from "@rollcall/acp-task";
import { omit } from "@rollcall/helpers";
import type { RunRequest } from "../commands/run.js";
import { usageError } from "../program/errors.js";
import type { Interrupts } from "../program/interrupts.js";
import type { Format, Renderer } from "../render/renderer.js";
import { flagNames, toLimits } from "./flags.js";

/** `run` with a task's flags. */
export async function showTask(
  request: RunRequest,
  renderer: Renderer,
  { cancel, kill }: Interrupts,
): Promise<TurnResult> {
  cancel.addEventListener("abort", () => renderer.waiting("Cancelling; Ctrl-C again ends the agent"));
  const onEvent = drawTaskEvents(renderer, request.flags.format);
  return runTask({ ...(await toTask(request)), signal: cancel, launch: { signal: kill }, onEvent });
}

async function toTask({
  flags,
  options,
  setup,
  session,
  prompt,
  attachments,
}: RunRequest): Promise<TaskOptions> {
  const { schema, until, attempts, patch, checkTimeout } = flags;
  if (attempts !== undefined && schema === undefined && until === undefined)
    throw usageError("--attempts needs --until or --schema, without which there is nothing to try again for");
  if (checkTimeout !== undefined && until === undefined) throw usageError("--check-timeout needs --until");
  if (patch === "-")
    throw usageError("--patch needs a file, since stdout has the answer", "For a file named -, write ./-");
  return {
    ...options,
    ...toLimits(flags),
    setup,
    session,
    prompt,
    attachments,
    output: schema === undefined ? undefined : await readOutputSchema(schema),
    until,
    checkFirst: flags.checkFirst,
    attempts,
    patchFile: patch,
    ownFiles: await ourOwnFiles(flags.record),
    optionNames: { ...flagNames, output: `--schema ${schema}` },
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
      case "task-ended":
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
