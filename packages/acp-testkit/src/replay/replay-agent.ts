import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { type AgentCommand, agentCommand } from "../command.js";

export interface ReplayOptions {
  /** The path in the transcript that stands for the live workspace. Default: the first `cwd` in it. */
  workspace?: string;
}

/** An agent that plays its side of a transcript, and fails when the client departs from the other. */
export function replayAgent(transcript: string | URL, options: ReplayOptions = {}): AgentCommand {
  const file = typeof transcript === "string" ? resolve(transcript) : fileURLToPath(transcript);
  return agentCommand("replay-agent", file, options.workspace ?? "");
}
