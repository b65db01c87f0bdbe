import { listFromProc, readStat } from "./proc.js";
import { listFromPs } from "./ps.js";
import type { ProcessEntry } from "./types.js";

const hasProc = process.platform === "linux";

/** The living processes. It throws where they cannot be listed, and is synchronous for the sake of an exiting host. */
export function listProcesses(): ProcessEntry[] {
  const table = hasProc ? listFromProc() : listFromPs();
  if (!table.some(({ pid }) => pid === process.pid))
    throw new Error("The process table is not this system's");
  return table;
}

/** When a process began, where that is cheap to learn, and else the beginning of time. */
export function earliestStart(pid: number): number {
  try {
    return (hasProc ? readStat(pid)?.started : undefined) ?? 0;
  } catch {
    return 0;
  }
}
