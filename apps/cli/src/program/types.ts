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
  flags: Flags & SetupFlags;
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
