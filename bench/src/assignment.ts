import type { Job, Seen } from "./job.js";

export interface Assignment extends Job {
  command: string;
  args: string[];
  /**
   * How the library reads a turn.
   * - `handler`: in `onEvent`, keeping no text, which is the job that the floor and the SDK do
   * - `loop`: with `for await`, while the whole text is kept for the result
   * - `slow-loop`: with `for await`, keeping no text, and more slowly than the agent writes
   */
  reader?: "handler" | "loop" | "slow-loop";
}

/** A client program's one argument. */
export const assignment: Assignment = JSON.parse(process.argv[2] ?? "");

export const seen: Seen = { count: 0, characters: 0 };

export function see(text: string | undefined): void {
  if (text === undefined) return;
  seen.count++;
  seen.characters += text.length;
}
