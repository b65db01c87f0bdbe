import type { AgentEventHandler } from "@rollcall/acp-client";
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
