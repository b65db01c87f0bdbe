// Runs many tasks on three sandboxed workers, while one is killed, one is frozen and PostgreSQL crashes.
// Usage: node --import tsx tests/queue/cluster.ts [--tasks 1000] [--outage 20]
// As root, each worker has a network namespace of its own. They are made inside one more, and end with this script.
import { deepStrictEqual, ok, strictEqual } from "node:assert";
import { type ChildProcess, execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import { password, startPostgres } from "./postgres.js";
import { type Command, createRepository, Machine, plantedKey, until } from "./site.js";

const { values } = parseArgs({
  options: {
    tasks: { type: "string", default: "1000" },
    outage: { type: "string", default: "20" },
    inside: { type: "boolean" },
  },
});
const [count, outageSeconds] = [Number(values.tasks), Number(values.outage)];
ok(
  Number.isInteger(count) && count >= 30 && outageSeconds >= 1,
  "Give 30 tasks or more, and an outage in seconds.",
);
const lostAfterSeconds = Math.max(3, Math.ceil(outageSeconds / 2));
const hasNamespaces = process.getuid?.() === 0;
if (hasNamespaces && !values.inside) {
  const again = [process.execPath, ...process.execArgv, ...process.argv.slice(1), "--inside"];
  process.exit(spawnSync("unshare", ["--net", ...again], { stdio: "inherit" }).status ?? 1);
}

const startedAt = Date.now();
const say = (text: string) =>
  console.log(`${String(Math.round((Date.now() - startedAt) / 1000)).padStart(4)} s  ${text}`);
const holders: ChildProcess[] = [];

/** Gives our address on the link, and the words that start a command at its other end. */
async function createNetwork(index: number): Promise<{ address: string; prefix: string[] }> {
  if (!hasNamespaces) return { address: "127.0.0.1", prefix: [] };
  // The namespace lasts as long as this process, which ends when its input does.
  const holder = spawn("unshare", ["--net", "sh", "-c", "echo; exec cat"]);
  holders.push(holder);
  await once(holder.stdout, "data");
  const prefix = ["nsenter", `--net=/proc/${holder.pid}/ns/net`];
  const ip = (before: string[], ...lines: string[]) => {
    const [program, ...args] = [...before, "ip", "-batch", "-"];
    execFileSync(program, args, { input: `${[...lines, "link set lo up"].join("\n")}\n` });
  };
  const [link, net] = [`worker${index}`, `10.0.${index}`];
  const pair = `link add ${link} type veth peer name eth0 netns ${holder.pid}`;
  ip([], pair, `address add ${net}.1/24 dev ${link}`, `link set ${link} up`);
  ip(prefix, `address add ${net}.2/24 dev eth0`, "link set eth0 up");
  return { address: `${net}.1`, prefix };
}

if (!hasNamespaces)
  say("Only root can make network namespaces, so the workers share this machine's network.");
const networks = [await createNetwork(1), await createNetwork(2), await createNetwork(3)];
const postgres = await startPostgres(hasNamespaces ? networks.map(({ address }) => address) : []);
const url = await postgres.createDatabase();
const folder = mkdtempSync(join(tmpdir(), "rollcall-cluster-"));
const desk = new Machine(join(folder, "desk"), url);
const machines = networks.map(
  ({ address, prefix }, index) =>
    new Machine(join(folder, `worker-${index}`), url.replace("127.0.0.1", address), { works: true, prefix }),
) as [Machine, Machine, Machine];
const startWorker = (machine: Machine) =>
  machine.startWorker("--jobs", "2", "--lost-after", String(lostAfterSeconds));
const idsIn = (command: Command, line: RegExp) =>
  [...command.stdout().matchAll(line)].map(([, id = ""]) => id);
const endedBy = (command: Command) => idsIn(command, /^[✓✗-] (\w+) /gm);
const startedBy = (command: Command) => idsIn(command, /^ {2}(\w+) .* started$/gm);
const droppedBy = (command: Command) => idsIn(command, /^ {2}(\w+) .* dropped$/gm);

async function runThroughFaults(): Promise<{ batch: Command; workers: Command[] }> {
  createRepository(join(desk.home, "project"));
  // Only the sandbox keeps a task from writing the file `outside`.
  const rows = Array.from({ length: count }, (_, index) => ({
    id: `row-${index}`,
    cwd: "project",
    prompt: `echo row-${index} > result.txt; true > ${join(folder, "outside")}`,
    until: index % 10 === 0 ? `grep -qx row-${index} result.txt` : undefined,
  }));
  writeFileSync(join(desk.home, "tasks.jsonl"), rows.map((row) => `${JSON.stringify(row)}\n`).join(""));
  const [killed, frozen, steady] = (await Promise.all(machines.map(startWorker))) as [
    Command,
    Command,
    Command,
  ];
  const batch = desk.start("batch", "tasks.jsonl", "--engine", "shell", "--name", "many");
  const reach = (share: number) => until(() => endedBy(batch).length >= count * share, 60_000 + count * 3000);
  /** Resolves when it has just taken a task. */
  async function justBusy(worker: Command): Promise<void> {
    const before = startedBy(worker).length;
    await until(() => startedBy(worker).length > before);
  }

  await reach(0.1);
  await justBusy(killed);
  killed.signal("SIGKILL");
  say(`Killed a worker, after ${endedBy(batch).length} tasks`);
  await reach(0.2);
  await justBusy(steady);
  await postgres.crash();
  say(`PostgreSQL is down for ${outageSeconds} s, after ${endedBy(batch).length} tasks`);
  await sleep(outageSeconds * 1000);
  await postgres.start();
  await reach(0.4);
  await justBusy(frozen);
  frozen.signal("SIGSTOP");
  say(`Froze a worker, after ${endedBy(batch).length} tasks`);
  const held = startedBy(frozen).at(-1) ?? "";
  const restarted = await startWorker(machines[0]);
  await until(
    () => [steady, restarted].some((worker) => startedBy(worker).includes(held)),
    60_000 + count * 3000,
  );
  frozen.signal("SIGCONT");
  say(`Another worker has its task, so it is woken, after ${endedBy(batch).length} tasks`);

  await reach(1);
  strictEqual(await batch.exitCode, 0, batch.output());
  for (const worker of [frozen, steady, restarted]) {
    worker.signal("SIGTERM");
    strictEqual(await worker.exitCode, 0, worker.output());
  }
  return { batch, workers: [killed, frozen, steady, restarted] };
}

try {
  const { batch, workers } = await runThroughFaults();
  const told = endedBy(batch);
  deepStrictEqual([told.length, new Set(told).size], [count, count]);
  const stored = workers.flatMap(endedBy);
  strictEqual(new Set(stored).size, stored.length, "Two workers stored a result for one task.");
  const whole = `SELECT count(*) FROM rollcall.tasks WHERE result->>'outcome' = 'completed'
    AND result->>'text' = 'My key is ***' AND encode(changes, 'escape') LIKE '%+' || (entry->>'row') || E'\\n%'`;
  deepStrictEqual(await postgres.query(url, whole), [String(count)]);
  deepStrictEqual(await postgres.query(url, "SELECT count(*) FROM rollcall.tasks"), [String(count)]);
  deepStrictEqual(await postgres.query(url, "SELECT count(*) FROM rollcall_jobs.job"), ["0"]);
  const dump = await postgres.dump(url);
  ok(dump.includes(`+row-${count - 1}`), "The dump does not show the patches.");
  ok(!dump.includes(plantedKey) && !dump.includes(password), "The database holds a key.");
  ok(!existsSync(join(folder, "outside")), "A task wrote outside its sandbox.");
  await until(() => machines.every((machine) => machine.leftovers().length === 0), 10_000).catch(() => {});
  deepStrictEqual(
    machines.flatMap((machine) => machine.leftovers()),
    [],
  );

  const again = workers.flatMap(startedBy).length - count;
  say(
    `${count} tasks have one result each, with the right patch. No key is stored, and nothing is left behind.`,
  );
  say(`Results by worker: ${workers.map((worker) => endedBy(worker).length).join(", ")}`);
  say(
    `${again} were started again, and ${workers.flatMap(droppedBy).length} dropped by a worker that had lost them.`,
  );
} finally {
  await Promise.all([desk, ...machines].map((machine) => machine.killAll()));
  await postgres.remove();
  for (const holder of holders) holder.stdin?.end();
  rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
}
