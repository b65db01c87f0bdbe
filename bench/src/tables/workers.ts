import { ok, strictEqual } from "node:assert";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { startPostgres } from "../../../tests/queue/postgres.js";
import { createRepository, Machine } from "../../../tests/queue/site.js";
import { cli } from "../contenders.js";
import { median } from "../statistics.js";
import type { Conditions, Table } from "../table.js";

const taskCount = 12;
const waitSeconds = 10;
const target = 3.4;

/** The seconds from the start of `batch` to its end, with workers that are ready and run one sandboxed task each. */
async function timeBatch(folder: string, url: string, workerCount: number): Promise<number> {
  const desk = new Machine(join(folder, "desk"), url, { cli });
  const boxes = Array.from(
    { length: workerCount },
    (_, index) => new Machine(join(folder, `worker-${index}`), url, { cli, works: true }),
  );
  createRepository(join(desk.home, "project"));
  const row = { cwd: "project", engine: "shell", prompt: `sleep ${waitSeconds}; echo done > result.txt` };
  writeFileSync(join(desk.home, "tasks.json"), JSON.stringify(Array(taskCount).fill(row)));
  try {
    await Promise.all(boxes.map((box) => box.startWorker("--jobs", "1")));
    const startedAt = performance.now();
    const { code, output } = await desk.run("batch", "tasks.json");
    strictEqual(code, 0, output);
    ok(output.includes(`${taskCount} of ${taskCount} passed`), output);
    return (performance.now() - startedAt) / 1000;
  } finally {
    await Promise.all(boxes.map((box) => box.killAll()));
  }
}

async function speedUp({ rounds = 1, folder }: Conditions): Promise<string[]> {
  const work = `${taskCount} sandboxed tasks that wait ${waitSeconds} s, through a queue`;
  const postgres = await startPostgres().catch((error: NodeJS.ErrnoException) =>
    error.code === "ENOENT" ? undefined : Promise.reject(error),
  );
  if (!postgres) return [work, "Not run: PostgreSQL is not installed"];
  try {
    const [one, four]: [number[], number[]] = [[], []];
    for (let round = 0; round < rounds; round++) {
      one.push(await timeBatch(join(folder, `one-${round}`), await postgres.createDatabase(), 1));
      four.push(await timeBatch(join(folder, `four-${round}`), await postgres.createDatabase(), 4));
    }
    const ratio = median(one) / median(four);
    const times = [one, four].map((seconds) => `${median(seconds).toFixed(1)} s`);
    return [work, ...times, `${ratio.toFixed(2)}${ratio >= target ? "" : " (missed)"}`, `${target} or more`];
  } finally {
    await postgres.remove();
  }
}

export const workers: Table = {
  columns: ["Work", "One worker", "Four workers", "Speed-up", "Target"],
  rows: { workers: speedUp },
};
