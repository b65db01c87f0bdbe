import type { AgentEvent } from "@rollcall/acp-client";
import { goToOneFile, joinLines, stderr, stdout } from "../output/channel.js";
import { width } from "../output/layout.js";
import { createLive } from "../output/live.js";
import { createPlainFilter } from "../output/plain.js";
import { createAnswer } from "./answer.js";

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

/** Enough of a line's start to tell code from prose. */
const startLength = 16;

interface WordWrap {
  push(text: string): string;
  /** Another text begins, on a new line. */
  restart(): void;
}

/**
 * Breaks streamed prose between words, for a terminal. Nothing is held back: a word that turns out too long
 * is erased, and written again on the next line. Code is left alone, so that it can be copied.
 */
export function createWordWrap(columns: () => number): WordWrap {
  let column = 0;
  /** The word under the cursor, while it could still be moved. */
  let word: string | undefined = "";
  let lineStart = "";
  let fenced = false;

  function startLine() {
    column = 0;
    word = "";
    lineStart = "";
  }

  function place(piece: string): string {
    if (piece === "\n") {
      if (/^\s*(```|~~~)/.test(lineStart)) fenced = !fenced;
      startLine();
      return piece;
    }
    if (lineStart.length < startLength) lineStart += piece.slice(0, startLength);
    if (fenced || /^( {4}|\t)/.test(lineStart)) return piece;

    const limit = columns();
    const fits = column + width(piece) <= limit;
    if (piece === " ") {
      word = "";
      column = fits ? column + 1 : limit;
      return fits ? piece : "";
    }
    const begun = word;
    word = begun !== undefined && width(begun + piece) <= limit ? begun + piece : undefined;
    if (fits || word === undefined) {
      // The terminal itself breaks a word that is longer than a line.
      column = (column + width(piece)) % limit || limit;
      return piece;
    }
    const erase = begun ? `\x1b[${column - width(begun) + 1}G\x1b[K` : "";
    column = width(word);
    return `${erase}\n${word}`;
  }

  return {
    push: (text) => (text.match(/[ \n]|[^ \n]+/g) ?? []).map(place).join(""),
    restart() {
      fenced = false;
      startLine();
    },
  };
}
