import { Command, CommanderError, Option } from "commander";
import manifest from "../../package.json" with { type: "json" };
import { stderr, stdout } from "../output/channel.js";
import { commandFirst } from "./command-first.js";
import { exitCodes, usageError } from "./exit-codes.js";
import { setupFlags } from "./flags.js";
import { commands } from "./table.js";
import type { CommandSpec, Flag } from "./types.js";

const programFlags = new Set(["-h", "--help", "-V", "--version"]);

/** Runs the command that the arguments name, and resolves with its exit code. */
export async function dispatch(ownArgs: readonly string[], argv: string[] | undefined): Promise<number> {
  let exitCode: number = exitCodes.ok;

  function add(parent: Command, spec: CommandSpec) {
    const command = parent.command(spec.name).description(spec.summary);
    for (const subcommand of spec.subcommands ?? []) add(command, subcommand);
    const { load, operands, takesArgv, flags = [], examples } = spec;
    if (!load) return;
    if (operands) command.arguments(operands);
    if (takesArgv) command.usage(`${command.usage()} [-- command...]`);
    for (const flag of [...flags, ...setupFlags]) command.addOption(toOption(flag));
    if (examples) command.addHelpText("after", `\nExamples:\n  ${examples.join("\n  ")}`);
    command.action(async () => {
      if (argv && !takesArgv) throw usageError(`${spec.name} takes no command after --`);
      if (argv && !argv[0]) throw usageError("There is no command after --");
      const action = await load();
      exitCode = await action({ operands: command.args, flags: command.opts() as never, argv: argv ?? [] });
    });
  }

  const program = new Command("rollcall")
    .description(
      `${manifest.description}.\nA target is an engine's id. Give any other agent's command after --.`,
    )
    .version(manifest.version)
    .enablePositionalOptions()
    .exitOverride()
    .configureOutput({ writeOut: stdout.write, writeErr: stderr.write, outputError() {} });
  for (const spec of commands) add(program, spec);

  const args = commandFirst(ownArgs, commands);
  const [first = "-"] = args;
  if (first.startsWith("-") && !programFlags.has(first)) args.unshift("probe");
  try {
    await program.parseAsync(args, { from: "user" });
    return exitCode;
  } catch (error) {
    if (!(error instanceof CommanderError)) throw error;
    if (error.exitCode === 0) return exitCodes.ok;
    if (error.code === "commander.help") return exitCodes.usage;
    const known = commands.find(({ name }) => name === args[0]);
    throw fromCommander(error, known ? `rollcall ${known.name}` : "rollcall");
  }
}

function toOption({ syntax, help, choices, repeatable, parse }: Flag): Option {
  const option = new Option(syntax, repeatable ? `${help} (repeatable)` : help);
  if (choices) return option.choices(choices);
  if (repeatable) return option.argParser((value, earlier?: string[]) => [...(earlier ?? []), value]);
  return parse ? option.argParser(parse) : option;
}

function fromCommander({ code, message }: CommanderError, command: string): Error {
  const text = message
    .replace(/^error: (.)/, (_, letter: string) => letter.toUpperCase())
    .replace("\n(", " (");
  const quote = code === "commander.excessArguments" ? "Put quotes around text with spaces. " : "";
  return usageError(text, `${quote}See ${command} --help.`);
}
