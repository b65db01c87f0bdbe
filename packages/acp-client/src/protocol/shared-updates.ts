import { entriesOf, fieldsOf, textOf, withoutUndefined } from "@rollcall/helpers";
import type { UpdateReaders } from "../session/feed.js";
import type { PlanEntry, SlashCommand } from "../types/events.js";
import { readConfigOptions } from "../wire/session-results.js";
import { readSessionUsage } from "../wire/usage.js";

export function readPlanEntries(raw: unknown): PlanEntry[] {
  return entriesOf(raw).flatMap(({ content, status, priority }) =>
    typeof content === "string"
      ? withoutUndefined({ content, status: textOf(status) ?? "pending", priority: textOf(priority) })
      : [],
  );
}

export function readCommands(raw: unknown): SlashCommand[] {
  return entriesOf(raw).flatMap(({ name, description, input }) =>
    typeof name === "string"
      ? withoutUndefined({ name, description: textOf(description), hint: textOf(fieldsOf(input).hint) })
      : [],
  );
}

/** The updates that mean the same in every version. */
export const sharedUpdates: UpdateReaders = {
  agent_message_chunk: (update, feed) => feed.chunk("text", update),
  agent_thought_chunk: (update, feed) => feed.chunk("thought", update),
  user_message_chunk: (update, feed) => feed.chunk("user", update),
  usage_update: (update, feed) => feed.reportUsage(readSessionUsage(update), update),
  available_commands_update: (update, feed) =>
    feed.reportCommands(readCommands(update.availableCommands), update),
  config_option_update(update, feed) {
    feed.settings.replaceConfig(readConfigOptions(update.configOptions));
    feed.reportSettings(update);
  },
  plan_update(raw, feed) {
    const { entries, content } = fieldsOf(raw.plan);
    feed.emit(
      withoutUndefined({ type: "plan", entries: readPlanEntries(entries), markdown: textOf(content), raw }),
    );
  },
  session_info_update(raw, feed) {
    const title = textOf(raw.title);
    feed.emit(title ? { type: "title", title, raw } : { type: "other", name: "session_info_update", raw });
  },
  subagent_update(raw, feed) {
    const [id, title, state] = [textOf(raw.sessionId), textOf(raw.title), textOf(fieldsOf(raw.state).state)];
    if (id !== undefined)
      feed.emit(withoutUndefined({ type: "subagent", subagent: { id, title }, state, raw }));
  },
  notice(raw, feed) {
    const text = [textOf(raw.title), textOf(raw.description)].filter(Boolean).join(": ");
    feed.emit({ type: "notice", level: textOf(raw.severity) ?? "info", text, raw });
  },
};
