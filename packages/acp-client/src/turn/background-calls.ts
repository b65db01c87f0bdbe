import { valueAt } from "@rollcall/acp-transport/internal";
import type { Dialect } from "../types/dialect.js";
import type { AgentEvent, ToolCall } from "../types/events.js";

/** The commands of one turn that can outlive it. They end with the agent, which their user must be told. */
export class BackgroundCalls {
  readonly #dialect: Dialect;
  readonly #calls = new Map<string, ToolCall>();

  constructor(dialect: Dialect) {
    this.#dialect = dialect;
  }

  add(call: ToolCall): void {
    if (call.status !== "failed" && this.#dialect.runsInBackground?.(call)) this.#calls.set(call.id, call);
    else this.#calls.delete(call.id);
  }

  /** `end` holds the fields that ended the turn, which over v2 list what is still running. */
  notices(end: unknown): AgentEvent[] {
    const running = valueAt(end, "background");
    if (Array.isArray(running) && running.length === 0) return [];
    return [...this.#calls.values()].map(({ command, title }) => ({
      type: "notice",
      level: "warning",
      text: `A command may still be running in the background, and is stopped when the agent is closed: ${command ?? title}`,
    }));
  }
}
