import { readdirSync, readFileSync } from "node:fs";
import type { ProcessEntry } from "./types.js";

const EXITING_OR_KERNEL_THREAD = 0x4 | 0x200000;
const MAX_LISTINGS = 4;
const MAX_EXEC_WAIT_MS = 50;
const UNREADABLE = new Set<unknown>(["ENOENT", "ESRCH", "EACCES", "EPERM"]);

/** In this time the system cannot use up all of its pids. */
const MAX_REMEMBERED_MS = 500;

/** When each process began, from the latest listings. It spares a host with many children most of the reads. */
const starts = new Map<number, number>();
let checked = { lastPid: Number.NaN, at: 0 };

/**
 * Forgets the processes that are gone, and the pids that may now be another process's. Pids are given out in order,
 * so those lie between the last one then and now.
 */
function forgetStalePids(listed: ReadonlySet<number>): void {
  const now = { lastPid: Number(read("sys/kernel", "ns_last_pid")), at: Date.now() };
  const isSure = now.lastPid >= checked.lastPid && Math.abs(now.at - checked.at) < MAX_REMEMBERED_MS;
  for (const pid of starts.keys())
    if (!isSure || !listed.has(pid) || (pid > checked.lastPid && pid <= now.lastPid)) starts.delete(pid);
  checked = now;
}

/** Lists the processes that began at `since` or later. It yields after each read, so that the caller can pause. */
export function* scanProc(since: number): Generator<void, ProcessEntry[]> {
  if (!readStat(process.pid)) throw new Error("The process table is not this system's");
  const seen = new Set<number>();
  const entries: ProcessEntry[] = [];
  // A process that is gone by the time it is read may have forked first, as a daemon does.
  for (let listings = 0, again = true; again && listings < MAX_LISTINGS; listings++) {
    again = false;
    const pids = new Set(readdirSync("/proc").map(Number));
    forgetStalePids(pids);
    for (const pid of pids) {
      if (Number.isNaN(pid) || seen.has(pid)) continue;
      seen.add(pid);
      if ((starts.get(pid) ?? since) < since) continue;
      const stat = readStat(pid);
      if (stat) starts.set(pid, stat.started);
      again ||= !stat;
      if (stat && stat.started >= since) {
        const environment = stat.flags & EXITING_OR_KERNEL_THREAD ? "" : yield* readEnvironment(pid);
        entries.push({ ...stat, pid, hasMarker: (marker) => environment.includes(marker) });
      }
      yield;
    }
  }
  return entries;
}

export function readStat(
  pid: number,
): Record<"parent" | "session" | "started" | "flags", number> | undefined {
  const stat = read(pid, "stat");
  if (!stat) return undefined;
  // The name before the fields may hold spaces and brackets.
  const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ", 20);
  const { 0: state, 1: parent, 3: session, 6: flags, 17: threads, 19: started } = fields;
  // A zombie with threads left has only lost its first one.
  if (state === "X" || (state === "Z" && Number(threads) <= 1)) return undefined;
  return { parent: Number(parent), session: Number(session), started: Number(started), flags: Number(flags) };
}

/** In the middle of an exec the environment reads as empty, and so does the command line, which never is. */
function* readEnvironment(pid: number): Generator<void, string> {
  const environment = read(pid, "environ");
  if (environment !== "") return environment ?? "";
  for (let waited = 0; waited < MAX_EXEC_WAIT_MS && read(pid, "cmdline") === ""; waited++) {
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1);
    yield;
  }
  return read(pid, "environ") ?? "";
}

/** Nothing for a process that is gone or is another user's. */
function read(pid: number | string, name: string): string | undefined {
  try {
    // With this encoding alone, Node reads the file in one native call.
    return readFileSync(`/proc/${pid}/${name}`, "utf8");
  } catch (error) {
    if (UNREADABLE.has(Object(error).code)) return undefined;
    throw error;
  }
}
