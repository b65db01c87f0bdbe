import { resolve } from "node:path";
import type { AgentSpec } from "@rollcall/acp-host/setup";
import type { EngineOptions } from "@rollcall/engine-profiles";
import { pick, withoutUndefined } from "@rollcall/helpers";
import { usageError } from "../program/errors.js";
import { type Flag, path, protocolFlag, seconds } from "../program/flags.js";

interface SandboxFlags {
  sandbox?: boolean;
  readOnly?: boolean;
  allowWrite?: string[];
  allowRead?: string[];
  allowHost?: string[];
  allowSockets?: boolean;
}

export interface EngineFlags extends SandboxFlags {
  cwd?: string;
  endpoint?: string;
  model?: string;
  env?: string[];
  host?: string;
  protocol?: number;
  idleTimeout?: number;
  record?: string;
  /** Each command says what it limits. */
  timeout?: number;
}

export interface SessionFlags extends EngineFlags, Pick<AgentSpec, (typeof sameInSpec)[number]> {
  session?: string;
  continue?: boolean;
  resume?: string;
  warm?: boolean;
  warmFor?: number;
  detach?: boolean;
  answerTimeout?: number;
}

/** The flags that are named as in the spec. */
const sameInSpec = ["approve", "allow", "deny", "mode", "effort", "instructions", "mcpConfig"] as const;

export const conversationFlags: readonly Flag[] = [
  { syntax: "--session <name>", help: "store the conversation under this name, or go on with it" },
  { syntax: "--continue", help: "go on with this folder's latest conversation" },
  { syntax: "--resume <id>", help: "pick up one of the agent's own sessions; see sessions list --native" },
];

export const warmForFlag: Flag = {
  syntax: "--warm-for <seconds>",
  help: "how long the owner stays when idle, by default 600; 0 is for ever",
  parse: seconds,
};

/** The flags of `run` for a conversation's owner process. */
export const ownerFlags: readonly Flag[] = [
  { syntax: "--warm", help: "with --session: leave an owner process running, for the next command" },
  { syntax: "--no-warm", help: "start no owner, whatever the config says" },
  warmForFlag,
  { syntax: "--detach", help: "with --session or a task: return at once, and let an owner process run it" },
  {
    syntax: "--answer-timeout <seconds>",
    help: "with --detach: deny an unanswered request after this long, by default 600",
    parse: seconds,
  },
];

/** How any engine is started. They arrive as `EngineFlags`, as `agentFlags` do. */
export const launchFlags: readonly Flag[] = [
  {
    syntax: "--env <name[=value]>",
    help: "set a variable for the agent, or let one through",
    repeatable: true,
  },
  protocolFlag,
  { syntax: "--host <name>", help: "start it on one of the config's hosts" },
];

/** Each but `--no-sandbox` turns the sandbox on. */
export const sandboxFlags: readonly Flag[] = [
  { syntax: "--sandbox", help: "confine the agent to the workspace and its model's hosts" },
  { syntax: "--no-sandbox", help: "use no sandbox, even if one was set before" },
  { syntax: "--read-only", help: "in the sandbox, refuse writes to the workspace too" },
  { syntax: "--allow-write <dir>", help: "in the sandbox, also write here", repeatable: true },
  {
    syntax: "--allow-read <path>",
    help: "in the sandbox, read this hidden path",
    repeatable: true,
    parse: path,
  },
  { syntax: "--allow-host <host>", help: "in the sandbox, also reach HOST[:PORT]", repeatable: true },
  { syntax: "--allow-sockets", help: "in the sandbox, let programs make Unix sockets" },
];

/** How an engine is started for a turn. */
export const agentFlags: readonly Flag[] = [
  { syntax: "--cwd <dir>", help: "the workspace (default: the current folder)" },
  { syntax: "--endpoint <url>", help: "use this model server, with the key in ROLLCALL_API_KEY" },
  ...launchFlags,
  ...sandboxFlags,
  { syntax: "--record <file>", help: "write every frame to a transcript" },
  { syntax: "--idle-timeout <seconds>", help: "give up after this much silence in a turn", parse: seconds },
];

/** They arrive as `SessionFlags`. */
export const sessionFlags: readonly Flag[] = [
  {
    syntax: "--approve <level>",
    help: "what is allowed without asking, by default reads",
    choices: ["none", "reads", "edits", "all"],
  },
  {
    syntax: "--allow <rule>",
    help: "also allow KIND[:PATTERN], such as 'execute:npm test'",
    repeatable: true,
  },
  { syntax: "--deny <rule>", help: "refuse KIND[:PATTERN], whatever else allows it", repeatable: true },
  { syntax: "--model <model>", help: "one of the engine's models, or the endpoint's" },
  { syntax: "--mode <mode>", help: "one of the engine's modes" },
  { syntax: "--effort <effort>", help: "one of the engine's reasoning efforts" },
  { syntax: "--instructions <text>", help: "add to the system prompt" },
  { syntax: "--mcp-config <file>", help: 'MCP servers, as { "mcpServers": { … } }' },
];

export function toSpec(flags: SessionFlags): AgentSpec {
  return {
    ...(pick(flags, [...sameInSpec, "host", "cwd", "endpoint", "model"]) as AgentSpec),
    env: flags.env && Object.fromEntries(flags.env.map(readVariable)),
    protocolVersion: flags.protocol,
    sandbox: sandboxOf(flags),
    timeouts: flags.idleTimeout === undefined ? undefined : { idleMs: flags.idleTimeout * 1000 },
  };
}

/** With `--detach` nobody is at the terminal, so requests wait for `sessions answer`. */
export function holdingRequests({ answerTimeout }: SessionFlags): {
  holdRequests: true;
  answerTimeoutMs?: number;
} {
  return { holdRequests: true, answerTimeoutMs: answerTimeout && answerTimeout * 1000 };
}

/** For a command that opens no session of the user's, where only an endpoint can take a model. */
export function refuseModelAlone({ model, endpoint }: EngineFlags, hint: string): void {
  if (model !== undefined && endpoint === undefined)
    throw usageError("--model names the model of an --endpoint", hint);
}

/** An entry of `--env`. A bare name takes our own value. */
export function readVariable(entry: string): [string, string] {
  const equals = entry.indexOf("=");
  if (equals > 0) return [entry.slice(0, equals), entry.slice(equals + 1)];
  if (equals === 0 || entry === "") throw usageError("--env needs a name", "Write NAME or NAME=VALUE.");
  const value = process.env[entry];
  if (value === undefined)
    throw usageError(`--env ${entry}: that variable is not set`, "Write NAME=VALUE to set it.");
  return [entry, value];
}

/** The `sandbox` option that the flags ask for, if they say anything. */
function sandboxOf(flags: SandboxFlags & { host?: string }): EngineOptions["sandbox"] {
  // On a host our current folder means nothing, so a relative path starts at the workspace there.
  const locate = (given: string) =>
    flags.host !== undefined || /^~(\/|$)/.test(given) ? given : resolve(given);
  const settings = withoutUndefined({
    readOnly: flags.readOnly,
    // `.git` is the workspace's repository, also with `--cwd` and in a copy.
    allowWrite: flags.allowWrite?.map((given) => (/^(\.\/)?\.git\/?$/.test(given) ? ".git" : locate(given))),
    allowRead: flags.allowRead?.map(locate),
    allowHosts: flags.allowHost,
    allowSockets: flags.allowSockets,
  });
  if (Object.keys(settings).length === 0) return flags.sandbox;
  if (flags.sandbox !== false) return settings;
  throw usageError(
    "--no-sandbox cannot go with --read-only, --allow-write, --allow-read, --allow-host or --allow-sockets",
  );
}
