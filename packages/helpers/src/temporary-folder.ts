import { spawn } from "node:child_process";
import { mkdtempSync } from "node:fs";
import { rm } from "node:fs/promises";
import type { Socket } from "node:net";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";

export interface TemporaryFolder {
  path: string;
  /** Never rejects. */
  remove(this: void): Promise<void>;
}

/**
 * Waits for its pipe to end. It is put in the background, so that killing our process tree does not reach it.
 * It tries again because an agent that is being killed may still write, or may have made a folder read-only.
 */
const removeWhenWeAreGone = `(read -r line <&3
for try in 1 2 3; do [ -e "$1" ] || exit; chmod -R u+rwX "$1"; rm -rf -- "$1"; sleep 1; done) &`;

/** Makes a private folder, which is also removed if this process is killed. Windows has no shell to do that. */
export function createTemporaryFolder(prefix: string): TemporaryFolder {
  const path = mkdtempSync(join(resolve(tmpdir()), prefix));
  const pipe = process.platform === "win32" ? undefined : startCleaner(path);
  return {
    path,
    async remove() {
      await rm(path, { recursive: true, force: true }).catch(() => {});
      pipe?.end("removed\n");
    },
  };
}

function startCleaner(path: string): Socket | undefined {
  const shell = spawn("/bin/sh", ["-c", removeWhenWeAreGone, "rollcall-cleaner", path], {
    cwd: "/",
    env: { PATH: `/usr/bin:/bin:${process.env.PATH}` },
    detached: true,
    stdio: ["ignore", "ignore", "ignore", "pipe"],
  });
  shell.on("error", () => {}).unref();
  return (shell.stdio?.[3] as Socket | undefined)?.on("error", () => {}).unref();
}
