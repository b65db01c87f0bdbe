import { type AgentEvent, RollcallError, type Turn, TurnError } from "@rollcall/acp-client";
import { TurnStream } from "@rollcall/acp-client/internal";
import { maskDeltas } from "@rollcall/acp-client/ui";
import { fromWire } from "@rollcall/acp-host/link/internal";
import { loadSetup } from "@rollcall/acp-host/setup";
import { type ConversationControls, createRuntime, type RequestAnswer } from "@rollcall/acp-runtime";
import { OwnerClient } from "@rollcall/acp-runtime/internal";
import { isData, Masker, maskJson, onAbort, textAt } from "@rollcall/helpers";
import { checkTaskOptions, nameIn, type TaskOptions, workOf } from "../spec.js";
import { findUnfinishedTwin } from "../store/checkouts.js";
import { conversationOf } from "../store/follow.js";
import { OpenTask } from "../store/open-task.js";
import { notStored, toStoredSpec } from "../store/stored-spec.js";
import type { TaskEvent, TaskResult } from "../types.js";
import { reserveFile } from "../workspace/output-file.js";
import { type Contest, inCopy, openCopy } from "./copy.js";
import { type SentTask, taskElsewhere } from "./elsewhere.js";
import { type Defer, openPlace, type Place } from "./place.js";
import { checkBasics, prepareTask } from "./prepare.js";
import { combineTurns } from "./result.js";
import { Run, secretsOf } from "./run.js";
import { type RunningTask, toRunningTask } from "./running.js";

const cancelPollMs = 100;

/** Gives an agent a task, and resolves with the checked result. */
export async function runTask<Output = unknown>(options: TaskOptions<Output>): Promise<TaskResult<Output>> {
  return (await startTask(options)).result;
}

/** Starts a task. It rejects for bad input, before any agent has started. */
export async function startTask<Output = unknown>(
  options: TaskOptions<Output>,
): Promise<RunningTask<Output>> {
  checkTaskOptions(options);
  checkBasics(options);
  const { session, engine, keep, detach, worktree } = options;
  const needsConfig = typeof session !== "object" || typeof engine === "string";
  const setup = options.setup ?? (await loadSetup(needsConfig ? {} : { config: false }));
  const stored = toStoredSpec(options, setup);
  const canGoOn = (keep || detach) && !worktree && typeof session !== "object";
  const twin = canGoOn && (await findUnfinishedTwin(setup.stateDir, { ...stored, session }));
  if (!twin) return launch(await OpenTask.create(setup, options, stored), options);
  const open = await OpenTask.open(setup, twin);
  open.notices.push({
    level: "info",
    text: `This task was cut short here before, so it goes on as ${twin.id}.`,
  });
  return launch(open, options);
}

/** Runs a task that is open, here or in its conversation's owner. It closes the task when the run ends or is refused. */
export async function launch<Output>(
  open: OpenTask,
  given: TaskOptions<Output>,
  contest?: Contest,
): Promise<RunningTask<Output>> {
  const startedAt = performance.now();
  const { folder, record } = open;
  const cleanUps: (() => unknown)[] = [];
  const defer: Defer = (cleanUp) => void cleanUps.unshift(cleanUp);
  async function cleanUp(): Promise<void> {
    for (const step of cleanUps.splice(0)) await step();
  }
  const early: TaskEvent[] = [];
  let emit = (event: TaskEvent): unknown => early.push(event);
  const stop = watchForStop(open, given, defer);

  try {
    given.onCreated?.(folder.id);
    if (!open.wasSent) await folder.discard("cancel", "overlap");
    if (record.ended) await open.save({ ended: undefined });
    const asked = { ...given, signal: stop.signal, holdRequests: given.holdRequests ?? given.detach };
    const copy = given.worktree ? await openCopy(open, asked, (event) => emit(event), contest) : undefined;
    defer(() => copy?.close());
    const options = copy && !open.wasSent ? inCopy(asked, copy, open.setup) : asked;
    const place = await openPlace(options, open, (event) => emit(event), defer);
    await noteConversation(open, place, emit);
    const owner = await findOwnerToRun(open, place, options);
    if (owner)
      return await handOver(open, owner, place, { ...options, signal: given.signal }, { early, cleanUp });

    const prepared = { ...(await prepareTask(options, open, place, copy)), contest };
    if (options.delegate?.length) {
      const [{ serveDelegation }, { readTasks }] = await Promise.all([
        import("../mcp/delegate.js"),
        import("../store/read.js"),
      ]);
      const { setup } = open;
      const parent = { options, place, budget: prepared.budget, setup, store: readTasks(setup), startTask };
      prepared.endDelegated = (await serveDelegation(parent)).close;
      defer(prepared.endDelegated);
    }
    let turn: Turn | undefined;
    const stream = new TurnStream({ onEvent: given.onEvent }, async (stream) => {
      const push = (event: TaskEvent) => stream.push(event as AgentEvent);
      emit = options.mask ? masked(new Masker(secretsOf(place, options)), push) : push;
      onAbort(stream.cancelled, () => stop.abort());
      for (const event of early) emit(event);
      if (options.holdRequests && place.conversation && !open.wasSent)
        passOnRequests(place.conversation, record.after, emit, defer);
      const result = await place
        .hold(folder.id, stop.signal, (hold) => {
          const prompt: typeof hold.prompt = (text, promptOptions) =>
            (turn = hold.prompt(text, promptOptions));
          return new Run(
            { ...options, onEvent: emit },
            open,
            place,
            prepared,
            { ...hold, prompt },
            startedAt,
          ).toEnd();
        })
        .finally(async () => {
          // An owner that was started for this task has nothing more to do.
          if (open.wasSent && !record.conversation) place.conversation?.close().catch(() => {});
          await cleanUp().finally(() => open.close());
        });
      emit({ type: "task-ended", outcome: result.outcome, result });
      if (result.error) throw new TurnError(fromWire(result.error), result);
      return result;
    });
    return toRunningTask(folder.id, () => stream, {
      steer: (text) => turn?.steer(text),
      answer: (id: string, answer: RequestAnswer) => place.conversation?.answer(id, answer),
    });
  } catch (error) {
    await cleanUp();
    if (!open.wasSent) await open.abandon().catch(() => {});
    await open.close();
    if (!stop.signal.aborted || open.wasSent || textAt(error, "kind") === "usage") throw error;
    if (stop.signal.reason instanceof RollcallError && stop.signal.reason.code === "timeout")
      throw stop.signal.reason;
    const cancelled = { ...combineTurns([]), outcome: "cancelled", attempts: 0, durationMs: 0 };
    const stream = new TurnStream({}, async () => cancelled);
    return toRunningTask(folder.id, () => stream, {});
  }
}

/** Fires on the caller's signal, at the task's timeout, and when another process asks for a cancel. */
function watchForStop({ folder }: OpenTask, options: TaskOptions, defer: Defer): AbortController {
  const { signal, timeoutMs } = options;
  const stop = new AbortController();
  defer(onAbort(signal, () => stop.abort(signal?.reason)));
  const poll = setInterval(() => folder.has("cancel") && stop.abort(), cancelPollMs);
  const message = `The task did not end within ${Number(timeoutMs) / 1000} s (${nameIn(options, "timeoutMs")})`;
  const deadline = timeoutMs
    ? setTimeout(() => stop.abort(new RollcallError("timeout", message)), timeoutMs)
    : undefined;
  defer(() => [poll, deadline].forEach(clearTimeout));
  return stop;
}

async function noteConversation(
  open: OpenTask,
  { conversation, context }: Place,
  onEvent: (event: TaskEvent) => unknown,
): Promise<void> {
  if (open.wasSent) return;
  const { folder, record } = open;
  const hasKey = Boolean(context.engineOptions?.apiKey ?? context.engineOptions?.endpoint?.apiKey);
  // Without it the engine would fall back on another account.
  if (record.needs.includes("apiKey") && !hasKey) throw notStored(folder.id, ["apiKey"]);
  const { name, stateDir } = conversationOf(folder, record);
  const status = conversation && (await createRuntime({ stateDir }).status(name));
  const after = status?.seq;
  if (status && status.state !== "idle")
    onEvent({
      type: "notice",
      level: "info",
      text: "Waiting for the conversation's earlier prompts to end.",
    });
  await open.save({
    engine: context.engine?.id,
    after,
    needs: hasKey ? [...new Set([...record.needs, "apiKey"])] : record.needs,
  });
}

/** A task runs in its conversation's owner, unless a part of it can only work here. */
async function findOwnerToRun(
  open: OpenTask,
  { conversation, context }: Place,
  options: TaskOptions,
): Promise<OwnerClient | undefined> {
  const { patchFile, detach, output, tools } = options;
  const owner = conversation instanceof OwnerClient && conversation.runsTasks ? conversation : undefined;
  const isPipe =
    owner &&
    patchFile !== undefined &&
    !open.record.patch &&
    (await reserveFile(patchFile, context.cwd)).isStream;
  const local = isPipe
    ? "A patch that goes to a pipe"
    : isData(output)
      ? undefined
      : "A schema that is no JSON";
  const obstacle = local ?? (tools ? "`tools`" : owner ? undefined : "A conversation that has no owner");
  if (detach && obstacle)
    throw new RollcallError("unsupported", `${obstacle} cannot go with ${nameIn(options, "detach")}.`);
  return local ? undefined : owner;
}

async function handOver<Output>(
  open: OpenTask,
  owner: OwnerClient,
  place: Place,
  options: TaskOptions<Output>,
  { early, cleanUp }: { early: TaskEvent[]; cleanUp: () => Promise<void> },
): Promise<RunningTask<Output>> {
  const { folder, record, notices, isKept } = open;
  const work = { ...workOf(options), patchFile: record.spec.patchFile };
  const sent: SentTask = {
    id: folder.id,
    store: folder.stateDir,
    stateDir: open.setup.stateDir,
    isKept,
    notices,
    work,
  };
  options.signal?.throwIfAborted();
  await open.unlock();
  const onLogged = await owner.sendTask(sent, place.promptOptions ?? {});
  const close = () => cleanUp().finally(() => open.close());
  if (options.detach) await close();
  return taskElsewhere(folder, options, { early, onLogged, close });
}

/** A conversation tells of its open requests only in its stream. */
function passOnRequests(
  conversation: ConversationControls,
  after: number | undefined,
  emit: (event: TaskEvent) => unknown,
  defer: Defer,
): void {
  const ended = new AbortController();
  defer(() => ended.abort());
  async function follow() {
    for await (const event of conversation.events({ after, signal: ended.signal })) {
      if (event.type === "request" || event.type === "answer") emit(event);
    }
  }
  // The turn reports a log that cannot be read.
  follow().catch(() => {});
}

function masked(masker: Masker, push: (event: TaskEvent) => unknown): typeof push {
  const deltas = maskDeltas(masker);
  return (event) => {
    const ready = event.type.includes("-") ? [...deltas.end(), event] : deltas.push(event as AgentEvent);
    return ready.map((each) => push(maskJson({ ...each, raw: undefined }, masker))).at(-1);
  };
}
