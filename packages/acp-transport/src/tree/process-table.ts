import { execFileSync } from "node:child_process";
import { closeSync, openSync, readdirSync, readFileSync, readSync } from "node:fs";
import type { ProcessEntry } from "./types.js";

const PS_TIMEOUT_MS = 5000;
const PS_ROW = /^\s*(\d+)\s+(\d+)\s+(\d+)\s+(\S+)\s+(\w+\s+\w+\s+\d+\s+[\d:]+\s+\d+)(.*)$/;
const statBuffer = Buffer.allocUnsafe(1024);

/** The living processes, or nothing where they cannot be listed. Synchronous, since an exiting host needs it too. */
export function listProcesses(): ProcessEntry[] | undefined {
  try {
    const table = process.platform === "linux" ? listFromProc() : listFromPs();
    return table.some(({ pid }) => pid === process.pid) ? table : undefined;
  } catch {
    return undefined;
  }
}

/** When a process began, where that is cheap to learn, and else the beginning of time. */
export function earliestStart(pid: number): number {
  return (process.platform === "linux" ? readStat(pid)?.started : undefined) ?? 0;
}

export function listFromPs(): ProcessEntry[] {
  const withEnvironment = process.platform === "darwin" ? ["-E"] : [];
  const rows = execFileSync(
    "/bin/ps",
    ["-Aww", ...withEnvironment, "-o", "pid,ppid,pgid,stat,lstart,command"],
    {
      encoding: "latin1",
      env: { LC_ALL: "C", TZ: "UTC" },
      stdio: ["ignore", "pipe", "ignore"],
      maxBuffer: Number.POSITIVE_INFINITY,
      timeout: PS_TIMEOUT_MS,
    },
  );
  return rows.split("\n").flatMap((row) => {
    const [, pid, parent, group, state, started, command = ""] = PS_ROW.exec(row) ?? [];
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

function listFromProc(): ProcessEntry[] {
  return readdirSync("/proc").flatMap((name) => (/^\d/.test(name) && readStat(Number(name))) || []);
}

function readStat(pid: number): ProcessEntry | undefined {
  let stat: string;
  try {
    const file = openSync(`/proc/${pid}/stat`, "r");
    try {
      stat = statBuffer.toString("latin1", 0, readSync(file, statBuffer));
    } finally {
      closeSync(file);
    }
  } catch {
    return undefined;
  }
  // The name before the fields may hold spaces and brackets.
  const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ", 20);
  const { 0: state, 1: parent, 3: session, 17: threads, 19: started } = fields;
  // A zombie with threads left has only lost its first one.
  if (state === "X" || (state === "Z" && Number(threads) <= 1)) return undefined;
  return {
    pid,
    parent: Number(parent),
    session: Number(session),
    started: Number(started),
    hasMarker: (marker) => environmentHolds(pid, marker),
  };
}

function environmentHolds(pid: number, marker: string): boolean {
  try {
    return readFileSync(`/proc/${pid}/environ`).includes(marker);
  } catch {
    return false;
  }
}
