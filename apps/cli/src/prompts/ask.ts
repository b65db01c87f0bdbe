import { setTimeout as sleep } from "node:timers/promises";
import { type CANCEL_SYMBOL, type CommonOptions, isCancel } from "@clack/prompts";
import { wrapAnsi } from "fast-wrap-ansi";
import { stderr } from "../output/channel.js";
import type { Asking } from "./at-terminal.js";

/** Runs one of clack's prompts under a preface. Resolves with nothing when it is withdrawn or interrupted. */
export async function ask<Value>(
  { signal, onInterrupt }: Asking,
  preface: readonly string[],
  prompt: (options: CommonOptions) => Promise<Value | typeof CANCEL_SYMBOL>,
): Promise<Value | undefined> {
  const typed = await takeTypeAhead();
  if (preface.length > 0) stderr.write(quote(preface));
  stderr.flush();
  const value =
    signal.aborted || typed.includes("\x03") ? undefined : await prompt({ output: process.stderr, signal });
  if (value !== undefined && !isCancel(value)) return value;
  // clack only strikes out the option under the cursor, which in copied text reads as if it were chosen.
  stderr.write(`${stderr.style.dim("└  Not answered")}\n`);
  if (!signal.aborted) onInterrupt();
  return undefined;
}

/** An Enter pressed while the agent worked must not answer a question that nobody has seen. */
async function takeTypeAhead(): Promise<string> {
  let typed = "";
  const take = (keys: Buffer | string) => {
    typed += String(keys);
  };
  const wasRaw = process.stdin.isRaw;
  process.stdin.setRawMode(true).on("data", take).resume();
  await sleep(20);
  // Timers run before reads, so a busy process needs one more pass to be sure that it has read.
  await new Promise(setImmediate);
  process.stdin.off("data", take).setRawMode(wasRaw).pause();
  return typed;
}

/** A bar down the side, wrapped lines included, keeps the agent's text from passing for ours. */
function quote(lines: readonly string[]): string {
  const bar = stderr.style.dim("│");
  const wrap = (line: string) =>
    wrapAnsi(line, Math.max(stderr.columns - 3, 10), { hard: true, trim: false });
  const rows = lines.flatMap((line) => wrap(line.replaceAll("\t", "    ")).split("\n"));
  return `\n${rows.map((row) => `${bar}  ${row}\n`).join("")}`;
}
