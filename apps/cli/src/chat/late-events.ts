import type { AgentEvent } from "@rollcall/acp-client";
import type { Terminal } from "../prompts/at-terminal.js";
import type { Renderer } from "../render/renderer.js";
import type { Input } from "./input.js";

const gatherMs = 300;
const visible = new Set<string>(["text", "thought", "tool", "plan", "notice", "permission", "media"]);

/** What an agent says between turns. It is shown in batches, above the line that is being typed. */
export class LateEvents {
  readonly #renderer: Renderer;
  readonly #input: Input;
  readonly #terminal: Terminal;
  #events: AgentEvent[] = [];
  #showing = false;
  #timer: NodeJS.Timeout | undefined;

  constructor(renderer: Renderer, input: Input, terminal: Terminal) {
    this.#terminal = terminal;
    this.#renderer = renderer;
    this.#input = input;
  }

  add(event: AgentEvent): void {
    // The renderer prints nothing for this until a turn ends.
    if (event.type === "usage") return void this.#renderer.event(event);
    if (!visible.has(event.type)) return;
    this.#events.push(event);
    if (this.#showing) this.#timer ??= setTimeout(() => void this.#flushWhenFree(), gatherMs);
  }

  async showWhile<Result>(task: () => Promise<Result>): Promise<Result> {
    this.flush();
    this.#showing = true;
    try {
      return await task();
    } finally {
      this.#showing = false;
      this.flush();
    }
  }

  flush(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    for (const event of this.#events.splice(0)) void this.#renderer.event(event);
    this.#renderer.end();
  }

  /** Nothing is drawn over an open prompt, or into a turn that has begun meanwhile. */
  async #flushWhenFree(): Promise<void> {
    await this.#terminal.whenFree();
    if (this.#showing) await this.#input.lend(() => this.flush());
  }
}
