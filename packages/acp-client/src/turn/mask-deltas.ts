import type { Masker } from "@rollcall/helpers";
import type { AgentEvent } from "../types/events.js";

type Delta = Extract<AgentEvent, { type: "text" | "thought" | "user" }>;

/** Rewrites a stream of events. Each call gives the events that can now be passed on. */
export interface EventFilter {
  push(event: AgentEvent): AgentEvent[];
  end(): AgentEvent[];
}

/** Hides the secrets in messages, wherever their deltas are cut. Other events pass as they are. */
export function maskDeltas(masker: Masker): EventFilter {
  const filter = masker.filter();
  let last: Delta | undefined;

  function end(): AgentEvent[] {
    const text = filter.end();
    return last && text ? [{ ...last, text, raw: undefined }] : [];
  }

  function push(event: AgentEvent): AgentEvent[] {
    if (event.type !== "text" && event.type !== "thought" && event.type !== "user")
      return event.type === "tool" || event.type === "revision" ? [...end(), event] : [event];
    const ready = event.type === last?.type && event.messageId === last.messageId ? [] : end();
    last = event;
    const text = filter.push(event.text);
    if (text) ready.push(text === event.text ? event : { ...event, text, raw: undefined });
    return ready;
  }

  return { push, end };
}
