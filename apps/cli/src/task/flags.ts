import type { Limits } from "@rollcall/acp-task";
import { InvalidArgumentError } from "commander";
import { seconds } from "../program/flags.js";
import type { Flag } from "../program/types.js";

export interface LimitFlags {
  maxSteps?: number;
  maxTokens?: number;
  maxCost?: number;
  checkTimeout?: number;
}

export interface TaskFlags extends LimitFlags {
  schema?: string;
  until?: string;
  attempts?: number;
  patch?: string;
}

function wholeNumber(value: string): number {
  if (/^\d{1,15}$/.test(value)) return Number(value);
  throw new InvalidArgumentError("Give a whole number, such as 50.");
}

function dollars(value: string): number {
  if (/^\d*\.?\d+$/.test(value)) return Number(value);
  throw new InvalidArgumentError("Give an amount in US dollars, such as 2 or 0.50.");
}

export const limitFlags: readonly Flag[] = [
  {
    syntax: "--check-timeout <seconds>",
    help: "end a check after this long, by default 600",
    parse: seconds,
  },
  { syntax: "--max-steps <n>", help: "stop after this many tool calls", parse: wholeNumber },
  { syntax: "--max-tokens <n>", help: "stop after this many tokens", parse: wholeNumber },
  { syntax: "--max-cost <usd>", help: "stop once it has cost this much", parse: dollars },
];

export const taskFlags: readonly Flag[] = [
  { syntax: "--schema <file>", help: "the answer must be JSON that fits this JSON Schema" },
  { syntax: "--until <line>", help: "run this check after each turn, and send a failure back" },
  {
    syntax: "--attempts <n>",
    help: "the most prompts for --schema and --until, by default 3",
    parse: wholeNumber,
  },
  { syntax: "--patch <file>", help: "write what the run changed, for git apply" },
  ...limitFlags,
];

/** What the library's messages call its options here. */
export const flagNames = {
  until: "--until",
  check: "--check",
  attempts: "--attempts",
  changes: "--patch",
  steps: "--max-steps",
  tokens: "--max-tokens",
  cost: "--max-cost",
} as const;

export function isTask(flags: TaskFlags): boolean {
  const { schema, until, attempts, patch, maxSteps, maxTokens, maxCost, checkTimeout } = flags;
  return [schema, until, attempts, patch, maxSteps, maxTokens, maxCost, checkTimeout].some(
    (flag) => flag !== undefined,
  );
}

export function toLimits(flags: LimitFlags): { limits: Limits; checkTimeoutMs: number | undefined } {
  return {
    limits: { steps: flags.maxSteps, tokens: flags.maxTokens, cost: flags.maxCost },
    checkTimeoutMs: flags.checkTimeout && flags.checkTimeout * 1000,
  };
}
