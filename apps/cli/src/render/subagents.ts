import type { AgentEvent, Subagent, ToolCall } from "@rollcall/acp-client";
import { clip, hang } from "../output/layout.js";
import { plain, plainLine } from "../output/plain.js";
import { type Page, toolTitle } from "./tool.js";

const keptCharacters = 2000;
const shownLines = 3;

/** Lays out what subagents do, under a heading for the call that started each. */
export class SubagentLines {
  readonly #page: () => Page;
  readonly #findCall: (id: string) => ToolCall | undefined;
  /** The end of what each has said, and that is not shown yet. */
  readonly #said = new Map<string, { subagent: Subagent; text: string }>();
  /** The subagent whose lines were the last to be printed. */
  #current: string | undefined;

  constructor(page: () => Page, findCall: (id: string) => ToolCall | undefined) {
    this.#page = page;
    this.#findCall = findCall;
  }

  /** The lines of a call that has ended, after what its subagent, or the one that it started, had said. */
  ofCall({ id, subagent }: ToolCall, draw: (page: Page) => string[]): string[] {
    const said = this.#takeSaid((other) => other.id === subagent?.id || other.parentCallId === id);
    if (subagent) return [...said, ...this.#under(subagent, draw(this.#indented()))];
    this.interrupt();
    return [...said, ...draw(this.#page())];
  }

  ofEvent({ subagent, text, state }: Extract<AgentEvent, { type: "subagent" }>): string[] {
    if (text) {
      const all = (this.#said.get(subagent.id)?.text ?? "") + text;
      // It is cut at a space, so that no half of a key escapes the mask.
      const kept = all.length > keptCharacters ? all.slice(-keptCharacters).replace(/^\S*/, "") : all;
      this.#said.set(subagent.id, { subagent, text: kept });
    }
    return state === "idle" ? this.#takeSaid(({ id }) => id === subagent.id) : [];
  }

  /** Something else was printed, so the next line of a subagent needs its heading again. */
  interrupt(): void {
    this.#current = undefined;
  }

  end(): string[] {
    const lines = this.#takeSaid(() => true);
    this.interrupt();
    return lines;
  }

  #takeSaid(matches: (subagent: Subagent) => boolean): string[] {
    const { style, columns } = this.#indented();
    return [...this.#said.values()]
      .filter(({ subagent }) => matches(subagent))
      .flatMap(({ subagent, text }) => {
        this.#said.delete(subagent.id);
        const lines = hang("", plain(text).trim(), Math.min(columns, 400) - 2).filter(Boolean);
        const shown = lines.length > shownLines ? ["…", ...lines.slice(-shownLines)] : lines;
        return this.#under(
          subagent,
          shown.map((line) => style.dim(`│ ${line}`)),
        );
      });
  }

  #under({ id, title, parentCallId }: Subagent, lines: readonly string[]): string[] {
    if (lines.length === 0) return [];
    const page = this.#page();
    const parent = parentCallId === undefined ? undefined : this.#findCall(parentCallId);
    const name = parent ? toolTitle(parent, page) : plainLine(title ?? "A subagent");
    const heading = this.#current === id ? [] : [`${page.style.cyan("▸")} ${clip(name, page.columns - 2)}`];
    this.#current = id;
    return [...heading, ...lines.map((line) => `  ${line}`)];
  }

  #indented(): Page {
    const page = this.#page();
    return { ...page, columns: page.columns - 2 };
  }
}
