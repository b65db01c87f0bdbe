import { isatty } from "node:tty";
import { RollcallError } from "@rollcall/acp-client";
import type { Setup } from "@rollcall/acp-host/setup";
import { openTasks, type StoredTask, type TaskOptions, type TaskStore } from "@rollcall/acp-task";
import { withoutUndefined } from "@rollcall/helpers";
import { requestLines } from "../conversations/watch.js";
import { toSpec } from "../launch/flags.js";
import { chooseTarget, readSetup } from "../launch/setup.js";
import { joinLines, jsonLine, stderr, stdout } from "../output/channel.js";
import { plural } from "../output/layout.js";
import { plainLine } from "../output/plain.js";
import { exitCodeFor, exitCodeForResult, exitCodes, usageError, warn } from "../program/errors.js";
import type { Invocation, SetupFlags } from "../program/flags.js";
import { interruptible } from "../program/interrupts.js";
import { atTerminal } from "../prompts/at-terminal.js";
import { describeCount } from "../render/summary.js";
import { patchLines } from "../render/tool.js";
import { type RunFlags, type ShowFlags, showTurn } from "../run/show.js";
import { taskLines, taskMarkdown, taskRows, totalLine } from "../task/describe.js";
import { type QueueFlags, queueUrl, withQueue } from "../task/queue.js";
import { detachTask, drawTaskEvents, followTask, toWork } from "../task/run.js";

type WaitFlags = ShowFlags & QueueFlags & { any?: boolean };

async function withTasks<Result>(
  flags: SetupFlags & QueueFlags,
  use: (tasks: TaskStore) => Promise<Result>,
): Promise<Result> {
  const setup = await readSetup(flags);
  return withQueue(flags, { setup }, (queue) =>
    queue
      ? use(queue.tasks).catch(hintIfNotFound("For a task of this machine, add --no-queue."))
      : use(openTasks(setup)),
  );
}

function hintIfNotFound(hint: string): (error: RollcallError) => never {
  return (error) => {
    throw error.code === "task-not-found" ? new RollcallError(error.code, error.message, { hint }) : error;
  };
}

export async function list({ flags }: Invocation<{ since?: number }>): Promise<void> {
  const since = flags.since === undefined ? undefined : new Date(Date.now() - flags.since);
  const tasks = await withTasks(flags, (store) => store.list({ since }));
  if (flags.json) stdout.write(jsonLine(tasks, 2));
  else if (tasks.length > 0) stdout.writeLines([...taskRows(tasks), "", totalLine(tasks)]);
  else stderr.write("There are no tasks. Give run a flag such as --until or --worktree to begin one.\n");
}

export async function show({
  operands: [id = ""],
  flags,
}: Invocation<{ markdown?: boolean }>): Promise<void> {
  if (flags.json && flags.markdown) throw usageError("Give either --json or --markdown");
  const task = await withTasks(flags, (tasks) => tasks.get(id));
  if (flags.json) stdout.write(jsonLine(flatten(task), 2));
  else stdout.write(flags.markdown ? taskMarkdown(task) : joinLines(taskLines(task)));
}

/** The result's fields are where `run --format result` has them. */
function flatten({ result, changes: _count, ...task }: StoredTask): object {
  return { ...task, ...result };
}

export async function diff({ operands: [id = ""], flags }: Invocation): Promise<void> {
  const patch = await withTasks(flags, (tasks) => tasks.diff(id));
  // A file or a pipe gets the bytes as they are, or the patch would not apply.
  if (isatty(1)) stdout.writeLines(patchLines(patch.toString(), stdout.style));
  else stdout.writeBytes(patch);
}

export async function apply({ operands: [id = ""], flags }: Invocation<{ cwd?: string }>): Promise<void> {
  const task = await withTasks(flags, (tasks) =>
    tasks.apply(id, { cwd: flags.cwd }).then(() => tasks.get(id)),
  );
  if (task.outcome !== "completed") warn(`The task did not pass: ${plainLine(task.outcome ?? task.state)}.`);
  const folder = plainLine(flags.cwd ?? task.cwd ?? ".");
  stdout.write(`Applied ${task.id} to ${folder}${task.changes ? `: ${describeCount(task.changes)}` : ""}\n`);
}

export async function cancel({ operands: [id = ""], flags }: Invocation): Promise<void> {
  const task = await withTasks(flags, (tasks) => tasks.cancel(id));
  const sentence =
    task.outcome === "cancelled"
      ? `Cancelled ${task.id}`
      : `${task.id} had ended: ${plainLine(task.outcome ?? "")}`;
  stdout.write(flags.json ? jsonLine(flatten(task), 2) : `${sentence}\n`);
}

export async function wait({ operands: ids, flags: given }: Invocation<WaitFlags>): Promise<number> {
  const flags = { ...given, format: given.json ? "result" : given.format } as const;
  // A queue keeps no events to show.
  if (queueUrl(flags) !== undefined) return withTasks(flags, (tasks) => waitForMany(tasks, ids, flags));
  const setup = await readSetup(flags);
  const [only = "", second] = ids;
  return second === undefined && !flags.any
    ? waitForTask(setup, only, flags)
    : waitForMany(openTasks(setup), ids, flags);
}

/** An interruption or `--timeout` ends the wait, and not the task. */
export async function waitForTask(setup: Setup, id: string, flags: ShowFlags): Promise<number> {
  const tasks = openTasks(setup);
  const since = new Date().toISOString();
  const { spec, pending, id: whole } = await tasks.get(id);
  return showTurn({ ...flags, schema: spec.output && "stored" }, (renderer, { cancel: signal }) => {
    const draw = drawTaskEvents(renderer, flags.format);
    renderer.waiting("Waiting");
    return tasks.wait(id, {
      signal,
      onEvent(event) {
        const request = event.type === "request" && flags.format !== "json" ? event.request : undefined;
        if (!request || (request.at < since && !pending.some((open) => open.id === request.id)))
          return draw(event);
        renderer.pause();
        return stderr.writeLines(requestLines(whole, request, stderr));
      },
    });
  });
}

async function waitForMany(tasks: TaskStore, ids: readonly string[], flags: WaitFlags): Promise<number> {
  const found = await Promise.all(ids.map((id) => tasks.get(id)));
  const ended = await interruptible(async ({ cancel: signal, interrupt }) => {
    const expire = () =>
      interrupt(new RollcallError("timeout", `The wait did not end within ${flags.timeout} s (--timeout)`));
    if (flags.timeout) setTimeout(expire, flags.timeout * 1000).unref();
    if (flags.any) return [await tasks.waitForAny(ids, { signal })];
    const waits = found.map(async ({ id }) => {
      const onEvent: TaskOptions["onEvent"] = async (event) => {
        const isOpen =
          event.type === "request" &&
          (await tasks.get(id)).pending.some((open) => open.id === event.request.id);
        if (isOpen) stderr.writeLines(requestLines(id, event.request, stderr));
      };
      // How it ended is in the store.
      await tasks.wait(id, { signal, onEvent }).catch(() => {});
      return tasks.get(id);
    });
    return Promise.all(waits);
  });
  if (flags.format === "json" || flags.format === "result")
    stdout.write(ended.map((task) => jsonLine(flatten(task))).join(""));
  else {
    stdout.writeLines(flags.format === "quiet" ? ended.map(({ id }) => id) : taskRows(ended));
    for (const { id, pending } of ended)
      stderr.writeLines(pending.flatMap((request) => requestLines(id, request, stderr)));
  }
  return ended.map((task) => exitCodeOf(task, flags)).find((code) => code !== exitCodes.ok) ?? exitCodes.ok;
}

function exitCodeOf({ state, result }: StoredTask, flags: ShowFlags): number {
  if (!result) return state === "waiting" ? exitCodes.otherOutcome : exitCodes.failed;
  const { error } = result;
  return error
    ? exitCodeFor(new RollcallError(error.code, error.message, error))
    : exitCodeForResult(result, flags);
}

export async function resume({
  operands: [id = "", prompt],
  flags,
  argv,
}: Invocation<RunFlags>): Promise<number> {
  const setup = await readSetup(flags);
  const tasks = openTasks(setup);
  const inQueue = "A task in the queue cannot be resumed. Run its batch again with --retry-failed.";
  const { spec } = await tasks.get(id).catch(queueUrl({}) ? hintIfNotFound(inQueue) : undefined);
  const engine = argv.length > 0 ? chooseTarget(setup, { argv, host: spec.host }) : undefined;
  const asked = withoutUndefined({
    ...toSpec({ ...flags, host: spec.host }),
    host: undefined,
    ...(await toWork(flags)),
    engine,
    prompt,
  });
  if (flags.detach) return detachTask(flags, (more) => tasks.resume(id, { ...asked, ...more }));
  return showTurn(
    { ...flags, timeout: undefined, schema: spec.output && "stored" },
    (renderer, interrupts) => {
      const { handlers, event } = atTerminal(renderer, { cwd: spec.cwd, onInterrupt: interrupts.interrupt });
      renderer.waiting("Resuming");
      return followTask(flags, { ...renderer, event }, interrupts, (more) =>
        tasks.resume(id, { ...asked, ...handlers, ...more }),
      );
    },
  );
}

export async function prune({ flags }: Invocation<{ olderThan?: number; dryRun?: boolean }>): Promise<void> {
  const { olderThan: olderThanMs, dryRun } = flags;
  if (olderThanMs === undefined)
    throw usageError("prune needs --older-than", "Write, for example, --older-than 30d.");
  // Others use a queue too, so only the flag has it pruned.
  const pruned = await withTasks({ queue: false, ...flags }, (store) => store.prune({ olderThanMs, dryRun }));
  const { tasks, batches, leftovers, interrupted } = pruned;
  const ofBatches =
    batches.length > 0 ? `, ${batches.length} ${batches.length === 1 ? "batch" : "batches"}` : "";
  const total = `${dryRun ? "Would remove" : "Removed"} ${plural(tasks.length, "task")}${ofBatches} and ${plural(leftovers.length, "other folder")}`;
  stdout.write(
    flags.json
      ? jsonLine(pruned, 2)
      : joinLines([...(dryRun ? [...batches, ...tasks, ...leftovers.map(plainLine)] : []), total]),
  );
  if (interrupted.length > 0)
    warn(
      `These were interrupted, and stay: ${interrupted.join(", ")}`,
      "Resume them, or end them with: rollcall tasks cancel ID",
    );
}
