import { appendFileSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Frame } from "../server/types.js";

/** One start of a scripted agent. */
export interface AgentLaunch {
  pid: number;
  /** The arguments after the agent's own. */
  argv: string[];
  cwd: string;
  env: Record<string, string | undefined>;
}

interface Entries {
  launches: AgentLaunch;
  frames: Frame;
  pids: number;
  costs: { sessionId: string; cost: number };
}

/** What the agent's processes write down for the test to read. */
export interface Journal {
  add<Topic extends keyof Entries>(topic: Topic, entry: Entries[Topic]): void;
  read<Topic extends keyof Entries>(topic: Topic): Entries[Topic][];
}

export function openJournal(folder: string): Journal {
  const fileOf = (topic: string) => join(folder, `${topic}.jsonl`);
  return {
    add: (topic, entry) => appendFileSync(fileOf(topic), `${JSON.stringify(entry)}\n`),
    read(topic) {
      if (!existsSync(fileOf(topic))) return [];
      const finishedLines = readFileSync(fileOf(topic), "utf8").split("\n").slice(0, -1);
      return finishedLines.map((line) => JSON.parse(line));
    },
  };
}
