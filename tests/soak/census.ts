import { createHook } from "node:async_hooks";
import { getEventListeners, setMaxListeners } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { getHeapSnapshot } from "node:v8";

/** In the environment of every agent, so that an orphan is found by other means than the product's. */
export const marker = { SOAK_RUN: `run-${process.pid}-${Date.now()}` };

/** Lasts for the whole run, as a host's own signal would. */
export const hostSignal = new AbortController().signal;
setMaxListeners(0, hostSignal);

// `getActiveResourcesInfo` would miss a timer that is unreferenced.
const timers = new Set<number>();
createHook({
  init(id, type) {
    if (type === "Timeout") timers.add(id);
  },
  destroy: (id) => void timers.delete(id),
}).enable();

let watched: WeakRef<object>[] = [];

/** Counts the object in each census, until it is collected. */
export function watch<Value extends object>(value: Value): Value {
  watched.push(new WeakRef(value));
  return value;
}

export type Census = Record<
  "processes" | "descriptors" | "listeners" | "timers" | "objects" | "values" | "bytes",
  number
>;

export async function takeCensus(): Promise<Census> {
  for (let pass = 0; pass < 3; pass++) {
    await sleep(20);
    if (!globalThis.gc) throw new Error("The soak needs node --expose-gc.");
    globalThis.gc();
  }
  await new Promise(setImmediate);
  watched = watched.filter((reference) => reference.deref());
  const onProcess = process.eventNames().flatMap((name) => getEventListeners(process, name));
  return {
    processes: readdirSync("/proc").filter((name) => /^\d+$/.test(name) && isOurs(name)).length,
    descriptors: readdirSync("/proc/self/fd").length,
    listeners: onProcess.length + getEventListeners(hostSignal, "abort").length,
    timers: timers.size,
    objects: watched.length,
    ...(await measureHeap()),
  };
}

interface HeapSnapshot {
  snapshot: { meta: { node_fields: string[]; node_types: [string[]] } };
  nodes: number[];
}

/**
 * The number and the size of all values that can be reached. `heapUsed` would also count V8's compiled code and its
 * notes on that code, which grow for thousands of cycles, and by how much depends on the load of the machine.
 */
async function measureHeap(): Promise<Pick<Census, "values" | "bytes">> {
  const { snapshot, nodes } = (await json(getHeapSnapshot())) as HeapSnapshot;
  const { node_fields: fields, node_types: types } = snapshot.meta;
  const [typeAt, sizeAt] = [fields.indexOf("type"), fields.indexOf("self_size")];
  const ofV8 = ["code", "hidden"].map((type) => types[0].indexOf(type));
  const heap = { values: 0, bytes: 0 };
  for (let at = 0; at < nodes.length; at += fields.length) {
    if (ofV8.includes(nodes[at + typeAt] as number)) continue;
    heap.values++;
    heap.bytes += nodes[at + sizeAt] as number;
  }
  return heap;
}

/** A marked process, or any child of ours, zombies included. esbuild is there for tsx. */
function isOurs(pid: string): boolean {
  const read = (name: string) => readFileSync(`/proc/${pid}/${name}`, "latin1");
  try {
    const status = read("status");
    if (status.includes(`\nPPid:\t${process.pid}\n`)) return !status.startsWith("Name:\tesbuild\n");
    return read("environ").includes(marker.SOAK_RUN);
  } catch {
    // It has gone meanwhile, or is another user's.
    return false;
  }
}

/** The kinds of which there are more than `limits` allows. */
export function excess(now: Census, limits: Census): string[] {
  return (Object.keys(limits) as (keyof Census)[]).filter((kind) => now[kind] > limits[kind]);
}
