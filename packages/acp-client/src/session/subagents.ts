import { textAt, withoutUndefined } from "@rollcall/helpers";
import type { Subagent, ToolCall } from "../types/events.js";

const mostRemembered = 1000;

/** The subagents that one session has announced, by id. An id is also a subagent's session id, where it has one. */
export class Subagents {
  readonly #byId = new Map<unknown, Subagent>();

  get count(): number {
    return this.#byId.size;
  }

  get(id: unknown): Subagent | undefined {
    return this.#byId.get(id);
  }

  /** Merges a report with what is known. Most engines do not name the parent call, so it is found among the open ones. */
  record(report: Subagent, openCalls: () => readonly ToolCall[]): Subagent {
    const known = this.#byId.get(report.id);
    const subagent = { ...known, ...withoutUndefined(report) };
    if (!known) {
      const parent = this.#parentOf(subagent, openCalls());
      subagent.parentCallId ??= parent?.id;
      subagent.title ??= textAt(parent?.input, "description");
      if (this.#byId.size >= mostRemembered) this.#byId.delete(this.#byId.keys().next().value);
    }
    this.#byId.set(report.id, withoutUndefined(subagent));
    return withoutUndefined(subagent);
  }

  #parentOf({ parentCallId, title }: Subagent, calls: readonly ToolCall[]): ToolCall | undefined {
    if (parentCallId !== undefined) return calls.find(({ id }) => id === parentCallId);
    const starters = calls.filter(({ input }) => textAt(input, "prompt") !== undefined);
    const named = starters.find(({ input }) => title !== undefined && textAt(input, "description") === title);
    return named ?? (starters.length === 1 ? starters[0] : undefined);
  }
}
