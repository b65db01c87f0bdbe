import { execFileSync } from "node:child_process";
import type { ProcessEntry } from "./types.js";

const TIMEOUT_MS = 5000;
const COLUMNS = "pid,ppid,pgid,stat,lstart,command";
const ROW = /^\s*(\d+)\s+(\d+)\s+(\d+)\s+(\S+)\s+(\w+\s+\w+\s+\d+\s+[\d:]+\s+\d+)(.*)$/;

export function listFromPs(): ProcessEntry[] {
  const withEnvironment = process.platform === "darwin" ? ["-E"] : [];
  return parsePs(
    execFileSync("/bin/ps", ["-Aww", ...withEnvironment, "-o", COLUMNS], {
      encoding: "latin1",
      env: { LC_ALL: "C", TZ: "UTC" },
      stdio: ["ignore", "pipe", "ignore"],
      maxBuffer: Number.POSITIVE_INFINITY,
      timeout: TIMEOUT_MS,
    }),
  );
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
