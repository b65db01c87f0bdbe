import type { AgentEvent, PlanEntry } from "@rollcall/acp-client";
import { hang } from "../output/layout.js";
import { plain, plainLine } from "../output/plain.js";
import type { Page } from "./tool.js";

/** The lines for an event that is neither a message nor a tool call. Most have none. */
export function asideLines(event: AgentEvent, page: Page): string[] {
  const { dim, yellow, red } = page.style;
  const note = (text: string) => hang("· ", text, page.columns).map(dim);
  switch (event.type) {
    case "notice": {
      const text = plain(event.text).trim();
      if (event.level !== "error" && event.level !== "warning") return note(text);
      return hang(`${(event.level === "error" ? red : yellow)("!")} `, text, page.columns);
    }
    case "plan":
      if (event.entries.length === 0) return event.markdown ? note(plain(event.markdown).trim()) : [];
      return event.entries.flatMap((entry) => planLines(entry, page));
    case "question": {
      if (event.answers) return [];
      const { kind, questions } = event.request;
      const subject = kind === "plan" ? "a plan" : `a question: ${plainLine(questions[0]?.text ?? "")}`;
      return hang(`${yellow("?")} `, `Declined ${subject}`, page.columns);
    }
    case "media":
      return event.of === "user"
        ? []
        : note(`Not shown: ${plainLine(event.uri ?? event.mimeType ?? "media")}`);
    case "revision":
      return event.of === "text" ? note("The agent rewrote its message.") : [];
    default:
      return [];
  }
}

function planLines({ content, status }: PlanEntry, { style, columns }: Page): string[] {
  const text = plainLine(content);
  if (status === "completed") return hang("[x] ", text, columns).map(style.dim);
  return hang(status === "in_progress" ? `${style.cyan("[>]")} ` : "[ ] ", text, columns);
}
