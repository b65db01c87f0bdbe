import type { AgentEvent, SessionUsage, Subagent, ToolCall } from "@rollcall/acp-client";
import { isFinal } from "@rollcall/acp-client/ui";
import { stderr, stdout } from "../output/channel.js";
import { clip, hang } from "../output/layout.js";
import { plain, plainLine } from "../output/plain.js";
import { reasonWithFlags, warnOfUnapproved } from "./explain.js";
import type { Renderer } from "./renderer.js";
import { createScreen } from "./screen.js";
import { summaryLines } from "./summary.js";
import { asideLines, type Page, toolLines, toolTitle } from "./tool.js";

/** For people: the answer as it streams, and a line for each step. */
export function textRenderer(
  { cwd }: { cwd?: string },
  openScreen: typeof createScreen = createScreen,
): Renderer {
  const page = (): Page => ({ style: stderr.style, columns: stderr.columns, cwd });
  const open = new Map<string, ToolCall>();
  const printed = new Set<string>();
  const reviewed = new Set<string>();
  let usage: SessionUsage = {};
  let startedAt: number | undefined;
  let activity = "";

  const subagents = new SubagentLines(page, (id) => open.get(id));
  const screen = openScreen((spinner) => {
    const titleOf = (call: ToolCall) => `${call.subagent ? "  " : ""}${toolTitle(call, page())}`;
    const titles = open.size > 0 ? [...open.values()].map(titleOf) : [activity];
    return titles.map(
      (title) => `${stderr.style.cyan(spinner)} ${stderr.style.dim(clip(title, stderr.columns - 3))}`,
    );
  });

  function settle(call: ToolCall, denial?: string) {
    const draw = (indented: Page) => toolLines(call, indented, { denial, diffs: !reviewed.has(call.id) });
    if (!printed.has(call.id)) screen.steps(subagents.ofCall(call, draw));
    printed.add(call.id);
    open.delete(call.id);
  }

  function show(event: AgentEvent) {
    if (event.type === "thought") return screen.think(event.text);
    if (event.type === "usage") usage = event.usage;
    else if (event.type === "tool") {
      if (isFinal(event.call.status)) settle(event.call);
      else if (!printed.has(event.call.id)) open.set(event.call.id, event.call);
      screen.animate();
    } else if (event.type === "permission") {
      // A person has just seen this call's diff, in the prompt.
      if (event.by === "handler") reviewed.add(event.call.id);
      if (event.decision === "deny") settle(event.call, event.by === "handler" ? "" : reasonWithFlags(event));
      screen.animate();
    } else if (event.type === "subagent") screen.steps(subagents.ofEvent(event));
    else if (event.type === "text") subagents.interrupt();
    else {
      const lines = asideLines(event, page());
      if (lines.length > 0) subagents.interrupt();
      screen.steps(lines);
    }
  }

  return {
    waiting(next) {
      activity = next;
      startedAt ??= performance.now();
      screen.animate();
    },
    event(event) {
      startedAt ??= performance.now();
      // The end of a message comes before the call that ends it, and a notice before the rewrite.
      if (event.type === "revision") show(event);
      screen.answer(event);
      if (event.type !== "revision") show(event);
      return stdout.backlog() ?? stderr.backlog();
    },
    pause: () => screen.pause(),
    end(result) {
      const elapsedMs = performance.now() - (startedAt ?? performance.now());
      screen.steps(subagents.end());
      screen.end(result ? summaryLines(result, usage, elapsedMs, page()) : []);
      if (result) warnOfUnapproved(result);
      for (const calls of [open, printed, reviewed]) calls.clear();
      startedAt = undefined;
    },
  };
}

const keptCharacters = 2000;
const shownLines = 3;

/** Lays out what subagents do, under a heading for the call that started each. */
class SubagentLines {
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
