import { Command, CommanderError, Option } from "commander";
import manifest from "../../package.json" with { type: "json" };
import { stderr, stdout } from "../output/channel.js";
import { exitCodes, usageError } from "./errors.js";
import { type CommandSpec, type Flag, nameOf, path, setupFlags } from "./flags.js";
import { commands } from "./table.js";

const programFlags = new Set(["-h", "--help", "-V", "--version"]);

/** Runs the command that the arguments name, and resolves with its exit code. */
export async function dispatch(ownArgs: readonly string[], argv: string[] | undefined): Promise<number> {
  let exitCode: number = exitCodes.ok;

  function add(parent: Command, spec: CommandSpec) {
    const command = parent.command(spec.name).description(spec.summary);
    for (const subcommand of spec.subcommands ?? []) add(command, subcommand);
    const { load, operands, takesArgv, flags = [] } = spec;
    if (!load) return;
    if (operands) command.arguments(operands);
    if (takesArgv) command.usage(`${command.usage()} [-- command...]`);
    for (const { flag, heading } of groupFlags([...flags, ...setupFlags])) {
      const option = toOption(flag);
      command.addOption(heading ? option.helpGroup(heading) : option);
    }
    command.addHelpText("after", () => helpAfterFlags(spec));
    command.action(async () => {
      if (argv && !takesArgv) throw usageError(`${spec.name} takes no command after --`);
      if (argv && !argv[0]) throw usageError("There is no command after --");
      const action = await load();
      const invocation = { operands: command.args, flags: command.opts() as never, argv: argv ?? [] };
      exitCode = (await action(invocation)) ?? exitCodes.ok;
    });
  }

  const program = new Command("rollcall")
    .description(
      `${manifest.description}.\nA target is an engine's id or a URL. Give any other agent's command after --.`,
    )
    .addHelpText("after", `\n${exitCodeHelp}`)
    .version(manifest.version)
    .enablePositionalOptions()
    .exitOverride()
    .configureOutput({ writeOut: stdout.write, writeErr: stderr.write, outputError() {} });

  const args = commandFirst(ownArgs, commands);
  const [first = "-"] = args;
  const known = commands.find(({ name }) => name === first);
  for (const spec of known ? [known] : commands) add(program, spec);
  if (first.startsWith("-") && !programFlags.has(first)) args.unshift("probe");
  try {
    await program.parseAsync(args, { from: "user" });
    return exitCode;
  } catch (error) {
    if (!(error instanceof CommanderError)) throw error;
    if (error.exitCode === 0) return exitCodes.ok;
    if (error.code === "commander.help") return exitCodes.usage;
    throw fromCommander(error, known?.name);
  }
}

function toOption({ syntax, help, choices, repeatable, parse }: Flag): Option {
  const option = new Option(syntax, repeatable ? `${help} (repeatable)` : help);
  if (choices) return option.choices(choices);
  if (!syntax.includes("<")) return option;
  const read = parse ?? (/<(dir|file)>/.test(syntax) ? path : String);
  if (repeatable) return option.argParser((value, earlier?: unknown[]) => [...(earlier ?? []), read(value)]);
  return option.argParser(read);
}

function fromCommander({ code, message }: CommanderError, command: string | undefined): Error {
  const text = message
    .replace(/^error: (.)/, (_, letter: string) => letter.toUpperCase())
    .replace("\n(", " (");
  const advice = code === "commander.excessArguments" ? "Put quotes around text with spaces. " : "";
  const help = `See rollcall ${command ? `${command} ` : ""}--help.`;
  return usageError(text, `${advice}${command === "run" ? adviceForRun(text) : ""}${help}`);
}

function adviceForRun(complaint: string): string {
  if (complaint.startsWith("Unknown option '--json'")) return "For JSON, give --format json. ";
  const isProse = /^Unknown option '[^'=]*\s/.test(complaint);
  return isProse ? "Send a prompt that starts with a dash on stdin, with - in its place. " : "";
}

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

/** A command with fewer flags than this lists them in one group. */
const fewFlags = 12;

/** In the order in which they are shown. A flag that is in none comes last. */
const groups: readonly (readonly [string, RegExp])[] = [
  ["Input and output", /^--(format|attach|json|record)$/],
  ["The agent", /^--(model|mode|effort|instructions|mcp-config|cwd|endpoint|env|protocol|host)$/],
  ["Approval", /^--(approve|allow|deny|strict)$/],
  ["The sandbox", /^--((no-)?sandbox|read-only|allow-(?!repo).*)$/],
  ["Conversations", /^--(session|continue|resume|(no-)?warm.*|detach|answer-timeout)$/],
  [
    "Tasks",
    /^--(schema|until|attempts|patch|apply|copy|setup|check <line>|check-(timeout|first)|protect|may-change|worktree|branch|retries|delegate)$/,
  ],
  ["Limits", /^--(max-.*|(idle-)?timeout)$/],
];

/** The flags in the order of their groups, each with its group's heading if it has one. */
function groupFlags(flags: readonly Flag[]): { flag: Flag; heading?: string }[] {
  if (flags.length < fewFlags) return flags.map((flag) => ({ flag }));
  const placeOf = (flag: Flag) => {
    const index = groups.findIndex(([, names]) => names.test(flag.syntax) || names.test(nameOf(flag)));
    return index === -1 ? groups.length : index;
  };
  return flags
    .map((flag) => ({ flag, place: placeOf(flag) }))
    .sort((left, right) => left.place - right.place)
    .map(({ flag, place }) => ({ flag, heading: `${groups[place]?.[0] ?? "Options"}:` }));
}

const approval = `Approval levels, for --approve:
  none    nothing
  reads   reading and searching in the workspace
  edits   also changing files there, except protected ones such as .git
  all     everything

Rule kinds, for --allow and --deny:
  execute:LINE            a command, where * is any text: 'execute:npm test *'
  read, search:GLOB       files to look at: 'read:docs/**'
  edit, delete, move:GLOB files to change: 'edit:src/**'
  fetch:URL               a page: 'fetch:https://example.com/*'
  mcp:SERVER[/TOOL]       the tools of an MCP server
  think, switch_mode      a plan, or a change of mode`;

const exitCodeHelp = `Exit codes:
  0    success
  1    the agent failed, or verify found a fault
  2    a mistake in the arguments or the config
  3    a timeout
  4    the agent or its sandbox is not installed, or did not start
  5    a login is needed
  6    the turn did not complete: it was cancelled, denied, refused, cut short or empty
  7    a task's check did not pass, or --strict found a call
  130  interrupted by Ctrl-C`;

/** What follows the list of a command's flags. */
function helpAfterFlags({ flags = [], examples }: CommandSpec): string {
  const approves = flags.some(({ syntax }) => syntax.startsWith("--approve "));
  const sections = [
    ...(approves ? [approval, exitCodeHelp] : []),
    ...(examples ? [`Examples:\n  ${examples.join("\n  ")}`] : []),
  ];
  return sections.map((section) => `\n${section}`).join("\n");
}
