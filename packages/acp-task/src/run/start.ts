import { type AgentEvent, TurnError } from "@rollcall/acp-client";
import { TurnStream } from "@rollcall/acp-client/internal";
import { maskDeltas } from "@rollcall/acp-client/ui";
import { fromWire } from "@rollcall/acp-host/link/internal";
import { loadSetup } from "@rollcall/acp-host/setup";
import { type ConversationControls, createRuntime } from "@rollcall/acp-runtime";
import { OwnerClient } from "@rollcall/acp-runtime/internal";
import { isData, Masker, maskJson, onAbort, RollcallError, textAt } from "@rollcall/helpers";
import { checkTaskOptions, nameIn, type TaskOptions, workOf } from "../spec.js";
import { findUnfinishedTwin } from "../store/checkouts.js";
import { OpenTask } from "../store/open-task.js";
import { notStored } from "../store/stored-spec.js";
import type { TaskEvent, TaskResult } from "../types.js";
import { reserveFile } from "../workspace/output-file.js";
import { type Contest, ensureChangesFit, inCopy, openCopy } from "./copy.js";
import { type SentTask, taskElsewhere } from "./elsewhere.js";
import { type Defer, openPlace, type Place } from "./place.js";
import { type Prepared, prepareTask } from "./prepare.js";
import { emptyResult } from "./result.js";
import { Run, secretsOf, timeoutOf } from "./run.js";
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
  const needsConfig = typeof options.session !== "object" || typeof options.engine === "string";
  const setup = options.setup ?? (await loadSetup(needsConfig ? {} : { config: false }));
  const twin = await findUnfinishedTwin(setup, options);
  if (!twin) return launch(await OpenTask.create(setup, options), options);
  const open = await OpenTask.open(setup, twin);
  const text = `This task was cut short here before, so it goes on as ${twin.id}.`;
  open.notices.push({ level: "info", text });
  return launch(open, options);
}

/** Runs a task that is open, here or in its conversation's owner. It closes the task when the run ends or is refused. */
export function launch<Output>(
  open: OpenTask,
  given: TaskOptions<Output>,
  contest?: Contest,
): Promise<RunningTask<Output>> {
  const launcher = new Launcher(open, given);
  return launcher.start(contest).catch((error: unknown) => launcher.giveUp(error));
}

class Launcher<Output> {
  readonly #open: OpenTask;
  readonly #given: TaskOptions<Output>;
  readonly #stop = new AbortController();
  readonly #cleanUps: (() => unknown)[] = [];
  readonly #defer: Defer = (cleanUp) => void this.#cleanUps.push(cleanUp);
  /** Events wait here until the task has a stream. */
  readonly #early: TaskEvent[] = [];
  #push = (event: TaskEvent): unknown => this.#early.push(event);
  readonly #emit = (event: TaskEvent): unknown => this.#push(event);

  constructor(open: OpenTask, given: TaskOptions<Output>) {
    this.#open = open;
    this.#given = given;
  }

  async start(contest: Contest | undefined): Promise<RunningTask<Output>> {
    const open = this.#open;
    const { onCreated, detach, holdRequests = detach, worktree } = this.#given;
    this.#watchForStop();
    onCreated?.(open.folder.id);
    if (!open.wasSent) await open.folder.discard("cancel", "overlap");
    if (open.record.ended) await open.save({ ended: undefined });
    const asked = { ...this.#given, signal: this.#stop.signal, holdRequests };
    const copy = worktree ? await openCopy(open, asked, this.#emit, contest) : undefined;
    this.#defer(() => copy?.close());
    if (copy && !open.wasSent) await ensureChangesFit(open, copy);
    const options = copy && !open.wasSent ? inCopy(asked, copy, open.setup) : asked;
    const place = await openPlace(options, open, this.#emit, this.#defer);
    if (!open.wasSent) await this.#notePlace(place);
    const owner = await findOwnerToRun(open, place, options);
    if (owner) return this.#handOver(owner, place, { ...options, signal: this.#given.signal });

    const prepared = { ...(await prepareTask(options, open, place, copy)), contest };
    if (options.delegate?.length) {
      const { serveDelegation } = await import("../mcp/delegate.js");
      prepared.endDelegated = await serveDelegation(options, place, prepared.budget, open.setup, startTask);
      this.#defer(prepared.endDelegated);
    }
    return this.#runHere(place, options, prepared);
  }

  /** A task that is cancelled before its agent starts has a result. Any other failure is thrown. */
  async giveUp(error: unknown): Promise<RunningTask<Output>> {
    const open = this.#open;
    const { signal } = this.#stop;
    // The first error says what went wrong.
    await this.#cleanUp().catch(() => {});
    if (!open.wasSent) await open.abandon().catch(() => {});
    await open.close();
    if (!signal.aborted || open.wasSent || textAt(error, "kind") === "usage") throw error;
    if (timeoutOf(signal)) throw signal.reason;
    const stream = new TurnStream({}, async () => emptyResult());
    return toRunningTask(open.folder.id, () => stream, {});
  }

  /** The task stops on the caller's signal, at its timeout, and when another process asks for a cancel. */
  #watchForStop(): void {
    const { signal, timeoutMs } = this.#given;
    this.#defer(onAbort(signal, () => this.#stop.abort(signal?.reason)));
    const poll = setInterval(() => this.#open.folder.has("cancel") && this.#stop.abort(), cancelPollMs);
    this.#defer(() => clearInterval(poll));
    if (!timeoutMs) return;
    const message = `The task did not end within ${timeoutMs / 1000} s (${nameIn(this.#given, "timeoutMs")})`;
    const deadline = setTimeout(() => this.#stop.abort(new RollcallError("timeout", message)), timeoutMs);
    this.#defer(() => clearTimeout(deadline));
  }

  /** Stores what is known once the place is open: the engine, whether it has a key, and where the log stands. */
  async #notePlace({ conversation, context }: Place): Promise<void> {
    const { folder, record } = this.#open;
    const hasKey = Boolean(context.engineOptions?.apiKey ?? context.engineOptions?.endpoint?.apiKey);
    // Without it the engine would fall back on another account.
    if (record.needs.includes("apiKey") && !hasKey) throw notStored(folder.id, ["apiKey"]);
    const needs = hasKey ? [...new Set([...record.needs, "apiKey"])] : record.needs;
    const { name, stateDir } = folder.conversation(record);
    const status = conversation && (await createRuntime({ stateDir }).status(name));
    const text = "Waiting for the conversation's earlier prompts to end.";
    if (status && status.state !== "idle") this.#emit({ type: "notice", level: "info", text });
    await this.#open.save({ engine: context.engine?.id, after: status?.seq, needs });
  }

  async #handOver(owner: OwnerClient, place: Place, options: TaskOptions): Promise<RunningTask<Output>> {
    const { folder, record, notices, isKept, setup } = this.#open;
    const work = { ...workOf(options), patchFile: record.spec.patchFile };
    const sent: SentTask = {
      id: folder.id,
      store: folder.stateDir,
      stateDir: setup.stateDir,
      isKept,
      notices,
      work,
    };
    options.signal?.throwIfAborted();
    await this.#open.unlock();
    const onLogged = await owner.sendTask(sent, place.promptOptions ?? {});
    if (options.detach) await this.#close();
    return taskElsewhere(folder, options, { early: this.#early, onLogged, close: () => this.#close() });
  }

  #runHere(place: Place, options: TaskOptions<Output>, prepared: Prepared<Output>): RunningTask<Output> {
    const { folder, record, wasSent } = this.#open;
    const { conversation } = place;
    let run: Run<Output> | undefined;
    const stream = new TurnStream({ onEvent: options.onEvent }, async (stream) => {
      const push = (event: TaskEvent) => stream.push(event as AgentEvent);
      this.#push = options.mask ? masked(new Masker(secretsOf(place, options)), push) : push;
      onAbort(stream.cancelled, () => this.#stop.abort());
      for (const event of this.#early) this.#emit(event);
      // The turn reports a log that cannot be read.
      if (options.holdRequests && conversation && !wasSent)
        this.#passOnRequests(conversation).catch(() => {});
      const running = place.hold(folder.id, this.#stop.signal, (hold) => {
        run = new Run({ ...options, onEvent: this.#emit }, this.#open, place, prepared, hold);
        return run.toEnd();
      });
      const result = await running.finally(() => {
        // An owner that was started for this task has nothing more to do.
        if (wasSent && !record.conversation) conversation?.close().catch(() => {});
        return this.#close();
      });
      this.#emit({ type: "task-ended", outcome: result.outcome, result });
      if (result.error) throw new TurnError(fromWire(result.error), result);
      return result;
    });
    return toRunningTask(folder.id, () => stream, {
      steer: (text) => run?.attempts.latestTurn?.steer(text),
      answer: (id, answer) => conversation?.answer(id, answer),
    });
  }

  /** A conversation tells of its open requests only in its stream. */
  async #passOnRequests(conversation: ConversationControls): Promise<void> {
    const ended = new AbortController();
    this.#defer(() => ended.abort());
    for await (const event of conversation.events({ after: this.#open.record.after, signal: ended.signal }))
      if (event.type === "request" || event.type === "answer") this.#emit(event);
  }

  /** Runs every step, also after one has failed: a timer that is left would keep the process alive. */
  async #cleanUp(): Promise<void> {
    const step = this.#cleanUps.pop();
    try {
      await step?.();
    } finally {
      if (step) await this.#cleanUp();
    }
  }

  #close(): Promise<void> {
    return this.#cleanUp().finally(() => this.#open.close());
  }
}

/** A task runs in its conversation's owner, unless a part of it can only work here. */
async function findOwnerToRun(
  { record }: OpenTask,
  { conversation, context }: Place,
  options: TaskOptions,
): Promise<OwnerClient | undefined> {
  const { patchFile, detach, output, tools } = options;
  function refuseDetach(obstacle: string): undefined {
    if (detach)
      throw new RollcallError("unsupported", `${obstacle} cannot go with ${nameIn(options, "detach")}.`);
  }
  if (!isData(output)) return refuseDetach("A schema that is no JSON");
  if (tools) refuseDetach("`tools`");
  if (!(conversation instanceof OwnerClient && conversation.runsTasks))
    return refuseDetach("A conversation that has no owner");
  if (patchFile !== undefined && !record.patch && (await reserveFile(patchFile, context.cwd)).isStream)
    return refuseDetach("A patch that goes to a pipe");
  return conversation;
}

function masked(masker: Masker, push: (event: TaskEvent) => unknown): typeof push {
  const deltas = maskDeltas(masker);
  return (event) => {
    // Only a task's own events have a hyphen in their type. Text that was held back goes out before one.
    const ready = event.type.includes("-") ? [...deltas.end(), event] : deltas.push(event as AgentEvent);
    return ready.map((each) => push(maskJson({ ...each, raw: undefined }, masker))).at(-1);
  };
}
