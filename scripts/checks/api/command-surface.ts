import { exitCodes } from "../../../apps/cli/src/program/errors.js";
import { type CommandSpec, type Flag, setupFlags } from "../../../apps/cli/src/program/flags.js";
import { commands } from "../../../apps/cli/src/program/table.js";

/** The commands, flags and exit codes, without their help. */
export function commandSurface(): string {
  const codes = Object.entries(exitCodes).map(([name, code]) => `  ${code} ${name}`);
  const blocks = [
    ["Every command", ...flagLines(setupFlags)],
    ...commands
      .flatMap((command) => usages("rollcall", command))
      .sort(([a = ""], [b = ""]) => a.localeCompare(b, "en")),
    ["Exit codes", ...codes],
  ];
  return blocks.map((lines) => lines.join("\n")).join("\n\n");
}

function usages(
  parent: string,
  { name, operands, takesArgv, flags = [], subcommands = [], load }: CommandSpec,
): string[][] {
  const line = [parent, name, operands, takesArgv && "[-- command...]"].filter(Boolean).join(" ");
  const own = load ? [[line, ...flagLines(flags)]] : [];
  return [...own, ...subcommands.flatMap((subcommand) => usages(`${parent} ${name}`, subcommand))];
}

function flagLines(flags: readonly Flag[]): string[] {
  return flags
    .map(({ syntax, choices, repeatable }) =>
      [" ", syntax, choices && `(${choices.join(", ")})`, repeatable && "(repeatable)"]
        .filter(Boolean)
        .join(" "),
    )
    .sort();
}
