import type { Job, Seen } from "./job.js";

export interface Assignment extends Job {
  command: string;
  args: string[];
  /** Keeps no text, and reads more slowly than the agent writes. */
  slowReader?: boolean;
}

/** A client program's one argument. */
export const assignment: Assignment = JSON.parse(process.argv[2] ?? "");

export const seen: Seen = { count: 0, characters: 0 };

export function see(text: string | undefined): void {
  if (text === undefined) return;
  seen.count++;
  seen.characters += text.length;
}
