import { setImmediate as nextTurn } from "node:timers/promises";
import { elapsedMs } from "@rollcall/helpers";
import { readStat, scanProc } from "./proc.js";
import { listFromPs, listFromPsSync } from "./ps.js";
import type { ProcessEntry } from "./types.js";

const hasProc = process.platform === "linux";
/** Reading /proc through the thread pool costs several times more, so it is read in slices of this length. */
const SLICE_MS = 2;

/** The living processes, of which those older than `since` may be left out. It rejects if they cannot be listed. */
export async function listProcesses(since: number): Promise<ProcessEntry[]> {
  if (!hasProc) return listFromPs();
  const scan = scanProc(since);
  for (let pauseAt = elapsedMs() + SLICE_MS; ; ) {
    const { done, value } = scan.next();
    if (done) return value;
    if (elapsedMs() > pauseAt) pauseAt = await nextTurn().then(() => elapsedMs() + SLICE_MS);
  }
}

/** For a host that is exiting, and cannot wait. */
export function listProcessesSync(since: number): ProcessEntry[] {
  if (!hasProc) return listFromPsSync();
  for (const scan = scanProc(since); ; ) {
    const { done, value } = scan.next();
    if (done) return value;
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
