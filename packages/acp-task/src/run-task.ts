import { randomBytes } from "node:crypto";
import { type AgentEvent, RollcallError, type Turn, TurnError } from "@rollcall/acp-client";
import { asFailure, TurnStream } from "@rollcall/acp-client/internal";
import { maskDeltas } from "@rollcall/acp-client/ui";
import { secretsOfPlan } from "@rollcall/acp-host/spec/internal";
import type { ConversationControls, RequestAnswer } from "@rollcall/acp-runtime";
import { childEnvironment } from "@rollcall/acp-transport";
import { Masker, maskJson } from "@rollcall/helpers";
import { type Defer, openPlace, type Place } from "./place.js";
import { type PreparedTask, prepareTask, type TaskContext } from "./prepare-task.js";
import { checkTaskOptions, type TaskOptions } from "./spec.js";
import type { TaskEvent, TaskResult } from "./types.js";

export interface RunningTask<Output = unknown> {
  readonly id: string;
  /** Iterate it, once, before you await `result`. A slow loop holds the agent back. */
  readonly events: AsyncIterable<TaskEvent<Output>>;
  /** Rejects with a `TurnError` if the agent fails. Its `partial` is the task's result so far. */
  readonly result: Promise<TaskResult<Output>>;
  /** The result then has the outcome `cancelled`. */
  cancel(): void;
  /** Adds text to the running turn where the engine can, and otherwise queues it as a prompt. */
  steer(text: string): Promise<"injected" | "queued">;
  /** With `holdRequests`: answers the request of a `request` event. */
  answer(id: string, answer: RequestAnswer): Promise<void>;
}

/** Gives an agent a task, and resolves with the checked result. */
export async function runTask<Output = unknown>(options: TaskOptions<Output>): Promise<TaskResult<Output>> {
  return (await startTask(options)).result;
}

/** Starts a task. It rejects for bad input, before any agent has started. */
export function startTask<Output = unknown>(options: TaskOptions<Output>): Promise<RunningTask<Output>> {
  return startTaskIn(options, {});
}

export async function startTaskIn<Output>(
  options: TaskOptions<Output>,
  context: Partial<TaskContext>,
): Promise<RunningTask<Output>> {
  checkTaskOptions(options);
  const cleanUps: (() => unknown)[] = [];
  const defer: Defer = (cleanUp) => void cleanUps.unshift(cleanUp);
  async function close(): Promise<void> {
    for (const cleanUp of cleanUps) await cleanUp();
  }

  const early: TaskEvent[] = [];
  let emit = (event: TaskEvent): unknown => early.push(event);
  let place: Place;
  let task: PreparedTask<Output>;
  try {
    place = await openPlace(options, (event) => emit(event), defer);
    const named = { names: options.optionNames, except: options.ownFiles };
    task = await prepareTask(options, { ...place.context, ...named, ...context });
    defer(() => task.close());
  } catch (error) {
    await close();
    throw error;
  }

  let turn: Turn | undefined;
  const { prompt } = place;
  place.prompt = (text, given) => (turn = prompt(text, given));
  const stream = new TurnStream(options, async (stream) => {
    const push = (event: TaskEvent) => stream.push(event as AgentEvent);
    emit = options.mask ? masked(place, push) : push;
    for (const event of early) emit(event);
    if (options.holdRequests && place.conversation) await passOnRequests(place.conversation, emit, defer);
    const watchers = { signal: stream.cancelled, onEvent: emit };
    const [ending] = await Promise.allSettled([task.run(place, watchers).finally(close)]);
    const error = ending.status === "rejected" ? asFailure(ending.reason) : undefined;
    const result =
      ending.status === "fulfilled" ? ending.value : error instanceof TurnError ? error.partial : undefined;
    emit({
      type: "task-ended",
      outcome: error ? "error" : String(result?.outcome),
      result: result as TaskResult,
    });
    if (error || !result) throw error;
    return result;
  });
  return {
    id: randomBytes(6).toString("hex"),
    events: stream as AsyncIterable<TaskEvent<Output>>,
    get result() {
      return stream.result as Promise<TaskResult<Output>>;
    },
    cancel: stream.cancel,
    async steer(text) {
      if (turn) return turn.steer(text);
      throw new RollcallError("turn-not-found", "The task has not sent its prompt yet.");
    },
    async answer(id, answer) {
      if (place.conversation) return place.conversation.answer(id, answer);
      throw new RollcallError("request-not-found", `There is no open request ${id}`);
    },
  };
}

/** A conversation tells of its open requests only in its stream. */
async function passOnRequests(
  conversation: ConversationControls,
  emit: (event: TaskEvent) => unknown,
  defer: Defer,
) {
  const ended = new AbortController();
  defer(() => ended.abort());
  let after = 0;
  for await (const { seq } of conversation.events({ until: "now" })) after = seq;
  async function follow() {
    for await (const event of conversation.events({ after, signal: ended.signal })) {
      if (event.type === "request" || event.type === "answer") emit(event);
    }
  }
  // The turn reports a log that cannot be read.
  follow().catch(() => {});
}

function masked({ context }: Place, push: (event: TaskEvent) => unknown): typeof push {
  const { engine, engineOptions = {} } = context;
  const secrets = engine ? secretsOfPlan({ engine, engineOptions, sessionOptions: {} }) : [];
  const masker = new Masker([...secrets, ...childEnvironment().secrets]);
  const deltas = maskDeltas(masker);
  return (event) => {
    const endsText = event.type.startsWith("check-") || event.type === "task-ended";
    const ready = endsText ? [...deltas.end(), event] : deltas.push(event as AgentEvent);
    return ready.map((each) => push(maskJson({ ...each, raw: undefined }, masker))).at(-1);
  };
}
