import { setupFlags } from "./flags.js";
import type { CommandSpec, Flag } from "./types.js";

/** Moves the command's name ahead of any flags, since commander only knows a command's flags after it. */
export function commandFirst(args: readonly string[], commands: readonly CommandSpec[]): string[] {
  const takeValues = new Set(
    [...setupFlags, ...flagsOf(commands)].flatMap(({ syntax }) => /--[\w-]+(?= <)/.exec(syntax) ?? []),
  );
  for (let index = 0; index < args.length; index += 1) {
    const name = args[index] ?? "";
    if (takeValues.has(name)) index += 1;
    else if (!name.startsWith("-")) {
      const rest = args.toSpliced(index, 1);
      const subcommands = commands.find((command) => command.name === name)?.subcommands;
      return [name, ...(subcommands ? commandFirst(rest, subcommands) : rest)];
    }
  }
  return [...args];
}

function flagsOf(commands: readonly CommandSpec[]): Flag[] {
  return commands.flatMap(({ flags = [], subcommands = [] }) => [...flags, ...flagsOf(subcommands)]);
}
