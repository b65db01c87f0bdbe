// Ends all the processes of a sandbox. The last search for protected paths is worth nothing while one of them runs.
import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { attempt } from "../attempt.js";

const exitWaitMs = 10_000;
const mostRounds = 20;

export function kill(pid: number): void {
  attempt(() => process.kill(pid, "SIGKILL"));
}

/** On Linux, the first process of a namespace ends only after all the others have. */
export async function waitForNamespace(firstPid: number): Promise<void> {
  const deadline = performance.now() + exitWaitMs;
  const isRunning = () =>
    /\) [^ZX] [^)]*$/.test(attempt(() => readFileSync(`/proc/${firstPid}/stat`, "utf8")) ?? "");
  while (isRunning() && performance.now() < deadline) await sleep(2);
}

/** macOS has no such namespace, and `ps` does not run in its sandbox. So they are found from here, by their variables. */
export function killMarked(folder: string): void {
  const withVariables = process.platform === "darwin" ? "-E" : "e";
  for (let round = 0; round < mostRounds; round++) {
    const { stdout } = spawnSync("ps", ["-A", "-ww", withVariables, "-o", "pid=,ppid=,command="], {
      encoding: "utf8",
      maxBuffer: 2 ** 28,
    });
    const pids = markedProcesses(stdout ?? "", folder);
    if (pids.length === 0) return;
    for (const pid of pids) kill(pid);
  }
}

/** Those that have the sandbox's temporary folder in a variable, and all that they have started. */
export function markedProcesses(listing: string, folder: string): number[] {
  const rows = Array.from(listing.matchAll(/^\s*(\d+)\s+(\d+) (.*)$/gm), ([, pid, parent, line = ""]) => ({
    pid: Number(pid),
    parent: Number(parent),
    line,
  }));
  const marked = new Set(rows.filter(({ line }) => line.includes(`=${folder}/tmp`)).map(({ pid }) => pid));
  for (const each of marked) for (const { pid, parent } of rows) if (parent === each) marked.add(pid);
  return [...marked];
}
