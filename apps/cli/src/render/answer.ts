import type { AgentEvent } from "@rollcall/acp-client";
import { MessageFold } from "@rollcall/acp-client/ui";
import { createPlainFilter } from "../output/plain.js";

/** Picks the answer out of a turn's events: safe text, with a blank line between two messages. */
export interface Answer {
  /** What to print for this event, which is often nothing. */
  read(event: AgentEvent): string;
  /** What to print to finish the line, before something else is shown. */
  endLine(): string;
  /** What to print at the end of a turn. */
  end(): string;
}

export function createAnswer(): Answer {
  const filter = createPlainFilter();
  let messages = new MessageFold({ keepsText: false });
  let broken = false;
  /** The last two characters printed. */
  let ending = "\n\n";

  function print(text: string): string {
    if (!text) return "";
    const gap = !broken || ending === "\n\n" ? "" : ending.endsWith("\n") ? "\n" : "\n\n";
    broken = false;
    ending = (text.length > 1 ? text : ending + gap + text).slice(-2);
    return gap + text;
  }

  function endMessage(): string {
    const rest = print(filter.end());
    broken = true;
    return rest;
  }

  function endLine(): string {
    if (ending.endsWith("\n")) return "";
    ending = ".\n";
    return "\n";
  }

  return {
    read(event) {
      const rest = messages.add(event) ? endMessage() + (event.type === "tool" ? endLine() : "") : "";
      // What is printed cannot be taken back, so a rewritten message follows the old one.
      const isAnswer = event.type === "text" || (event.type === "revision" && event.of === "text");
      return isAnswer ? rest + print(filter.push(event.text)) : rest;
    },
    endLine,
    end() {
      const rest = endMessage() + endLine();
      messages = new MessageFold({ keepsText: false });
      ending = "\n\n";
      return rest;
    },
  };
}
