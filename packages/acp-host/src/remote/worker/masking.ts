// The caller does not know this machine's credentials, and would print and store them. So they are hidden here.
import { type AgentEvent, type AgentEventHandler, TurnError, type TurnResult } from "@rollcall/acp-client";
import { maskDeltas } from "@rollcall/acp-client/ui";
import { type Masker, maskJson } from "@rollcall/helpers";

export interface MaskedEvents {
  onEvent: AgentEventHandler;
  /** Sends the end of a message, which was held back because a secret might have followed. */
  flush(this: void): void;
}

/** With `flushAfterMs`, that end is also sent once no event has come for so long. */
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
