import { type AgentEvent, type AgentEventHandler, TurnError, type TurnResult } from "@rollcall/acp-client";
import { maskDeltas } from "@rollcall/acp-client/ui";
import { type Masker, maskJson } from "@rollcall/helpers";
import type { Link } from "../../link/link.js";
import type { CallerCalls } from "../contract/caller-calls.js";

const windowBytes = 512 * 1024;
/** Small events cost more than their bytes. */
const leastEventBytes = 1024;

/**
 * Sends events, and holds the agent back while the consumer is more than a window behind.
 * Holding the connection itself would stall every other agent on it, and its own cancel.
 */
export function streamEvents(caller: Link<CallerCalls>, stream: number): AgentEventHandler {
  let sent = 0;
  let previousWindow: Promise<unknown> | undefined;
  return (event) => {
    sent += Math.max(caller.tell("stream/event", { stream, event }), leastEventBytes);
    if (sent < windowBytes) return undefined;
    sent = 0;
    const behind = previousWindow;
    previousWindow = caller.call("stream/sync", { stream }).catch(() => {});
    return behind;
  };
}

interface MaskedEvents {
  onEvent: AgentEventHandler;
  /** Sends the end of a message, which was held back because a secret might have followed. */
  flush(this: void): void;
}

/**
 * The caller does not know this machine's credentials, and would print and store them, so they are hidden here.
 * With `flushAfterMs`, a message's end is also sent once no event has come for so long.
 */
export function maskEvents(masker: Masker, send: AgentEventHandler, flushAfterMs?: number): MaskedEvents {
  if (masker.isEmpty) return { onEvent: send, flush() {} };
  const deltas = maskDeltas(masker);
  // Any of the sends may ask us to wait.
  const sendAll = (events: AgentEvent[]) =>
    events.map((event) => send(maskJson(event, masker))).find(Boolean);
  const flush = () => void sendAll(deltas.end());
  const timer = flushAfterMs === undefined ? undefined : setTimeout(flush, flushAfterMs).unref();
  return {
    onEvent(event) {
      timer?.refresh();
      return sendAll(deltas.push(event));
    },
    flush,
  };
}

export async function maskResult(masker: Masker, result: Promise<TurnResult>): Promise<TurnResult> {
  try {
    return maskJson(await result, masker);
  } catch (error) {
    throw error instanceof TurnError ? new TurnError(error, maskJson(error.partial, masker)) : error;
  }
}
