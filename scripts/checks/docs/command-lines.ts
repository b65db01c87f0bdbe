import { parse } from "shell-quote";
import { commandFirst } from "../../../apps/cli/src/program/dispatch.js";
import { type CommandSpec, setupFlags } from "../../../apps/cli/src/program/flags.js";
import { commands } from "../../../apps/cli/src/program/table.js";
import type { Example } from "./pages.js";

const programFlags = new Set(["-h", "--help", "-V", "--version"]);

/** Finds `rollcall` lines that name a command, flag or choice that the command does not have. */
export function checkCommandLines(examples: readonly Example[]): string[] {
  return examples
    .filter(({ language }) => language === "sh")
    .flatMap(({ file, line, code }) =>
      code
        .replaceAll("\\\n", " ")
        .split("\n")
        .flatMap(simpleCommands)
        .flatMap((words) => {
          const args = ownArguments(words);
          return args
            ? argumentFaults(args).map((fault) => `${file}:${line}: ${fault}, in: ${words.join(" ")}`)
            : [];
        }),
    );
}

/** The words of each command in a pipeline or a list. */
function simpleCommands(line: string): string[][] {
  const found: string[][] = [[]];
  for (const token of parse(line.replace(/^\$ /, ""), (name) => `$${name}`)) {
    if (typeof token === "string") found.at(-1)?.push(token);
    else if ("pattern" in token) found.at(-1)?.push(token.pattern);
    else found.push([]);
  }
  return found;
}

/** What Rollcall itself reads of a command, however it is started. Nothing, if it is another program. */
function ownArguments(words: string[]): string[] | undefined {
  const program = words.findIndex((word) => !/^\w+=/.test(word));
  const at = words.findIndex(
    (word, index) =>
      (word === "rollcall" && index === program) ||
      (word === "cli" && /^pnpm(@|$)/.test(words[index - 1] ?? "")) ||
      (words[program] === "npx" && /^(@rollcall\/cli|rollcall|git\+.*)$/.test(word)) ||
      word.endsWith("dist/rollcall.js"),
  );
  const end = words.indexOf("--", at);
  return at === -1 ? undefined : words.slice(at + 1, end === -1 ? undefined : end);
}

function argumentFaults(given: string[]): string[] {
  const args = commandFirst(given, commands);
  if ((args[0] ?? "-").startsWith("-")) args.unshift("probe");
  let choices: readonly CommandSpec[] | undefined = commands;
  let command: CommandSpec | undefined;
  while (choices && args[0] !== undefined && !args[0].startsWith("-")) {
    const name = args.shift();
    command = choices.find((spec) => spec.name === name);
    if (!command) return name === "help" ? [] : [`there is no command ${name}`];
    choices = command.subcommands;
  }
  return command ? flagFaults(command, args) : [];
}

function flagFaults({ name, flags = [] }: CommandSpec, args: string[]): string[] {
  const faults: string[] = [];
  for (let word = args.shift(); word !== undefined; word = args.shift()) {
    if (!/^-./.test(word) || programFlags.has(word)) continue;
    const [written = "", inline] = word.split("=");
    const flag = [...flags, ...setupFlags].find(({ syntax }) => syntax.split(/,? /).includes(written));
    const value = inline ?? (flag?.syntax.includes("<") ? args.shift() : undefined);
    if (!flag) faults.push(`${name} has no flag ${written}`);
    else if (flag.choices?.includes(value ?? "") === false) faults.push(`${written} cannot be ${value}`);
  }
  return faults;
}
