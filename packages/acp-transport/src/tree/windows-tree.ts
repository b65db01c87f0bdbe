import { execFile, spawnSync } from "node:child_process";
import { win32 } from "node:path";
import { waitAtMost } from "@rollcall/helpers";
import type { ProcessTree } from "./types.js";

const TASKKILL_TIMEOUT_MS = 5000;
const TASKKILL_OPTIONS = { timeout: TASKKILL_TIMEOUT_MS, windowsHide: true };

/** Windows has no TERM, and `taskkill` finds a tree only through a root that is still alive. */
export class WindowsTree implements ProcessTree {
  readonly gone: Promise<void>;
  /** By its full path, because Windows would look in the current folder first. */
  readonly #taskkill = win32.join(process.env.SystemRoot ?? "C:\\Windows", "System32", "taskkill.exe");
  readonly #args: string[];
  readonly #pid: number;
  #rootLives = true;

  constructor(pid: number, exited: Promise<unknown>) {
    this.#pid = pid;
    this.#args = ["/PID", String(pid), "/T", "/F"];
    this.gone = exited.then(() => {
      this.#rootLives = false;
    });
  }

  async terminate(): Promise<void> {
    if (!this.#rootLives) return;
    await new Promise((resolve) => execFile(this.#taskkill, this.#args, TASKKILL_OPTIONS, resolve));
    try {
      if (this.#rootLives) process.kill(this.#pid);
    } catch {
      // As it should be: taskkill has done the job.
    }
    await waitAtMost(TASKKILL_TIMEOUT_MS, this.gone);
  }

  killSync(): void {
    if (this.#rootLives) spawnSync(this.#taskkill, this.#args, TASKKILL_OPTIONS);
  }
}
