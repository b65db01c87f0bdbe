import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { type AgentCommand, agentCommand } from "../command.js";
import type { Frame } from "../server/types.js";
import { createFolder } from "./folder.js";
import { isAlive } from "./is-alive.js";
import { type AgentLaunch, openJournal } from "./journal.js";
import type { AgentScript } from "./types.js";

export interface ScriptedAgent extends AgentCommand {
  /** Every frame that the client sent, over all launches; or those with one method. */
  received(method?: string): Frame[];
  launches(): AgentLaunch[];
  /** The ids of its processes that are alive, the children of `spawn` steps included. */
  running(): number[];
}

/** Describes an agent. Nothing starts until the command is run, which may be many times. */
export function scriptedAgent(script: AgentScript = {}): ScriptedAgent {
  const folder = createFolder();
  const journal = openJournal(folder);
  writeFileSync(join(folder, "script.json"), JSON.stringify(script));
  return {
    ...agentCommand("scripted-agent", folder),
    received: (method) => journal.read("frames").filter((frame) => !method || frame.method === method),
    launches: () => journal.read("launches"),
    running: () => journal.read("pids").filter(isAlive),
  };
}
