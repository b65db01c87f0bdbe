import type { AgentEvent } from "@rollcall/acp-client";
import { goToOneFile, stderr, stdout } from "../output/channel.js";
import { joinLines } from "../output/layout.js";
import { createLive } from "../output/live.js";
import { createPlainFilter } from "../output/plain.js";
import { createAnswer } from "./answer.js";
import { createWordWrap } from "./word-wrap.js";

type Block = "answer" | "thought" | "steps" | "summary" | "foreign";

/** Lays a turn out in blocks with a blank line between: the answer on stdout, and all else on stderr. */
export interface Screen {
  answer(event: AgentEvent): void;
  think(text: string): void;
  steps(lines: readonly string[]): void;
  /** Starts the status lines, below all else. */
  animate(): void;
  /** Leaves the cursor at the start of an empty line, for another writer. */
  pause(): void;
  /** Prints all that is held back, then the summary, and starts afresh. */
  end(summary: readonly string[]): void;
}

export function createScreen(status: (spinner: string) => string[]): Screen {
  const shared = stdout.isTerminal && stderr.isTerminal;
  const merged = !shared && goToOneFile();
  const live = createLive(stderr, status);
  const answer = createAnswer();
  const thoughts = createPlainFilter();
  const wrap = createWordWrap(() => stdout.columns);
  let current: Block | undefined;
  /** How many newlines end the block so far. */
  let newlines = 1;

  function write(block: Block, text: string) {
    if (!text) return;
    // In a file or a pipe, the answer shares no line with the rest.
    if (block === "answer" && !shared) {
      if (current === "thought") pause();
      return stdout.write(text);
    }
    if (merged) stdout.write(answer.endLine());
    if (block !== current) {
      // The gap between blocks is ours to draw, so the text's own is dropped.
      text = text.replace(/^\n+/, "");
      if (!text) return;
      pause();
      if (current && newlines < 2) stderr.write("\n");
      current = block;
    }
    live.stop();
    const shown = shared && (block === "answer" || block === "thought") ? wrap.push(text) : text;
    if (block === "answer") stdout.write(shown);
    else stderr.write(block === "thought" ? stderr.style.dim(shown) : shown);
    newlines = text.endsWith("\n\n") ? 2 : text === "\n" ? newlines + 1 : Number(text.endsWith("\n"));
  }

  function pause() {
    live.stop();
    if (current === "answer") stdout.write(answer.endLine());
    else if (newlines === 0) stderr.write("\n");
    newlines ||= 1;
    wrap.restart();
  }

  const endThought = () => write("thought", thoughts.end());

  return {
    answer(event) {
      const text = answer.read(event);
      if (text || event.type === "tool") endThought();
      write("answer", text);
    },
    think: (text) => write("thought", thoughts.push(text)),
    steps: (lines) => write("steps", joinLines(lines)),
    animate() {
      if (!shared) return;
      if (newlines === 0) pause();
      live.start();
    },
    pause() {
      pause();
      current &&= "foreign";
      newlines = 1;
    },
    end(summary) {
      endThought();
      write("answer", answer.end());
      write("summary", joinLines(summary));
      pause();
      current = undefined;
    },
  };
}
