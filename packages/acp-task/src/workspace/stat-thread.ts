import { statSync } from "node:fs";
import { join } from "node:path";
import { Worker } from "node:worker_threads";
import type { FileStats } from "./entry.js";
import type { View } from "./view.js";

/** An index of this size has about 10,000 files. With fewer, a thread costs more to start than it saves. */
const leastIndexBytes = 1024 * 1024;

const fields = ["mode", "size", "ino", "ctimeMs", "mtimeMs", "birthtimeMs"] as const;

/** It is text, so that no bundler has to find a second file. A name that is not ASCII is left to the walk. */
const source = `
const { lstatSync } = require("node:fs");
require("node:worker_threads").parentPort.once("message", ({ root, listing, ready, cells }) => {
  for (let row = 0, start = 0; row < ready.length; row++) {
    const end = listing.indexOf("\\0", start);
    const path = listing.slice(listing.indexOf("\\t", start) + 1, end);
    start = end + 1;
    if (/[^ -~]/.test(path)) continue;
    try {
      const found = lstatSync(root + "/" + path, { throwIfNoEntry: false });
      if (!found) continue;
      ${fields.map((field, column) => `cells[row * ${fields.length} + ${column}] = found.${field};`).join("\n")}
      Atomics.store(ready, row, 1);
    } catch {}
  }
});`;

/**
 * Git does not keep a file's permissions, so the first snapshot must look at every file. In a large repository that is
 * most of its time, and this thread does a share of it. It starts at the index's first row, and the walk at its
 * last folder. The walk looks at whatever the thread has not reached.
 */
export class StatThread {
  readonly #view: View;
  readonly #worker: Worker;
  #ready = new Uint8Array(new SharedArrayBuffer(0));
  #cells = new Float64Array(new SharedArrayBuffer(0));

  private constructor(view: View) {
    this.#view = view;
    this.#worker = new Worker(source, { eval: true, execArgv: [] }).on("error", () => {});
    this.#worker.unref();
  }

  static startIfUseful(view: View): StatThread | undefined {
    const size = statSync(join(view.state.gitFolder, "index"), { throwIfNoEntry: false })?.size ?? 0;
    return size < leastIndexBytes ? undefined : new StatThread(view);
  }

  /** Call this when the view's index has been read. */
  begin(): void {
    const { indexed, state } = this.#view;
    this.#ready = new Uint8Array(new SharedArrayBuffer(indexed.size));
    this.#cells = new Float64Array(new SharedArrayBuffer(indexed.size * fields.length * 8));
    this.#worker.postMessage({
      root: state.root,
      listing: indexed.listing,
      ready: this.#ready,
      cells: this.#cells,
    });
  }

  /** What the thread found for this row of the index, if it has got that far. */
  take(view: View, row: number): FileStats | undefined {
    if (view !== this.#view || row < 0 || Atomics.load(this.#ready, row) === 0) return undefined;
    const cells = this.#cells;
    const at = row * fields.length;
    return {
      mode: cells[at] as number,
      size: cells[at + 1] as number,
      ino: cells[at + 2] as number,
      ctimeMs: cells[at + 3] as number,
      mtimeMs: cells[at + 4] as number,
      birthtimeMs: cells[at + 5] as number,
    };
  }

  stop(): void {
    void this.#worker.terminate();
  }
}
