import type { AgentEvent, AgentEventHandler } from "@rollcall/acp-client";
import type { CallerCalls } from "../contract/caller-calls.js";
import type { Link } from "../contract/link.js";

/** Roughly in kilobytes, with each event counted as one at least. */
const windowSize = 512;

/**
 * Sends events, and holds the agent back while the consumer is more than a window behind.
 * Holding the connection itself would stall every other agent on it, and its own cancel.
 */
export function streamEvents(caller: Link<CallerCalls>, stream: number): AgentEventHandler {
  let sent = 0;
  let previousWindow: Promise<unknown> | undefined;
  return (event) => {
    caller.tell("stream/event", { stream, event });
    sent += 1 + payloadLength(event) / 1024;
    if (sent < windowSize) return undefined;
    sent = 0;
    const behind = previousWindow;
    previousWindow = caller.call("stream/sync", { stream }).catch(() => {});
    return behind;
  };
}

function payloadLength(event: AgentEvent): number {
  if ("text" in event) return event.text.length;
  if ("call" in event) return event.call.output?.length ?? 0;
  return event.type === "media" ? (event.data?.length ?? 0) : 0;
}
