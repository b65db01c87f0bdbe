import { InvalidArgumentError } from "commander";
import { agentFlags, ownerFlags, sessionFlags } from "../launch/flags.js";
import {
  actionsIn,
  type CommandSpec,
  formatFlag,
  jsonFlag,
  seconds,
  strictFlag,
  timeoutFlag,
  withHelp,
} from "../program/flags.js";
import { copyFlags, dollars, limitFlags, taskFlags, wholeNumber } from "./flags.js";
import { queueFlag, queueFlags } from "./queue.js";

const actions = () => import("../commands/tasks.js");
const msPerUnit: Readonly<Record<string, number>> = {
  s: 1000,
  m: 60_000,
  h: 3_600_000,
  d: 86_400_000,
  w: 604_800_000,
};

const inCopies = { "--approve": "what is allowed, by default edits" };

/** In milliseconds. */
function age(value: string): number {
  const [, amount, unit = ""] = /^(\d{1,6}(?:\.\d+)?) ?([smhdw])$/.exec(value) ?? [];
  if (value === "0" || amount) return Number(amount ?? 0) * (msPerUnit[unit] ?? 0);
  throw new InvalidArgumentError("Give a number and one of s, m, h, d or w, such as 12h or 30d.");
}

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
    subcommands: actionsIn(actions, [
      {
        name: "list",
        summary: "list them, newest first",
        flags: [
          { syntax: "--since <age>", help: "only those begun this recently, such as 7d", parse: age },
          jsonFlag,
        ],
      },
      {
        name: "show",
        summary: "print one, with its result",
        operands: "<id>",
        flags: [jsonFlag, { syntax: "--markdown", help: "print the body of a pull request" }],
      },
      {
        name: "diff",
        summary: "print its patch, for git apply",
        operands: "<id>",
      },
      {
        name: "apply",
        summary: "apply its changes, all or nothing",
        operands: "<id>",
        flags: [{ syntax: "--cwd <dir>", help: "to this work tree (default: the one that it began in)" }],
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
          timeoutFlag("stop waiting after this long; the tasks go on"),
        ],
        examples: [
          'id=$(rollcall run claude "Fix the build" --worktree --until "npm test" --detach)',
          'rollcall tasks wait "$id"',
        ],
      },
      {
        name: "cancel",
        summary: "end it, and store what it has done",
        operands: "<id>",
        flags: [jsonFlag],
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
          timeoutFlag("give up after this long"),
        ],
        examples: ['rollcall tasks resume 3fa8 "Leave the lockfile alone" --max-steps 100'],
      },
    ]).map(withQueueFlags),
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
      ...withHelp([...taskFlags, ...sessionFlags, ...agentFlags], inCopies).filter(
        ({ syntax }) => !/^--(schema|patch|worktree|branch|delegate|host|record)\b/.test(syntax),
      ),
      timeoutFlag("how long each task may take"),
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

export const compareCommand: CommandSpec = {
  name: "compare",
  summary: "give several engines one task, each in its own copy",
  operands: "[targets-then-prompt...]",
  flags: [
    { syntax: "--check <line>", help: "run this in each copy, to see whose work passes" },
    { syntax: "--apply", help: "apply the smallest passing patch" },
    ...copyFlags,
    jsonFlag,
    ...withHelp(sessionFlags, inCopies),
    ...agentFlags.filter(({ syntax }) => !/^--(host|record) /.test(syntax)),
    ...limitFlags,
    timeoutFlag("how long each agent's turn may take"),
  ],
  examples: ['rollcall compare claude codex kimi "Fix the failing test" --check "npm test"'],
  load: async () => (await import("../commands/compare.js")).compare,
};

const batchHelp = {
  ...inCopies,
  "--retries": "wait and go on after this many temporary failures, by default 2",
  "--cwd": "the repository of a row that names none (default: the current folder)",
};

export const batchCommand: CommandSpec = {
  name: "batch",
  summary: "run many tasks, each in its own copy; the same command again goes on",
  operands: "<folder-or-file...>",
  flags: [
    { syntax: "--prompt <text>", help: "the prompt of a folder, and of a row that has none" },
    { syntax: "--engine <id[:model]>", help: "run each row on this engine", repeatable: true },
    { syntax: "--repeat <n>", help: "run each row this often on each engine", parse: wholeNumber },
    { syntax: "--name <name>", help: "what to call the batch, for report" },
    {
      syntax: "--jobs <n>",
      help: "how many tasks run at once, by default 4; in a queue, the most of one engine",
      parse: wholeNumber,
    },
    { syntax: "--retry-failed", help: "run the tasks that have failed again" },
    {
      syntax: "--max-total-cost <usd>",
      help: "start no task once the batch has cost this much",
      parse: dollars,
    },
    ...queueFlags,
    jsonFlag,
    ...withHelp([...taskFlags, ...sessionFlags, ...agentFlags], batchHelp).filter(
      ({ syntax }) => !/^--(patch|worktree|host|record)\b/.test(syntax),
    ),
    timeoutFlag("how long each task may take"),
  ],
  examples: [
    'rollcall batch repos/* --prompt "Move to vitest 4" --until "npm test" --branch vitest-4',
    "rollcall batch tasks.jsonl --engine claude:opus --engine codex --repeat 3 --name choose",
  ],
  load: async () => (await import("../commands/batch.js")).batch,
};

export const reportCommand: CommandSpec = {
  name: "report",
  summary: "show a batch's results: each task, and each engine's pass rate and cost",
  operands: "[name]",
  flags: [
    {
      syntax: "--format <format>",
      help: "what to print, by default table",
      choices: ["table", "json", "csv", "markdown", "html"],
    },
    jsonFlag,
    ...queueFlags,
  ],
  examples: ["rollcall report choose", "rollcall report choose --format html > choose.html"],
  load: async () => (await import("../commands/batch.js")).report,
};

const workerHelp = {
  "--approve": "the most that a task may approve, by default the config's, else all",
  "--allow": "a task may also allow this rule",
  "--model": "the model of a task that names none",
  "--no-sandbox": "use no sandbox: whoever can write to the queue can then run anything here",
};

export const workerCommand: CommandSpec = {
  name: "worker",
  summary: "run the tasks of a queue on this machine, in the sandbox",
  flags: [
    queueFlag,
    { syntax: "--engine <id>", help: "serve this engine (default: all that answer)", repeatable: true },
    { syntax: "--jobs <n>", help: "how many tasks run at once, by default 4", parse: wholeNumber },
    {
      syntax: "--lost-after <seconds>",
      help: "after this much silence, other workers get its tasks; by default 300",
      parse: seconds,
    },
    { syntax: "--allow-repo <url>", help: "fetch only repositories under this URL", repeatable: true },
    ...withHelp([...sessionFlags, ...agentFlags, ...limitFlags], workerHelp).filter(
      ({ syntax }) => !/^--(cwd|host|record|protocol|instructions|protect|may-change) /.test(syntax),
    ),
    timeoutFlag("the longest that a task may take"),
  ],
  examples: ["rollcall worker --queue postgres://rollcall@db.internal/rollcall --engine claude --jobs 8"],
  load: async () => (await import("../commands/worker.js")).worker,
};
