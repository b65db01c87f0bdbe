import type { VendorContext } from "@rollcall/acp-client";
import { textAt, valueAt } from "@rollcall/helpers";

const states = new Map([
  ["subagent_spawned", "running"],
  ["subagent_finished", "idle"],
]);

/** A subagent has a session of its own, which Grok announces in its own way. */
export function reportSubagent(params: unknown, context: VendorContext): void {
  const update = valueAt(params, "update");
  const state = states.get(textAt(update, "sessionUpdate") ?? "");
  const id = textAt(update, "child_session_id");
  if (state === undefined || id === undefined) return;
  context.emit({
    type: "subagent",
    subagent: { id, title: textAt(update, "description") },
    state,
    raw: params,
  });
}
