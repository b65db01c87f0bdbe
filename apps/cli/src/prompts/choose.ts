import { type CANCEL_SYMBOL, SelectPrompt } from "@clack/core";
import type { CommonOptions } from "@clack/prompts";
import { stderr } from "../output/channel.js";
import { hang } from "../output/layout.js";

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
