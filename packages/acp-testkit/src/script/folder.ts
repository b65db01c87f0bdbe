import { mkdtempSync, readdirSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { isAlive } from "./is-alive.js";

const abandonedMs = 10 * 60_000;
let root: string | undefined;

/** A temporary folder for one agent. It goes when this process exits. */
export function createFolder(): string {
  if (root === undefined) {
    removeAbandoned();
    const created = mkdtempSync(join(tmpdir(), `acp-testkit-${process.pid}-`));
    process.once("exit", () => rmSync(created, { recursive: true, force: true }));
    root = created;
  }
  return mkdtempSync(join(root, "agent-"));
}

/** Test runners kill their workers, whose exit handlers then never run. */
function removeAbandoned() {
  for (const name of readdirSync(tmpdir())) {
    const owner = /^acp-testkit-(\d+)-\w{6}$/.exec(name)?.[1];
    if (owner === undefined || isAlive(Number(owner))) continue;
    const folder = join(tmpdir(), name);
    try {
      if (Date.now() - statSync(folder).mtimeMs > abandonedMs) rmSync(folder, { recursive: true });
    } catch {
      // It is another user's, or another worker got there first.
    }
  }
}
