// Follows a log as it grows: all its events, or one turn.
import { closeSync, type FSWatcher, fstatSync, openSync, readSync, statSync, watch } from "node:fs";
import { setImmediate as yieldToOthers } from "node:timers/promises";
import { type AgentEvent, RollcallError, type TurnResult } from "@rollcall/acp-client";
import { asTurnError, type TurnStream } from "@rollcall/acp-client/internal";
import { TurnSummary } from "@rollcall/acp-client/ui";
import { fromWire } from "@rollcall/acp-host/link/internal";
import { abortError, omit, withoutUndefined } from "@rollcall/helpers";
import { findHolder } from "../lock.js";
import { watchOwner } from "../owner/connection.js";
import type { ConversationEvent, EventOptions, LifecycleEvent } from "../types/events.js";
import { changedOnDisk, type LogFile, notFound, storageFailure, systemCode } from "./file.js";
import { Scanner } from "./read.js";
import { LogState, toEvent } from "./state.js";

/** Finds what the file system does not announce: a writer's death, or a write on a network drive. */
const pollMs = 250;
/** Readers share it, which is safe because each read is scanned before any other code runs. */
const buffer = Buffer.allocUnsafe(64 * 1024);

/**
 * The log is the stream: each reader reads the file at its own pace, so it holds nothing back and nothing piles up.
 * Once `closed` has fired, the reader gives what is left and ends.
 */
export function readEvents(
  file: LogFile,
  options: EventOptions = {},
  closed?: AbortSignal,
): AsyncIterable<ConversationEvent> {
  const { after = 0, until } = options;
  if (!Number.isSafeInteger(after) || after < 0) {
    throw new RollcallError("invalid-option", "after must be an event's seq, which is a whole number");
  }
  if (until !== undefined && until !== "now" && until !== "idle") {
    throw new RollcallError("invalid-option", 'until must be "now" or "idle"');
  }
  return {
    [Symbol.asyncIterator]() {
      const left = new AbortController();
      const events = follow(file, options, left.signal, closed);
      return {
        next: () => events.next(),
        // A generator's own `return` would wait behind a `next` that is waiting for news.
        return: () => (left.abort(), events.return()),
      };
    },
  };
}

async function* follow(
  file: LogFile,
  { after = 0, until, signal }: EventOptions,
  left: AbortSignal,
  closed: AbortSignal | undefined,
): AsyncGenerator<ConversationEvent, void> {
  const stops = signal ? [left, signal] : [left];
  const isStopped = () => stops.some(({ aborted }) => aborted);
  const tail = new LogTail(file);
  const changes = new ChangeWatcher(file.path, closed ? [...stops, closed] : stops);
  let silence: RollcallError | undefined;
  const stopWatching = until === "idle" ? watchOwner(file, (error) => (silence = error)) : undefined;
  try {
    for (let isLastRead = until === "now"; !isStopped(); ) {
      isLastRead ||= closed?.aborted === true;
      const { events, atEnd } = tail.read();
      for (const event of events) {
        if (isStopped()) return;
        if (event.seq > after) yield event;
      }
      if (!atEnd) await yieldToOthers();
      else if (isLastRead || (until === "idle" && tail.state.activity === "idle")) return;
      else if ((await changes.next()) === "poll") {
        if (silence) throw silence;
        if (!closed?.aborted) tail.checkStillThere();
        isLastRead = until === "idle" && !(await findHolder(file));
      }
    }
  } finally {
    stopWatching?.();
    changes.close();
    tail.close();
  }
}

/** Reads a growing log, one piece at a time. */
class LogTail {
  readonly state = new LogState();
  readonly #file: LogFile;
  readonly #descriptor: number;
  readonly #scanner: Scanner;
  readonly #events: ConversationEvent[] = [];
  #position = 0;

  constructor(file: LogFile) {
    this.#file = file;
    this.#scanner = new Scanner(file, (record, header) =>
      this.#events.push(toEvent(this.state, record, header)),
    );
    try {
      this.#descriptor = openSync(file.path, "r");
    } catch (error) {
      throw systemCode(error) === "ENOENT" ? notFound(file) : storageFailure(file, "read", error);
    }
  }

  read(): { events: ConversationEvent[]; atEnd: boolean } {
    try {
      const length = readSync(this.#descriptor, buffer, 0, buffer.length, this.#position);
      const atEnd = length < buffer.length;
      this.#scanner.push(buffer.subarray(0, length));
      this.#position = atEnd ? this.#scanner.end().bodyEnd : this.#position + length;
      return { events: this.#events.splice(0), atEnd };
    } catch (error) {
      throw storageFailure(this.#file, "read", error);
    }
  }

  checkStillThere(): void {
    const found = statSync(this.#file.path, { throwIfNoEntry: false });
    if (found?.ino !== fstatSync(this.#descriptor).ino || found.size < this.#position)
      throw changedOnDisk(this.#file);
  }

  close(): void {
    closeSync(this.#descriptor);
  }
}

/** Tells when there may be more to read. */
class ChangeWatcher {
  readonly #signals: readonly AbortSignal[];
  readonly #timer = setInterval(() => this.#notify("poll"), pollMs);
  readonly #watcher: FSWatcher | undefined;
  #reason: "change" | "poll" | undefined;
  #wake: (() => void) | undefined;

  constructor(path: string, signals: readonly AbortSignal[]) {
    this.#signals = signals;
    for (const signal of signals) signal.addEventListener("abort", this.#onChange);
    try {
      this.#watcher = watch(path, this.#onChange).on("error", () => {});
    } catch {
      // The system's limit on watches is reached. The poll still finds every change.
    }
  }

  /** `poll` comes only after a while with no change, so that a busy reader pays nothing for it. */
  async next(): Promise<"change" | "poll"> {
    if (!this.#reason) await new Promise<void>((resolve) => (this.#wake = resolve));
    const reason = this.#reason ?? "change";
    this.#reason = undefined;
    return reason;
  }

  close(): void {
    clearInterval(this.#timer);
    this.#watcher?.close();
    for (const signal of this.#signals) signal.removeEventListener("abort", this.#onChange);
  }

  readonly #onChange = (): void => {
    this.#timer.refresh();
    this.#notify("change");
  };

  #notify(reason: "change" | "poll"): void {
    this.#reason = reason;
    this.#wake?.();
  }
}

const lifecycleTypes: Record<LifecycleEvent["type"], true> = {
  "turn-queued": true,
  "turn-started": true,
  "turn-ended": true,
  steer: true,
  request: true,
  answer: true,
  cleared: true,
  "task-started": true,
  "attempt-started": true,
  "check-started": true,
  "check-ended": true,
  "retry-planned": true,
  "task-ended": true,
};

/** The event as the agent's turn gave it, or nothing for one that Rollcall added. */
export function toAgentEvent(event: ConversationEvent): AgentEvent | undefined {
  if (event.type === "other" || Object.hasOwn(lifecycleTypes, event.type)) return undefined;
  return omit(event, ["seq", "turnId", "continues", "startup"]) as AgentEvent;
}

interface TurnToFollow {
  file: LogFile;
  id: string;
  collect: boolean | undefined;
  /** Stops following. Its reason is the error. */
  signal?: AbortSignal;
  /** Sees every event of the turn. */
  onEvent?(event: ConversationEvent): void;
}

/** Gives a turn's events to the stream as they reach the log, and puts its result together from them. */
export async function followTurn(stream: TurnStream, turn: TurnToFollow): Promise<TurnResult> {
  const { file, id, signal } = turn;
  const summary = new TurnSummary(turn.collect !== false);
  const failWith = (error: unknown) => asTurnError(error, summary.result("unknown"));
  let progress: "unknown" | "queued" | "started" = "unknown";
  let start: { at: string; engine: string; model?: string } | undefined;

  for await (const event of readEvents(file, { until: "idle", signal })) {
    if (event.turnId !== id) continue;
    turn.onEvent?.(event);
    if (event.type === "turn-queued") progress = "queued";
    else if (event.type === "turn-started") {
      progress = "started";
      start = event;
    } else if (event.type === "turn-ended") {
      if (event.outcome === "interrupted") break;
      const result = withoutUndefined({
        ...summary.result(event.outcome),
        usage: event.usage,
        engine: start?.engine,
        model: start?.model,
        durationMs: start && Date.parse(event.at) - Date.parse(start.at),
        ...event.result,
      });
      if (event.error) throw asTurnError(fromWire(event.error), result);
      return result;
    }
    const agentEvent = toAgentEvent(event);
    if (!agentEvent) continue;
    summary.add(agentEvent);
    await stream.push(agentEvent);
  }
  if (!signal?.aborted) throw failWith(unfinished(file.name, id, progress));
  throw failWith(
    signal.reason instanceof RollcallError ? signal.reason : abortError(signal, "The wait for the turn"),
  );
}

function unfinished(name: string, id: string, progress: "unknown" | "queued" | "started"): RollcallError {
  if (progress === "unknown")
    return new RollcallError("turn-not-found", `The conversation ${name} has no turn ${id}`);
  if (progress === "started") {
    const message = `The turn was interrupted: the process that ran ${name} ended`;
    return new RollcallError("turn-interrupted", message, {
      hint: "It is not run again. Look at what it had done, and send a new prompt to go on.",
    });
  }
  const message = `The process that ran ${name} ended before this prompt's turn`;
  return new RollcallError("conversation-stopped", message, {
    hint: "The prompt stays in the queue, and runs when the conversation is next opened. Do not send it again.",
  });
}
