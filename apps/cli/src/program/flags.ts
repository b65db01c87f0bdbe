// How a command is declared, and the flags that many commands share.
import { InvalidArgumentError } from "commander";

export interface Flag {
  /** In commander's notation, such as `--cwd <dir>`. */
  syntax: string;
  help: string;
  choices?: readonly string[];
  /** May be given several times, and arrives as a list. */
  repeatable?: boolean;
  /** Throws commander's `InvalidArgumentError`. */
  parse?: (value: string) => unknown;
}

/** What every command takes. */
export interface SetupFlags {
  config?: string;
  plugin?: string[];
}

export interface Invocation<Flags = object> {
  operands: string[];
  flags: Flags & SetupFlags & { json?: boolean };
  /** The agent's own command line: all that follows `--`. Empty without one. */
  argv: string[];
}

/** Resolves with the exit code, or with nothing for success. The caller prints what it throws, and chooses its code. */
type Action = (invocation: Invocation<never>) => Promise<number | void>;

export interface CommandSpec {
  name: string;
  summary: string;
  /** In commander's notation, such as `<name> [other]`. */
  operands?: string;
  /** Takes an agent's command line after `--`. */
  takesArgv?: boolean;
  flags?: readonly Flag[];
  examples?: readonly string[];
  /** Imports the command only when it runs, so that no command pays for another. */
  load?: () => Promise<Action>;
  /** In place of `load`, or beside it. */
  subcommands?: readonly CommandSpec[];
}

/** Node's timers overflow past this. */
const maxSeconds = Math.floor(2 ** 31 / 1000);

/** Subcommands whose actions are the functions of the same names in one module. */
export function actionsIn<Name extends string>(
  load: () => Promise<Record<NoInfer<Name>, Action>>,
  specs: readonly (CommandSpec & { name: Name })[],
): CommandSpec[] {
  return specs.map((spec) => ({ ...spec, load: async () => (await load())[spec.name] }));
}

export function seconds(value: string): number {
  if (/^\d*\.?\d+$/.test(value) && Number(value) <= maxSeconds) return Number(value);
  throw new InvalidArgumentError(`Give a number of seconds, such as 90 or 0.5, up to ${maxSeconds}.`);
}

/** An unset variable in a script leaves an empty path, which must not come to mean the current folder. */
export function path(value: string): string {
  if (value) return value;
  throw new InvalidArgumentError("The path is empty.");
}

function protocolVersion(value: string): number {
  if (value === "1" || value === "2") return Number(value);
  throw new InvalidArgumentError("Rollcall speaks versions 1 and 2 of the protocol.");
}

export const setupFlags: readonly Flag[] = [
  { syntax: "--config <file>", help: "read this config file in place of your own" },
  { syntax: "--plugin <module>", help: "load a plugin", repeatable: true },
];

export const jsonFlag: Flag = { syntax: "--json", help: "print JSON" };

export const protocolFlag: Flag = {
  syntax: "--protocol <n>",
  help: "the ACP version to offer: 1, or 2 (a preview)",
  parse: protocolVersion,
};

export const formatFlag: Flag = {
  syntax: "--format <format>",
  help: "what to print, by default text",
  choices: ["text", "quiet", "json", "result"],
};

export const strictFlag: Flag = {
  syntax: "--strict",
  help: "exit with 7 if a call was denied, or ran without approval",
};

export function timeoutFlag(help: string): Flag {
  return { syntax: "--timeout <seconds>", help, parse: seconds };
}

/** The same flags, where some have another meaning for one command. `help` is by the flag's name. */
export function withHelp(flags: readonly Flag[], help: Readonly<Record<string, string>>): Flag[] {
  return flags.map((flag) => ({ ...flag, help: help[nameOf(flag)] ?? flag.help }));
}

/** Such as `--cwd`. */
export function nameOf({ syntax }: Flag): string {
  return syntax.split(" ")[0] ?? "";
}
