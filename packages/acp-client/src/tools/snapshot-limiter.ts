import { type Fields, fieldsOf } from "@rollcall/helpers";
import type { ToolCall } from "../types/events.js";

/** A call's snapshots may add up to this many times its output, and to `freeCharacters` more. */
const mostCopies = 8;
const freeCharacters = 32 * 1024;
const quietMs = 1000;

interface Budget {
  status: string;
  outputLength: number;
  characters: number;
  timer: NodeJS.Timeout | undefined;
}

function onlyAddsOutput(update: Fields): boolean {
  const { sessionUpdate, title, kind, rawInput, rawOutput, locations, content } = update;
  if (sessionUpdate === "terminal_output_chunk") return true;
  if (sessionUpdate === "tool_call_content_chunk") return fieldsOf(content).type === "content";
  const { terminal_output, terminal_output_delta } = fieldsOf(update._meta);
  const changesMore = title ?? kind ?? rawInput ?? rawOutput ?? locations ?? content;
  return Boolean(terminal_output ?? terminal_output_delta) && changesMore === undefined;
}

/**
 * Each `tool` event has the whole output so far, so one event for each piece would cost the square of its size.
 * As the output grows this lets fewer through, and sends the latest one once the output pauses.
 */
export class SnapshotLimiter {
  readonly #budgets = new Map<string, Budget>();
  readonly #sendLate: (call: ToolCall) => void;

  constructor(sendLate: (call: ToolCall) => void) {
    this.#sendLate = sendLate;
  }

  shouldSend(call: ToolCall, update: Fields): boolean {
    const { id, status, output = "" } = call;
    const before = this.#budgets.get(id);
    this.forget(id);
    if (!onlyAddsOutput(update) || (status !== "pending" && status !== "in_progress")) return true;

    const growth = Math.max(output.length - (before?.outputLength ?? 0), 0);
    const characters = (before?.characters ?? freeCharacters) + growth * mostCopies;
    const sends = characters >= output.length || status !== before?.status;
    const timer = sends ? undefined : setTimeout(() => this.#sendLate(call), quietMs).unref();
    const left = sends ? characters - output.length : characters;
    this.#budgets.set(id, { status, outputLength: output.length, characters: left, timer });
    return sends;
  }

  forget(id: string): void {
    clearTimeout(this.#budgets.get(id)?.timer);
    this.#budgets.delete(id);
  }
}
