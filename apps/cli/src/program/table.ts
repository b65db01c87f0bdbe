import { InvalidArgumentError } from "commander";
import { runCommand } from "../commands/run.js";
import { conversationCommands } from "../conversations/commands.js";
import { agentFlags, launchFlags, sandboxFlags } from "../launch/flags.js";
import {
  batchCommand,
  compareCommand,
  reportCommand,
  taskCommands,
  workerCommand,
} from "../task/commands.js";
import {
  type CommandSpec,
  type Flag,
  type Invocation,
  jsonFlag,
  protocolFlag,
  seconds,
  timeoutFlag,
} from "./flags.js";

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

const verifyCommands: readonly CommandSpec[] = [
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

const variableFlags = agentFlags.filter(({ syntax }) => syntax.startsWith("--env "));

export const commands: readonly CommandSpec[] = [
  {
    name: "probe",
    summary: "call the roll: who is here, and what each supports",
    operands: "[target...]",
    takesArgv: true,
    flags: [jsonFlag, timeoutFlag("how long each agent has to answer"), ...launchFlags],
    examples: ["rollcall probe kimi grok --json", "rollcall probe -- my-agent --acp"],
    load: async () => (await import("../commands/probe.js")).probe,
  },
  runCommand,
  ...taskCommands,
  compareCommand,
  batchCommand,
  reportCommand,
  workerCommand,
  ...conversationCommands,
  {
    name: "doctor",
    summary: "say why an engine does not start, and show its login, models and modes",
    operands: "[target]",
    takesArgv: true,
    flags: [
      jsonFlag,
      timeoutFlag("how long each agent has for each step"),
      { syntax: "--cwd <dir>", help: "open the session in this folder (default: an empty one)" },
      { syntax: "--endpoint <url>", help: "use this model server, with the key in ROLLCALL_API_KEY" },
      { syntax: "--model <model>", help: "the endpoint's model" },
      ...launchFlags,
    ],
    examples: ["rollcall doctor", "rollcall doctor kimi --json"],
    load: async () => (await import("../commands/doctor.js")).doctor,
  },
  ...verifyCommands,
  {
    name: "bridge",
    summary: "serve an engine on stdio as a clean ACP agent, for an editor",
    operands: "[target]",
    takesArgv: true,
    flags: [
      ...agentFlags.filter(({ syntax }) => /^--(cwd|endpoint|env|record) /.test(syntax)),
      ...sandboxFlags,
      { syntax: "--model <model>", help: "the endpoint's model" },
    ],
    examples: ["rollcall bridge kimi", "rollcall bridge -- my-agent --acp"],
    load: async () => (await import("../commands/bridge.js")).bridge,
  },
  {
    name: "sandbox",
    summary: "run a command in the sandbox, with no agent, to see what it allows",
    takesArgv: true,
    flags: [
      ...agentFlags.filter(({ syntax }) => /^--(cwd|env) /.test(syntax)),
      ...sandboxFlags.filter(({ syntax }) => !syntax.endsWith("sandbox")),
    ],
    examples: [
      "rollcall sandbox -- npm test",
      "rollcall sandbox --allow-host packages.example.com -- npm install",
    ],
    load: async () => (await import("../commands/sandbox.js")).sandbox,
  },
  {
    name: "host",
    summary: "serve this machine's engines on stdio, for --host on another",
    load: async () => (await import("../commands/host.js")).host,
  },
  {
    name: "engines",
    summary: "list the known engines, and where each is installed",
    flags: [jsonFlag],
    load: async () => (await import("../commands/engines.js")).engines,
    subcommands: [
      {
        name: "add",
        summary: "add an agent to the config, from the ACP registry or another program's settings",
        operands: "<id>",
        flags: [
          {
            syntax: "--from <source>",
            help: "a file or a URL: a registry, or Zed's, JetBrains' or acpx's settings",
          },
          { syntax: "--as <id>", help: "give it another id here" },
          jsonFlag,
        ],
        examples: [
          "rollcall engines add goose",
          'rollcall engines add "My Agent" --from ~/.config/zed/settings.json',
        ],
        load: async () => (await import("../commands/engines.js")).add,
      },
    ],
  },
  {
    name: "login",
    summary: "run an agent's own login at this terminal",
    operands: "[target]",
    takesArgv: true,
    flags: [{ syntax: "--method <id>", help: "which of its login methods to use" }, ...variableFlags],
    examples: ["rollcall login kimi"],
    load: async () => (await import("../commands/login.js")).login,
  },
  {
    name: "logout",
    summary: "have an agent forget its login",
    operands: "[target]",
    takesArgv: true,
    flags: variableFlags,
    load: async () => (await import("../commands/login.js")).logout,
  },
  {
    name: "completion",
    summary: "print a script that completes commands, flags, engines and conversations",
    operands: "<shell>",
    takesArgv: true,
    examples: [
      'eval "$(rollcall completion bash)"',
      'eval "$(rollcall completion zsh)"',
      "rollcall completion fish | source",
    ],
    async load() {
      const { completion } = await import("../commands/completion.js");
      return (invocation: Invocation) => completion(invocation, commands);
    },
  },
];
