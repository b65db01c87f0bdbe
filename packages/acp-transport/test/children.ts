import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { expect, onTestFinished } from "vitest";
import { type ChildPeer, type LaunchOptions, launch, type PeerHandlers } from "../src/index.js";

export const isWindows: boolean = process.platform === "win32";

export function fixture(name: string): string {
  return fileURLToPath(new URL(`fixtures/${name}`, import.meta.url));
}

export async function launchChild(options: Partial<LaunchOptions> & PeerHandlers = {}): Promise<ChildPeer> {
  const peer = await launch({
    command: process.execPath,
    args: [fixture("child.mjs")],
    label: "Child",
    ...options,
  });
  onTestFinished(() => peer.kill());
  return peer;
}

/** A zombie counts as dead: in a container nobody may be there to collect it. */
export function isAlive(pid: unknown): boolean {
  expect(pid).toBeGreaterThan(1);
  try {
    if (process.platform === "linux")
      return !/\) Z /.test(readFileSync(`/proc/${Number(pid)}/stat`, "latin1"));
    if (isWindows) return process.kill(Number(pid), 0);
    return /^\s*[^Z\s]/.test(
      spawnSync("ps", ["-o", "stat=", "-p", String(pid)], { encoding: "utf8" }).stdout,
    );
  } catch {
    return false;
  }
}

export async function expectToDie(...pids: unknown[]): Promise<void> {
  await expect.poll(() => pids.filter(isAlive), { timeout: 30_000 }).toEqual([]);
}
