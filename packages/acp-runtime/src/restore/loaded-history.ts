import type { AgentEvent } from "@rollcall/acp-client";
import { agentKeptTurn } from "../log/state.js";
import type { StoredTurn } from "../types/stored.js";

const sampleLength = 40;

/** What an agent replays in a load, as evidence of what it remembers. */
export class LoadedHistory {
  /** Some agents replay a preamble of their own as a user's message, even of a session that they have lost. */
  hasAnswer = false;
  readonly #texts: string[] = [];

  add(event: AgentEvent): void {
    if (event.type === "user" || event.type === "text") this.#texts.push(event.text);
    this.hasAnswer ||= event.type === "text" || event.type === "thought" || event.type === "tool";
  }

  /** Whether it has this turn's prompt, and after that the end of its answer, if the turn got that far. */
  includesTurn({ prompt, entries, outcome }: StoredTurn): boolean {
    const shown = withoutSpace(this.#texts.join(""));
    const asked = shown.indexOf(sampleOf(prompt));
    const answer = agentKeptTurn(outcome) ? entries.findLast(({ type }) => type === "text") : undefined;
    return asked !== -1 && shown.includes(answer && "text" in answer ? sampleOf(answer.text) : "", asked);
  }
}

/** The end of a text, after any credential that the log has masked. */
function sampleOf(text: string): string {
  return withoutSpace(text.split("***").findLast((part) => part.trim()) ?? "").slice(-sampleLength);
}

function withoutSpace(text: string): string {
  return text.replace(/\s+/g, "");
}
