import type { Worker } from "node:worker_threads";
import type { FileFacts } from "./entry.js";
import type { IndexTable } from "./index-table.js";

/** Each row is `waiting` until the thread has `found` its file, or the walk has `taken` it. */
const [waiting, found, taken] = [0, 1, 2];
const columns = 6;

/** It is text, so that a bundle needs no file for it. All but plain files with names in UTF-8 are left to the walk. */
const program = `
const { lstatSync } = require("node:fs");
require("node:worker_threads").parentPort.on("message", ({ root, bytes, places, states, facts }) => {
  const index = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  for (let row = 0; row < states.length; row++) {
    if (Atomics.load(states, row) !== ${waiting}) continue;
    const name = index.toString("utf8", places[row * 3 + 1], places[row * 3 + 2]);
    try {
      const file = lstatSync(root + "/" + name);
      if (!file.isFile() || name.includes("\\ufffd")) continue;
      facts.set([file.mode, file.size, file.ino, file.ctimeMs, file.mtimeMs, file.birthtimeMs], row * ${columns});
      Atomics.store(states, row, ${found});
    } catch {}
  }
})`;

/** All walks share one, since a thread takes 30 ms to start and a batch opens many workspaces at once. */
let thread: Promise<Worker> | undefined;

async function startThread(): Promise<Worker> {
  const threads = await import("node:worker_threads");
  // Without the program's flags and variables, none of its preloads runs again.
  const worker = new threads.Worker(program, { eval: true, execArgv: [], env: {} });
  worker.on("error", () => {}).unref();
  return worker;
}

export interface LookAhead {
  /** What the disk had for this row, or nothing if the caller is to look for itself. */
  take(row: number): FileFacts | undefined;
  stop(): void;
}

/**
 * Looks at the files of an index on a second thread, from the first row on, while a walk comes from the last.
 * The walk never waits for it, so a thread that is slow or fails costs nothing but the gain.
 */
export async function lookAhead(root: string, indexed: IndexTable): Promise<LookAhead> {
  const states = new Uint8Array(new SharedArrayBuffer(indexed.size));
  const facts = new Float64Array(new SharedArrayBuffer(indexed.size * columns * 8));
  thread ??= startThread();
  (await thread).postMessage({ root, ...indexed.names(), states, facts });
  return {
    take(row) {
      if (row < 0 || Atomics.exchange(states, row, taken) !== found) return undefined;
      const cell = (column: number) => facts[row * columns + column] as number;
      return {
        mode: cell(0),
        size: cell(1),
        ino: cell(2),
        ctimeMs: cell(3),
        mtimeMs: cell(4),
        birthtimeMs: cell(5),
      };
    },
    stop: () => void states.fill(taken),
  };
}
