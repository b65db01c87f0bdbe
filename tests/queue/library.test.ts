import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Setup } from "@rollcall/acp-host/setup";
import { openQueue, runWorker, type WorkerEvent, type WorkerOptions } from "@rollcall/acp-queue";
import { type BatchEvent, type BatchOptions, type BatchStore, runBatch } from "@rollcall/acp-task";
import type { ScriptedAgent } from "@rollcall/acp-testkit";
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { Database } from "../../packages/acp-queue/src/database.js";
import { migrate, migrations } from "../../packages/acp-queue/src/tables.js";
import { batchSuite } from "../../packages/acp-task/test/batch/suite.js";
import {
  agentFor,
  brokenRepository,
  copiesIn,
  done,
  fix,
  outcomesOf,
  promptCount,
  setupWith,
} from "../../packages/acp-task/test/batch/support.js";
import { temporaryFolder } from "../../packages/acp-task/test/repository.js";
import { type Postgres, startPostgres } from "./postgres.js";
import { plantedKey, until } from "./site.js";

let postgres: Postgres;
beforeAll(async () => void (postgres = await startPostgres()));
afterAll(() => postgres.remove());

/** It has a state folder of its own, and ends with the test. */
async function startWorker(url: string, given: Setup, options: WorkerOptions = {}) {
  const setup = { ...given, stateDir: temporaryFolder() };
  const halt = new AbortController();
  const events: WorkerEvent[] = [];
  const engines = Object.keys(setup.engineSettings);
  const onEvent = (event: WorkerEvent) => void events.push(event);
  const ended = runWorker(url, { setup, engines, sandbox: false, signal: halt.signal, onEvent, ...options });
  const stop = () => (halt.abort(), ended);
  onTestFinished(stop);
  await Promise.race([ended, until(() => events.length > 0)]);
  return { stop, stateDir: setup.stateDir };
}

async function connect(url: string, setup: Setup) {
  const queue = await openQueue(url, { setup, engineWaitMs: 500 });
  onTestFinished(() => queue.close());
  return queue;
}

describe("in a queue", () => {
  batchSuite(async (setup) => {
    const url = await postgres.createDatabase();
    await startWorker(url, setup);
    return (await connect(url, setup)).batches;
  });
});

async function prepare(agents: Record<string, ScriptedAgent>) {
  const [url, setup] = await Promise.all([postgres.createDatabase(), setupWith(agents)]);
  const queue = await connect(url, setup);
  const repository = brokenRepository();
  const warnings: string[] = [];
  const onEvent = (event: BatchEvent) => event.type === "notice" && warnings.push(event.text);
  const defaults = {
    setup,
    store: queue.batches,
    name: "job",
    engines: Object.keys(agents),
    cwd: repository.root,
    onEvent,
  };
  return {
    url,
    setup,
    queue,
    repository,
    warnings,
    work: (options?: WorkerOptions) => startWorker(url, setup, options),
    run: (options: BatchOptions) => runBatch({ ...defaults, ...options }),
  };
}

const rowsOf = (...prompts: string[]) => prompts.map((prompt) => ({ prompt }));
const hang = [{ writeFile: "half.txt" }, { waitFor: "session/cancel" }];

test("what could hold a key, or would differ on a worker, is refused before anything is sent", async () => {
  vi.stubEnv("SOME_API_KEY", plantedKey);
  onTestFinished(() => void vi.unstubAllEnvs());
  const { run, queue, repository } = await prepare({ one: agentFor({}) });
  const refused = [
    [{ apiKey: "x" }, "`apiKey` cannot go"],
    [{ env: { A: "b" } }, "`env` cannot go"],
    [{ endpoint: "http://127.0.0.1:1" }, "`endpoint` cannot go"],
    [{ copy: ["sum.txt"] }, "`copy` cannot go"],
    [{ engine: { command: "sh" } }, "names its engine by an id"],
    [{ model: "--flag" }, "model has a character"],
    [{ until: `echo ${plantedKey}` }, "holds a credential"],
  ] as const;
  for (const [row, message] of refused)
    await expect(run({ rows: [row], prompt: "Fix" })).rejects.toThrow(message);
  repository.write({ "sum.txt": "edited\n" });
  await expect(run({ rows: rowsOf("Fix") })).rejects.toThrow("has uncommitted work");
  expect(await queue.batches.list()).toEqual([]);
});

test("a task starts from the commit of its submission, in its subfolder, and a worker checks what it is sent", async () => {
  const one = agentFor({}, [{ writeFile: "here.txt" }, { say: "A NUL: \0" }]);
  const { run, work, url, queue, repository, warnings } = await prepare({ one });
  const base = repository.git("rev-parse", "HEAD").trim();
  const rows = [{ id: "good", cwd: join(repository.root, "tests") }, { id: "bin" }, { id: "path" }];
  const batch = run({ rows, prompt: "Fix" });
  await until(() => warnings.some((text) => text.includes("no worker")));
  repository.git("commit", "--allow-empty", "--message=Later");
  const change = (row: string, path: string, value: string) =>
    postgres.query(
      url,
      `UPDATE rollcall.tasks SET work = jsonb_set(work::jsonb, '{${path}}', '"${value}"')::json WHERE entry->>'row' = '${row}'`,
    );
  await change("bin", "spec,bin", "true");
  await change("path", "source,url", repository.root);
  await work();

  const [good, ...others] = (await batch).tasks;
  const result = await queue.batches.result(good?.id ?? "");
  expect(result).toMatchObject({ base, text: "A NUL: \0", changes: [{ path: "tests/here.txt" }] });
  expect(others.map(({ error }) => error?.message)).toEqual([
    expect.stringContaining("it has bin"),
    expect.stringContaining("is no URL that a worker may fetch"),
  ]);
  expect(promptCount(one)).toBe(1);
});

test("an engine that no worker has, and a repository that cannot be fetched, fail alone and are tried again", async () => {
  const { run, work, repository } = await prepare({ one: agentFor({}), two: agentFor({}) });
  await work({ engines: ["one"] });
  const missing = `file://${encodeURI(join(repository.root, "missing"))}`;
  const rows = [{ engine: "one" }, { engine: "two" }, { engine: "one", repo: missing }];
  const codes = async () => (await run({ rows, prompt: "Fix" })).tasks.map(({ error }) => error?.code);
  expect(await codes()).toEqual([undefined, "no-worker", "fetch-failed"]);
  await work({ engines: ["two"] });
  expect(await codes()).toEqual([undefined, undefined, "fetch-failed"]);
});

test("the rules of the sender's config hold on the worker", async () => {
  const ask = { permission: { toolCallId: "t", title: "Fetch", kind: "fetch" } };
  const { run, work, queue, setup, url } = await prepare({ one: agentFor({}, [ask, { say: "{{answer}}" }]) });
  const strict = await openQueue(url, { setup: { ...setup, defaults: { approve: { deny: ["fetch"] } } } });
  onTestFinished(() => strict.close());
  await work();
  const answerIn = async (name: string, store: BatchStore) => {
    const { tasks } = await run({ rows: rowsOf("Fix"), approve: "all", name, store });
    return (await store.result(tasks[0]?.id ?? "")).text;
  };
  expect([await answerIn("a", queue.batches), await answerIn("b", strict.batches)]).toEqual([
    "allow",
    "deny",
  ]);
});

test("a limit on one engine holds across workers", async () => {
  const { run, work, url } = await prepare({ one: agentFor({}, [{ sleep: 700 }, done]) });
  await Promise.all([work(), work()]);
  const seen = { most: 0, hasEnded: false };
  const count = "SELECT count(*) FROM rollcall_jobs.job WHERE state = 'active'";
  const batch = run({ rows: rowsOf("A", "B", "C", "D", "E"), jobs: 2 }).finally(() => (seen.hasEnded = true));
  while (!seen.hasEnded) seen.most = Math.max(seen.most, Number((await postgres.query(url, count))[0]));
  expect([seen.most, (await batch).tasks.filter(({ passed }) => passed).length]).toEqual([2, 5]);
});

test("a spent quota pauses that engine alone, and the next run goes on", async () => {
  const error = { code: -32603, message: "402 Your credit balance is too low" };
  const one = agentFor({}, [{ if: "launch", equals: 2, steps: [{ error }], else: fix }]);
  const { run, work, warnings } = await prepare({ one, two: agentFor({}) });
  await work({ jobs: 1 });
  const options = { rows: rowsOf("A", "B") };
  const states = (await run(options)).tasks.map(({ engine, state }) => `${engine} ${state}`);
  expect(states.sort()).toEqual(["one pending", "one postponed", "two ended", "two ended"]);
  expect(warnings).toEqual([expect.stringMatching(/^one is paused/)]);
  expect((await run(options)).tasks.map(({ passed }) => passed)).toEqual([true, true, true, true]);
});

test("no task starts past the total cost, which counts earlier runs", async () => {
  const one = agentFor({}, [{ usage: { cost: 0.6 } }, done]);
  const { run, work, warnings } = await prepare({ one });
  await work({ jobs: 1 });
  const options = { rows: rowsOf("A", "B", "C"), maxTotalCost: 1 };
  await run(options);
  const { tasks } = await run(options);
  expect(tasks.map(({ state }) => state)).toEqual(["ended", "ended", "pending"]);
  expect([promptCount(one), warnings.at(-1)]).toEqual([2, expect.stringContaining("has cost $1.20")]);
});

test("a cancel reaches the agent, a stopped worker gives its task back, and a stopped batch leaves no job", async () => {
  const one = agentFor({}, hang);
  const { run, work, queue, url } = await prepare({ one });
  const stop = new AbortController();
  const first = await work({ jobs: 1 });
  const batch = run({ rows: rowsOf("A", "B", "C"), signal: stop.signal });
  await until(() => promptCount(one) === 1);
  const [running] = (await queue.tasks.list()).filter(({ state }) => state === "running");
  expect(await queue.tasks.cancel(running?.id ?? "")).toMatchObject({
    outcome: "cancelled",
    changes: { files: 1 },
  });

  await until(() => promptCount(one) === 2);
  await first.stop();
  expect((await queue.tasks.list()).map(({ state }) => state).sort()).toEqual(["ended", "queued", "queued"]);
  expect([one.running(), copiesIn(first.stateDir)]).toEqual([[], []]);

  await work({ jobs: 1 });
  await until(() => promptCount(one) === 3);
  stop.abort();
  // The task that was given back has kept its place.
  expect((await batch).tasks.map(({ state }) => state)).toEqual(["postponed", "postponed", "pending"]);
  expect(await postgres.query(url, "SELECT count(*) FROM rollcall_jobs.job")).toEqual(["0"]);
});

test("a patch that holds the worker's key stays on the worker", async () => {
  const one = agentFor({}, [{ writeFile: "key.txt", text: "{{env.SOME_API_KEY}}" }, done]);
  const { run, work, url } = await prepare({ one });
  await work({ env: { SOME_API_KEY: plantedKey } });
  const { tasks } = await run({ rows: rowsOf("Fix") });
  expect(tasks[0]?.error).toMatchObject({
    code: "result-withheld",
    hint: expect.stringContaining("stays on the worker"),
  });
  expect(await postgres.dump(url)).not.toContain(plantedKey);
});

test("a worker that cannot store its tasks fails none of them", async () => {
  const { run, work, warnings } = await prepare({ one: agentFor({}) });
  const broken = await work({ jobs: 1 });
  writeFileSync(join(broken.stateDir, "tasks"), "");
  const options = { rows: rowsOf("A", "B") };
  expect(outcomesOf(await run(options))).toEqual(["#1 one pending", "#2 one pending"]);
  expect(warnings).toEqual([expect.stringMatching(/^one is paused.*cannot be stored/)]);
  await work();
  expect(outcomesOf(await run(options))).toEqual(["#1 one completed", "#2 one completed"]);
});

test("the tables are made once, are upgraded with their rows, and are left alone by an older Rollcall", async () => {
  const url = await postgres.createDatabase();
  const opened = await Promise.all([Database.open(url), Database.open(url), Database.open(url)]);
  onTestFinished(async () => {
    for (const each of opened) await each.close();
  });
  expect(new Set(opened.map(({ id }) => id)).size).toBe(1);
  const [database] = opened;
  await database.sql("INSERT INTO rollcall.batches (name, record, started_at) VALUES ('old', '{}', now())");
  const upgrade = (step: string) => database.transaction(({ sql }) => migrate(sql, [...migrations, step]));
  await expect(upgrade("DROP TABLE rollcall.packs; SELECT 1/0")).rejects.toThrow("division by zero");
  await upgrade("ALTER TABLE rollcall.batches ADD note text DEFAULT 'new'; SELECT FROM rollcall.packs");
  expect(await postgres.query(url, "SELECT name, note FROM rollcall.batches")).toEqual(["old|new"]);
  await expect(Database.open(url)).rejects.toMatchObject({ code: "queue-too-new" });
});
