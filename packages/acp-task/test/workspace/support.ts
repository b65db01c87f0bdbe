import fs, { lstatSync, readdirSync, readFileSync, readlinkSync } from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import type { SnapshotId, Workspace } from "../../src/index.js";

/** Every file, link and folder outside `.git`, with its mode and its bytes. */
export function stateOf(root: string, folder = ""): Record<string, string> {
  const state: Record<string, string> = {};
  for (const name of readdirSync(join(root, folder)).filter((found) => found !== ".git")) {
    const path = folder + name;
    const found = lstatSync(join(root, path));
    const mode = (found.mode & 0o777).toString(8);
    if (found.isSymbolicLink()) state[path] = `link ${readlinkSync(join(root, path))}`;
    else if (found.isFile()) state[path] = `file ${mode} ${readFileSync(join(root, path), "latin1")}`;
    else Object.assign(state, { [path]: `folder ${mode}` }, stateOf(root, `${path}/`));
  }
  return state;
}

export async function closedAfterTest(opening: Promise<Workspace>): Promise<Workspace> {
  const workspace = await opening;
  onTestFinished(() => workspace.close());
  return workspace;
}

/** Does an agent's work, and gives the snapshots around it. */
export async function turnIn(workspace: Workspace, work: () => unknown): Promise<[SnapshotId, SnapshotId]> {
  await work();
  return [workspace.first, await workspace.snapshot()];
}

/** Until the test ends, `watch` sees the first argument of each call before the call is made. */
export function beforeEachCall(name: "readdirSync" | "renameSync", watch: (first: unknown) => void): void {
  const original = fs[name];
  const replaceWith = (call: unknown) => {
    Object.assign(fs, { [name]: call });
    syncBuiltinESMExports();
  };
  onTestFinished(() => replaceWith(original));
  replaceWith((...args: unknown[]) => {
    watch(args[0]);
    return Reflect.apply(original, fs, args);
  });
}

const writingCalls = [
  "writeFileSync",
  "fchmodSync",
  "symlinkSync",
  "renameSync",
  "mkdirSync",
  "rmdirSync",
  "chmodSync",
] as const;

/** Runs `action` while its write number `count` fails as on a full disk. Resolves with whether it got that far. */
export async function withFailingWrite(count: number, action: () => Promise<unknown>): Promise<boolean> {
  const originals = Object.fromEntries(writingCalls.map((name) => [name, fs[name]]));
  let made = 0;
  for (const name of writingCalls) {
    const call = (...args: unknown[]) => {
      if (made++ === count)
        throw Object.assign(new Error("ENOSPC: no space left on device"), { code: "ENOSPC" });
      return Reflect.apply(originals[name] as () => unknown, fs, args);
    };
    Object.assign(fs, { [name]: call });
  }
  syncBuiltinESMExports();
  try {
    await action();
  } finally {
    Object.assign(fs, originals);
    syncBuiltinESMExports();
  }
  return made > count;
}
