import { setupFlags } from "../program/flags.js";
import type { CommandSpec, Flag } from "../program/types.js";
import { scripts } from "./scripts.js";

/** The words that can come next, or the kind of name that can. An empty list leaves the word to the shell. */
export type Expected = readonly string[] | "engines" | "conversations" | "hosts";

const namesForFlags: Readonly<Record<string, Expected>> = {
  "--session": "conversations",
  "--host": "hosts",
  "--engine": "engines",
  "--native": "engines",
  "--skip": "engines",
  "--drop": "engines",
};

const nameOf = ({ syntax }: Flag) => syntax.split(" ")[0] ?? "";

/** `before` is the words after `rollcall`, and `begun` is the start of the next. */
export function expectedAfter(
  before: readonly string[],
  begun: string,
  commands: readonly CommandSpec[],
): Expected {
  if (before.includes("--")) return [];
  let command: Partial<CommandSpec> = { subcommands: commands };
  let operands = 0;
  let needsValue: Flag | undefined;
  const flags = () => [...(command.flags ?? []), ...setupFlags];

  for (const word of before) {
    // Bash splits `--flag=value` into three words.
    if (word === "=") continue;
    if (needsValue) needsValue = undefined;
    else if (word.startsWith("--")) needsValue = flags().find(({ syntax }) => syntax.startsWith(`${word} <`));
    else if (command.subcommands) command = command.subcommands.find(({ name }) => name === word) ?? {};
    else operands++;
  }

  if (needsValue) return needsValue.choices ?? namesForFlags[nameOf(needsValue)] ?? [];
  if (begun.startsWith("-")) return [...flags().map(nameOf), "--help"];
  if (command.subcommands) return command.subcommands.map(({ name }) => name);
  const names = command.operands?.split(" ") ?? [];
  const operand = names[operands] ?? names.find((name) => name.includes("...")) ?? "";
  if (/target|engine/.test(operand)) return "engines";
  if (operand.startsWith("<name")) return "conversations";
  return operand === "<shell>" ? Object.keys(scripts) : [];
}
