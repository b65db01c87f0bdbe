import type { Flow } from "../agent/flow.js";
import type { AgentEvent } from "../types/events.js";
import type { AgentEventHandler } from "../types/turn.js";

/** Calls a listener, and holds the agent back for as long as a promise that it returns is pending. */
export function notifyListener(
  listener: AgentEventHandler,
  event: AgentEvent,
  flow: Flow,
  onError: (error: unknown) => void,
): void {
  try {
    const pending = listener(event);
    if (pending instanceof Promise) void pending.catch(onError).finally(flow.hold());
  } catch (error) {
    onError(error);
  }
}
