import { execFile, execFileSync } from "node:child_process";
import type { ProcessEntry } from "./types.js";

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
