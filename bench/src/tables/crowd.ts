import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { promisify } from "node:util";
import { fromDist } from "../contenders.js";
import { type Conditions, judged, type Table } from "../table.js";

const seconds = 15;

/** Milliseconds of CPU and of the event loop's delay, and MiB early and late in the run. */
interface Cost {
  cpu: number;
  early: number;
  late: number;
  delay: number;
}

async function hold(count: number, port: number, folder: string): Promise<Cost> {
  const args = [port, count, seconds, join(folder, `${count}`)].map(String);
  const env = { PATH: process.env.PATH, HOME: folder };
  const { stdout } = await promisify(execFile)(
    process.execPath,
    ["--expose-gc", fromDist("programs/crowd.js"), ...args],
    { cwd: folder, env },
  );
  return JSON.parse(stdout);
}

async function many({ folder }: Conditions): Promise<string[]> {
  const agents = spawn(process.execPath, [fromDist("programs/crowd-agents.js")], {
    stdio: ["pipe", "pipe", "inherit"],
  });
  try {
    const { port } = JSON.parse(String((await once(agents.stdout, "data"))[0]));
    const few = await hold(10, port, folder);
    const { cpu, early, late, delay } = await hold(100, port, folder);
    return [
      `${(cpu / seconds / 10).toFixed(0)}% of a core`,
      judged(cpu / few.cpu, 12),
      `${late.toFixed(0)} MiB`,
      judged(late / early, 1.1),
      `${delay.toFixed(1)} ms`,
    ];
  } finally {
    agents.stdin.end();
  }
}

export const crowd: Table = {
  columns: [
    "CPU of 100",
    "Against 10 (target 12)",
    "Memory",
    "Late against early (target 1.1)",
    "Loop delay, 99th percentile",
  ],
  rows: { crowd: many },
};
