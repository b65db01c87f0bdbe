import { mkdtempSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type AgentCommand, agentCommand } from "../command.js";
import type { Frame } from "../server/types.js";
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

const abandonedMs = 10 * 60_000;
let root: string | undefined;

/** A temporary folder for one agent. It goes when this process exits. */
function createFolder(): string {
  if (root === undefined) {
    removeAbandoned();
    const created = mkdtempSync(join(tmpdir(), `acp-testkit-${process.pid}-`));
    process.once("exit", () => rmSync(created, { recursive: true, force: true }));
    root = created;
  }
  return mkdtempSync(join(root, "agent-"));
}

/** Test runners kill their workers, whose exit handlers then never run. */
function removeAbandoned() {
  for (const name of readdirSync(tmpdir())) {
    const owner = /^acp-testkit-(\d+)-\w{6}$/.exec(name)?.[1];
    if (owner === undefined || isAlive(Number(owner))) continue;
    const folder = join(tmpdir(), name);
    try {
      if (Date.now() - statSync(folder).mtimeMs > abandonedMs) rmSync(folder, { recursive: true });
    } catch {
      // It is another user's, or another worker got there first.
    }
  }
}

function isAlive(pid: number): boolean {
  try {
    process.kill(pid, 0);
    // In a container, a dead orphan can stay a zombie, which still takes signals.
    return process.platform !== "linux" || !/\) [ZX] /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
  } catch {
    return false;
  }
}
