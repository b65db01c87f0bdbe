import { listFromProc, readStat } from "./proc.js";
import { listFromPs } from "./ps.js";
import type { ProcessEntry } from "./types.js";

const hasProc = process.platform === "linux";

/** The living processes, or nothing where they cannot be listed. Synchronous, since an exiting host needs it too. */
export function listProcesses(): ProcessEntry[] | undefined {
  try {
    const table = hasProc ? listFromProc() : listFromPs();
    return table.some(({ pid }) => pid === process.pid) ? table : undefined;
  } catch {
    return undefined;
  }
}

/** When a process began, where that is cheap to learn, and else the beginning of time. */
export function earliestStart(pid: number): number {
  try {
    return (hasProc ? readStat(pid)?.started : undefined) ?? 0;
  } catch {
    return 0;
  }
}
