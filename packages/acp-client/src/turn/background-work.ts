import { valueAt } from "@rollcall/helpers";
import type { Dialect } from "../types/dialect.js";
import type { AgentEvent, Subagent, ToolCall } from "../types/events.js";

const workingStates = ["running", "requires_action"];

function warning(what: string, name: string | undefined): AgentEvent {
  const text = `${what} may still be running in the background, and is stopped when the agent is closed`;
  return { type: "notice", level: "warning", text: name === undefined ? `${text}.` : `${text}: ${name}` };
}

/** The commands and subagents of one turn that can outlive it. They end with the agent, which their user must be told. */
export class BackgroundWork {
  readonly #dialect: Dialect;
  readonly #calls = new Map<string, ToolCall>();
  readonly #subagents = new Map<string, Subagent>();

  constructor(dialect: Dialect) {
    this.#dialect = dialect;
  }

  addCall(call: ToolCall): void {
    if (call.status !== "failed" && this.#dialect.runsInBackground?.(call)) this.#calls.set(call.id, call);
    else this.#calls.delete(call.id);
  }

  addSubagent(subagent: Subagent, state: string): void {
    if (workingStates.includes(state)) this.#subagents.set(subagent.id, subagent);
    else this.#subagents.delete(subagent.id);
  }

  /** `end` holds the fields that ended the turn, which over v2 list what is still running. */
  notices(end: unknown): AgentEvent[] {
    const running = valueAt(end, "background");
    if (Array.isArray(running) && running.length === 0) return [];
    return [
      ...Array.from(this.#calls.values(), ({ command, title }) => warning("A command", command ?? title)),
      ...Array.from(this.#subagents.values(), ({ title }) => warning("A subagent", title)),
    ];
  }
}
