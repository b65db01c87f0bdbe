import { execFile, execFileSync } from "node:child_process";
import { setImmediate as nextTurn } from "node:timers/promises";
import { elapsedMs } from "@rollcall/helpers";
import { readStat, scanProc } from "./proc.js";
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

const COLUMNS = "pid,ppid,pgid,stat,lstart,command";
const ROW = /^\s*(\d+)\s+(\d+)\s+(\d+)\s+(\S+)\s+(\w+\s+\w+\s+\d+\s+[\d:]+\s+\d+)(.*)$/;
const ARGS = ["-Aww", ...(process.platform === "darwin" ? ["-E"] : []), "-o", COLUMNS];
const OPTIONS = { env: { LC_ALL: "C", TZ: "UTC" }, maxBuffer: Number.POSITIVE_INFINITY, timeout: 5000 };

export function listFromPs(): Promise<ProcessEntry[]> {
  return new Promise((resolve, reject) =>
    execFile("/bin/ps", ARGS, OPTIONS, (error, output) => (error ? reject(error) : resolve(parsePs(output)))),
  );
}

export function listFromPsSync(): ProcessEntry[] {
  return parsePs(String(execFileSync("/bin/ps", ARGS, { ...OPTIONS, stdio: ["ignore", "pipe", "ignore"] })));
}

export function parsePs(output: string): ProcessEntry[] {
  return output.split("\n").flatMap((row) => {
    const [, pid, parent, group, state, started, command = ""] = ROW.exec(row) ?? [];
    if (state === undefined || state.startsWith("Z")) return [];
    return {
      pid: Number(pid),
      parent: Number(parent),
      session: Number(group),
      started: Date.parse(`${started} UTC`),
      hasMarker: (marker) => command.includes(marker),
    };
  });
}
