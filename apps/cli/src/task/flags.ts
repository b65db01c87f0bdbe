import type { Task, TaskOptions } from "@rollcall/acp-task";
import { InvalidArgumentError } from "commander";
import { type Flag, nameOf, seconds } from "../program/flags.js";

export interface LimitFlags {
  maxSteps?: number;
  maxTokens?: number;
  maxCost?: number;
  checkTimeout?: number;
  protect?: string[];
  mayChange?: string[];
}

/** The flags that are named as in a task. */
export const sameInTask = [
  "until",
  "checkFirst",
  "attempts",
  "worktree",
  "copy",
  "branch",
  "retries",
  "delegate",
] as const;

export interface TaskFlags extends LimitFlags, Pick<TaskOptions, (typeof sameInTask)[number]> {
  schema?: string;
  patch?: string;
  setup?: string;
}

export function wholeNumber(value: string): number {
  if (/^\d{1,15}$/.test(value)) return Number(value);
  throw new InvalidArgumentError("Give a whole number, such as 50.");
}

export function dollars(value: string): number {
  if (/^\d*\.?\d+$/.test(value)) return Number(value);
  throw new InvalidArgumentError("Give an amount in US dollars, such as 2 or 0.50.");
}

export const limitFlags: readonly Flag[] = [
  { syntax: "--protect <glob>", help: "count these as files of the check", repeatable: true },
  { syntax: "--may-change <glob>", help: "let the agent change these files of the check", repeatable: true },
  {
    syntax: "--check-timeout <seconds>",
    help: "end a check after this long, by default 600",
    parse: seconds,
  },
  { syntax: "--max-steps <n>", help: "stop after this many tool calls", parse: wholeNumber },
  { syntax: "--max-tokens <n>", help: "stop after this many tokens", parse: wholeNumber },
  { syntax: "--max-cost <usd>", help: "stop once it has cost this much", parse: dollars },
];

export const copyFlags: readonly Flag[] = [
  { syntax: "--copy <path>", help: "also copy this ignored file or folder", repeatable: true },
  { syntax: "--setup <line>", help: "run this in the copy, before the agent starts" },
];

export const taskFlags: readonly Flag[] = [
  { syntax: "--schema <file>", help: "the answer must be JSON that fits this JSON Schema" },
  { syntax: "--until <line>", help: "run this check after each turn, and send a failure back" },
  { syntax: "--check-first", help: "run the check first, and start no agent if it passes" },
  {
    syntax: "--attempts <n>",
    help: "the most prompts for --schema and --until, by default 3",
    parse: wholeNumber,
  },
  { syntax: "--patch <file>", help: "write what the run changed, for git apply" },
  { syntax: "--worktree", help: "work in a copy, where edits are allowed by default" },
  ...copyFlags,
  { syntax: "--branch <name>", help: "commit a passing patch on this new branch" },
  { syntax: "--retries <n>", help: "wait and go on after this many temporary failures", parse: wholeNumber },
  { syntax: "--delegate <engine>", help: "let the agent hand tasks to this engine", repeatable: true },
  ...limitFlags,
];

/** What the library's messages call its options here. */
export const flagNames: Readonly<Record<string, string>> = {
  ...flagNamesOf([...sameInTask, "check", "protect", "mayChange", "detach"]),
  changes: "--patch",
  setupCommand: "--setup",
  timeoutMs: "--timeout",
  steps: "--max-steps",
  tokens: "--max-tokens",
  cost: "--max-cost",
};

/** For options whose flags have the same name, such as `--check-first` for `checkFirst`. */
export function flagNamesOf(options: readonly string[]): Record<string, string> {
  return Object.fromEntries(
    options.map((name) => [name, `--${name.replace(/[A-Z]/g, "-$&").toLowerCase()}`]),
  );
}

/** Whether `run` has a task, and not just a turn. A timeout that outlives the command needs one too. */
export function asksForTask(flags: TaskFlags & { detach?: boolean; timeout?: number }): boolean {
  const given = Object.values(flagNamesOf(Object.keys(flags)));
  return (
    taskFlags.some((flag) => given.includes(nameOf(flag))) ||
    Boolean(flags.detach && flags.timeout !== undefined)
  );
}

export function toLimits(
  flags: LimitFlags,
): Pick<Task, "limits" | "checkTimeoutMs" | "protect" | "mayChange"> {
  return {
    protect: flags.protect,
    mayChange: flags.mayChange,
    limits: { steps: flags.maxSteps, tokens: flags.maxTokens, cost: flags.maxCost },
    checkTimeoutMs: flags.checkTimeout && flags.checkTimeout * 1000,
  };
}
