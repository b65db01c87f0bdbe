import { InvalidArgumentError } from "commander";
import type { Flag } from "./types.js";

/** Node's timers overflow past this. */
const maxSeconds = Math.floor(2 ** 31 / 1000);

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

export const conversationFlags: readonly Flag[] = [
  { syntax: "--session <name>", help: "store the conversation under this name, or go on with it" },
  { syntax: "--continue", help: "go on with this folder's latest conversation" },
  { syntax: "--resume <id>", help: "pick up one of the agent's own sessions; see sessions list --native" },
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
