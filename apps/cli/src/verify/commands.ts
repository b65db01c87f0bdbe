import { InvalidArgumentError } from "commander";
import { type CommandSpec, type Flag, jsonFlag, protocolFlag, seconds } from "../program/flags.js";

function count(value: string): number {
  if (/^[1-9]\d{0,3}$/.test(value)) return Number(value);
  throw new InvalidArgumentError("Give a whole number from 1 to 9999.");
}

function positiveSeconds(value: string): number {
  if (seconds(value) > 0) return seconds(value);
  throw new InvalidArgumentError("A check needs a limit above 0.");
}

/** How the agents are run. They arrive as `LabFlags`. */
const labFlags: readonly Flag[] = [
  { syntax: "--recipe <file>", help: "the agent's settings and tool shapes, as JSONC" },
  {
    syntax: "--env <name[=value]>",
    help: "set a variable for the agent; {url} is the scripted model",
    repeatable: true,
  },
  protocolFlag,
  {
    syntax: "--concurrency <n>",
    help: "engines at once (default: the cores plus one, up to 4)",
    parse: count,
  },
  {
    syntax: "--timeout <seconds>",
    help: "the limit on each start, request and turn (default: 60)",
    parse: positiveSeconds,
  },
  { syntax: "--transcripts <dir>", help: "keep each check's frames and model requests" },
];

export const verifyCommands: readonly CommandSpec[] = [
  {
    name: "verify",
    summary: "prove what each agent can do, against a scripted model",
    operands: "[target...]",
    takesArgv: true,
    flags: [
      jsonFlag,
      { syntax: "--markdown", help: "print Markdown" },
      { syntax: "--html <file>", help: "also write a page, with the evidence for each cell" },
      { syntax: "--junit <file>", help: "also write JUnit XML, for CI" },
      { syntax: "--check <name>", help: "run only this check", repeatable: true },
      ...labFlags,
    ],
    examples: [
      "rollcall verify --html matrix.html",
      "rollcall verify grok --check fork --transcripts evidence",
      "rollcall verify --recipe recipe.jsonc -- my-agent --acp",
    ],
    load: async () => (await import("../commands/verify.js")).verify,
  },
  {
    name: "ratchet",
    summary: "hold the agents to a committed baseline",
    operands: "[target...]",
    takesArgv: true,
    flags: [
      { syntax: "--write", help: "record what has been gained" },
      { syntax: "--accept-loss", help: "with --write, record losses too" },
      { syntax: "--base <ref>", help: "also hold the baseline to the one in this git commit" },
      { syntax: "--skip <engine>", help: "leave this engine out, and keep its entry", repeatable: true },
      { syntax: "--drop <engine>", help: "remove this engine's entry, which is a loss", repeatable: true },
      { syntax: "--baseline <file>", help: "the baseline (default: capabilities.baseline.json)" },
      { syntax: "--from <file>", help: "judge a saved verify --json, and run no agent" },
      jsonFlag,
      ...labFlags,
    ],
    examples: [
      "rollcall ratchet --write kimi grok",
      "rollcall ratchet --base origin/main",
      "rollcall ratchet --from report.json --skip qwen",
    ],
    load: async () => (await import("../commands/ratchet.js")).ratchet,
  },
];
