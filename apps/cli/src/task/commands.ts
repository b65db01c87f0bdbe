import { InvalidArgumentError } from "commander";
import { agentFlags, ownerFlags, sessionFlags } from "../launch/flags.js";
import { formatFlag, jsonFlag, seconds } from "../program/flags.js";
import type { CommandSpec, Flag } from "../program/types.js";
import { queueFlag, queueFlags } from "../queue/flags.js";
import { taskFlags, wholeNumber } from "./flags.js";

const actions = () => import("../commands/tasks.js");
const msPerUnit: Readonly<Record<string, number>> = {
  s: 1000,
  m: 60_000,
  h: 3_600_000,
  d: 86_400_000,
  w: 604_800_000,
};

/** In milliseconds. */
function age(value: string): number {
  const [, amount, unit = ""] = /^(\d{1,6}(?:\.\d+)?) ?([smhdw])$/.exec(value) ?? [];
  if (value === "0" || amount) return Number(amount ?? 0) * (msPerUnit[unit] ?? 0);
  throw new InvalidArgumentError("Give a number and one of s, m, h, d or w, such as 12h or 30d.");
}

const strictFlag: Flag = {
  syntax: "--strict",
  help: "exit with 7 if a call was denied, or ran without approval",
};

/** A task in a queue goes on only with its batch. */
function withQueueFlags(command: CommandSpec): CommandSpec {
  return command.name === "resume"
    ? command
    : { ...command, flags: [...(command.flags ?? []), ...queueFlags] };
}

export const taskCommands: readonly CommandSpec[] = [
  {
    name: "tasks",
    summary: "list, show, apply, wait for or resume the tasks that run has stored",
    subcommands: [
      {
        name: "list",
        summary: "list them, newest first",
        flags: [
          { syntax: "--since <age>", help: "only those begun this recently, such as 7d", parse: age },
          jsonFlag,
        ],
        load: async () => (await actions()).list,
      },
      {
        name: "show",
        summary: "print one, with its result",
        operands: "<id>",
        flags: [jsonFlag, { syntax: "--markdown", help: "print the body of a pull request" }],
        load: async () => (await actions()).show,
      },
      {
        name: "diff",
        summary: "print its patch, for git apply",
        operands: "<id>",
        load: async () => (await actions()).diff,
      },
      {
        name: "apply",
        summary: "apply its changes, all or nothing",
        operands: "<id>",
        flags: [{ syntax: "--cwd <dir>", help: "to this work tree (default: the one that it began in)" }],
        load: async () => (await actions()).apply,
      },
      {
        name: "wait",
        summary: "wait for them, and give the exit code that run would",
        operands: "<id...>",
        flags: [
          { syntax: "--any", help: "return when one ends, or with 6 when one needs an answer" },
          formatFlag,
          jsonFlag,
          strictFlag,
          {
            syntax: "--timeout <seconds>",
            help: "stop waiting after this long; the tasks go on",
            parse: seconds,
          },
        ],
        examples: [
          'id=$(rollcall run claude "Fix the build" --worktree --until "npm test" --detach)',
          'rollcall tasks wait "$id"',
        ],
        load: async () => (await actions()).wait,
      },
      {
        name: "cancel",
        summary: "end it, and store what it has done",
        operands: "<id>",
        flags: [jsonFlag],
        load: async () => (await actions()).cancel,
      },
      {
        name: "resume",
        summary: "go on after a kill, a limit or a failed check",
        operands: "<id> [text]",
        takesArgv: true,
        flags: [
          formatFlag,
          ...[...ownerFlags, ...taskFlags, ...sessionFlags, ...agentFlags].filter(
            ({ syntax }) => !/^--((no-)?warm|worktree|check-first|patch|cwd|host|record)/.test(syntax),
          ),
          strictFlag,
          { syntax: "--timeout <seconds>", help: "give up after this long", parse: seconds },
        ],
        examples: ['rollcall tasks resume 3fa8 "Leave the lockfile alone" --max-steps 100'],
        load: async () => (await actions()).resume,
      },
    ].map(withQueueFlags),
  },
  {
    name: "mcp",
    summary: "serve tools over MCP on stdio, with which an agent hands tasks to others",
    flags: [
      {
        syntax: "--engine <id>",
        help: "offer this engine (default: all that are installed)",
        repeatable: true,
      },
      { syntax: "--jobs <n>", help: "the most tasks at once, by default 4", parse: wholeNumber },
      ...[...taskFlags, ...sessionFlags, ...agentFlags].filter(
        ({ syntax }) => !/^--(schema|patch|worktree|branch|delegate|host|record)\b/.test(syntax),
      ),
      { syntax: "--timeout <seconds>", help: "how long each task may take", parse: seconds },
    ],
    examples: ['rollcall mcp --sandbox --approve all --until "npm test" --max-steps 200'],
    load: async () => (await import("../commands/mcp.js")).mcp,
  },
  {
    name: "prune",
    summary: "remove old tasks that have ended, with their conversations and patches",
    flags: [
      { syntax: "--older-than <age>", help: "how long ago they ended, such as 30d", parse: age },
      { syntax: "--dry-run", help: "only say what would go" },
      { ...queueFlag, help: "prune the queue in this PostgreSQL database, in place of this machine" },
      jsonFlag,
    ],
    examples: ["rollcall prune --older-than 30d --dry-run"],
    load: async () => (await actions()).prune,
  },
];
