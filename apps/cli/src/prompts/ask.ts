import { setTimeout as sleep } from "node:timers/promises";
import { SelectPrompt } from "@clack/core";
import { type CANCEL_SYMBOL, type CommonOptions, isCancel } from "@clack/prompts";
import { stderr } from "../output/channel.js";
import { hang, wrapAsIs } from "../output/layout.js";

export interface Asking {
  /** The prompt closes when this fires. */
  signal: AbortSignal;
  cwd?: string;
  /** Ctrl-C or Esc was pressed. A prompt reads keys raw, so no signal comes of it. */
  onInterrupt(this: void): void;
}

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
  const rows = lines.flatMap((line) => wrapAsIs(line, stderr.columns - 3));
  return `\n${rows.map((row) => `${bar}  ${row}\n`).join("")}`;
}

export interface KeyedChoice<Value> {
  value: Value;
  label: string;
  /** Chooses it at once. */
  key?: string;
}

/** Like clack's `select`, where a choice can also have a key of its own. */
export async function chooseOrPress<Value>(
  message: string,
  choices: KeyedChoice<Value>[],
  options: CommonOptions,
): Promise<Value | typeof CANCEL_SYMBOL> {
  const { cyan, dim, green } = stderr.style;
  const prompt = new SelectPrompt({
    ...options,
    options: choices,
    render() {
      const bar = dim("│");
      if (this.state === "cancel") return `${bar}\n${dim("■")}  ${message}`;
      if (this.state === "submit")
        return `${bar}\n${green("◇")}  ${message}\n${bar}  ${dim(choices[this.cursor]?.label ?? "")}`;
      const rows = choices.flatMap(({ label, key }, index) => {
        const lead = `${index === this.cursor ? green("●") : dim("○")} `;
        return hang(lead, `${label}${key ? dim(` (${key})`) : ""}`, stderr.columns - 4).map(
          (line) => `${cyan("│")}  ${line}`,
        );
      });
      return [bar, `${cyan("◆")}  ${message}`, ...rows, `${cyan("└")}\n`].join("\n");
    },
  });

  // A key counts only when it comes alone, so that a paste does not answer with a letter of its own.
  let lastRead = "";
  const noteRead = (keys: Buffer | string) => void (lastRead = String(keys).toLowerCase());
  process.stdin.prependListener("data", noteRead);
  prompt.on("key", () => {
    const index = choices.findIndex(({ key }) => key === lastRead);
    if (index !== -1) Object.assign(prompt, { cursor: index, value: choices[index]?.value, state: "submit" });
  });
  const answer = await prompt.prompt().finally(() => process.stdin.off("data", noteRead));
  return answer as Value | typeof CANCEL_SYMBOL;
}
