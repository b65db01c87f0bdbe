import { agentFlags, sessionFlags } from "../launch/flags.js";
import { jsonFlag, seconds } from "../program/flags.js";
import type { CommandSpec } from "../program/types.js";
import { queueFlags } from "../queue/flags.js";
import { dollars, taskFlags, wholeNumber } from "../task/flags.js";

const otherHelp: Readonly<Record<string, string>> = {
  "--approve <level>": "what is allowed, by default edits",
  "--retries <n>": "wait and go on after this many temporary failures, by default 2",
  "--cwd <dir>": "the repository of a row that names none (default: the current folder)",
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
    ...[...taskFlags, ...sessionFlags, ...agentFlags]
      .filter(({ syntax }) => !/^--(patch|worktree|host|record)\b/.test(syntax))
      .map((flag) => ({ ...flag, help: otherHelp[flag.syntax] ?? flag.help })),
    { syntax: "--timeout <seconds>", help: "how long each task may take", parse: seconds },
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
  load: async () => (await import("../commands/report.js")).report,
};
