import type { AgentEvent } from "@rollcall/acp-client";
import { stderr, stdout } from "../output/channel.js";
import { joinLines } from "../output/layout.js";
import { createLive } from "../output/live.js";
import { createPlainFilter } from "../output/plain.js";
import { createAnswer } from "./answer.js";

type Block = "answer" | "thought" | "steps" | "summary";

/** Lays a turn out in blocks with a blank line between: the answer on stdout, and all else on stderr. */
export interface Screen {
  answer(event: AgentEvent): void;
  think(text: string): void;
  print(block: "steps" | "summary", lines: readonly string[]): void;
  /** Starts the status lines, below all else. */
  animate(): void;
  /** Leaves the cursor at the start of an empty line. */
  pause(): void;
  /** Prints all that is held back. */
  flush(): void;
}

export function createScreen(status: (spinner: string) => string[]): Screen {
  const shared = stdout.isTerminal && stderr.isTerminal;
  const live = createLive(stderr, status);
  const answer = createAnswer();
  const thoughts = createPlainFilter();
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
    if (block !== current) {
      // The gap between blocks is ours to draw, so the text's own is dropped.
      text = text.replace(/^\n+/, "");
      if (!text) return;
      pause();
      if (current && newlines < 2) stderr.write("\n");
      current = block;
    }
    live.stop();
    if (block === "answer") stdout.write(text);
    else stderr.write(block === "thought" ? stderr.style.dim(text) : text);
    newlines = text.endsWith("\n\n") ? 2 : text === "\n" ? newlines + 1 : Number(text.endsWith("\n"));
  }

  function pause() {
    live.stop();
    if (current === "answer") stdout.write(answer.endLine());
    else if (newlines === 0) stderr.write("\n");
    newlines ||= 1;
  }

  const endThought = () => write("thought", thoughts.end());

  return {
    answer(event) {
      const text = answer.read(event);
      if (text || event.type === "tool") endThought();
      write("answer", text);
    },
    think: (text) => write("thought", thoughts.push(text)),
    print: (block, lines) => write(block, joinLines(lines)),
    animate() {
      if (!shared) return;
      if (newlines === 0) pause();
      live.start();
    },
    pause,
    flush() {
      endThought();
      write("answer", answer.end());
      pause();
    },
  };
}
