// Prints the tables of docs/performance.md. Usage: pnpm bench [ROW...] [--rounds N] [--no-peers]
import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { availableParallelism, cpus, loadavg, networkInterfaces } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { type Conditions, markdown, type Table } from "./table.js";
import { batches } from "./tables/batch.js";
import { comparison } from "./tables/comparison.js";
import { conversations } from "./tables/conversations.js";
import { crowd } from "./tables/crowd.js";
import { followUps } from "./tables/follow-ups.js";
import { growth } from "./tables/growth.js";
import { sandbox } from "./tables/sandbox.js";
import { streaming } from "./tables/streaming.js";
import { tasks } from "./tables/tasks.js";
import { verdict } from "./tables/verdict.js";
import { workers } from "./tables/workers.js";

const tables = [
  comparison,
  growth,
  streaming,
  conversations,
  followUps,
  crowd,
  tasks,
  batches,
  workers,
  verdict,
  sandbox,
];
const allNames = tables.flatMap(({ rows }) => Object.keys(rows));
// Inside the checkout, since a temporary folder may be in memory, where a sync costs nothing.
const cache = fileURLToPath(new URL("../node_modules/.cache", import.meta.url));

function readArguments(): { names: string[]; rounds: number | undefined; peers: boolean } {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: { rounds: { type: "string" }, "no-peers": { type: "boolean" } },
  });
  const unknown = positionals.find((name) => !allNames.includes(name));
  if (unknown) throw new Error(`There is no row "${unknown}". The rows are: ${allNames.join(", ")}.`);
  if (!/^[1-9]\d*$/.test(values.rounds ?? "1")) throw new Error("--rounds takes a whole number from 1 up.");
  return {
    names: positionals.length > 0 ? positionals : allNames,
    rounds: values.rounds ? Number(values.rounds) : undefined,
    peers: !values["no-peers"],
  };
}

async function measureRow(row: Table["rows"][string], conditions: Omit<Conditions, "folder">) {
  mkdirSync(cache, { recursive: true });
  const folder = mkdtempSync(join(cache, "bench-"));
  try {
    return await row({ ...conditions, folder });
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

async function main(): Promise<void> {
  const { names, ...options } = readArguments();
  const isolated = Object.values(networkInterfaces()).every((addresses) => addresses?.[0]?.internal);
  if (!isolated) console.error("There is a network beyond loopback, so acpx and the real agents do not run.");
  const machine = `${cpus()[0]?.model}, ${availableParallelism()} cores`;
  console.log(`Node ${process.versions.node} on ${machine}. Load average at the start: ${loadavg()[0]}.`);

  for (const { columns, rows } of tables) {
    const measured: string[][] = [];
    for (const [name, row] of Object.entries(rows).filter(([name]) => names.includes(name))) {
      console.error(`Measuring ${name}`);
      measured.push(await measureRow(row, { ...options, isolated }));
    }
    if (measured.length > 0) process.stdout.write(`\n${markdown(columns, measured)}`);
  }
}

await main().catch((error: Error) => {
  console.error(error.message);
  process.exitCode = 1;
});
