import type { Flow } from "../agent/flow.js";
import type { AgentEvent } from "../types/events.js";
import type { AgentEventHandler } from "../types/turn.js";

/** Calls a listener. A promise that it returns holds the agent back, and is passed on with its error handled. */
export function notifyListener(
  listener: AgentEventHandler,
  event: AgentEvent,
  flow: Pick<Flow, "hold">,
  onError: (error: unknown) => void,
): Promise<unknown> | undefined {
  try {
    const pending = listener(event);
    if (pending instanceof Promise) return pending.catch(onError).finally(flow.hold());
  } catch (error) {
    onError(error);
  }
  return undefined;
}
