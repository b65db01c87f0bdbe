import { existsSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import type { ScriptedAgent, Step } from "@rollcall/acp-testkit";
import { describe, expect, test } from "vitest";
import {
  type BatchEvent,
  type BatchOptions,
  openBatches,
  openTasks,
  readBatch,
  runBatch,
  summarizeBatch,
} from "../../src/index.js";
import { repositoryAt } from "../repository.js";
import { batchSuite } from "./suite.js";
import {
  agentFor,
  brokenRepository,
  copiesIn,
  done,
  fix,
  outcomesOf,
  promptCount,
  setupWith,
  until,
} from "./support.js";

describe("on this machine", () => {
  batchSuite(openBatches);
});

const refusal = (message: string, data?: object, code = -32603): Step[] => [
  { error: { code, message, data } },
];
const rowsOf = (...prompts: string[]) => prompts.map((prompt) => ({ prompt }));

async function prepare(agents: Record<string, ScriptedAgent>) {
  const setup = await setupWith(agents);
  const repository = brokenRepository();
  const warnings: string[] = [];
  const onEvent = (event: BatchEvent) => event.type === "notice" && warnings.push(event.text);
  const defaults = { setup, name: "job", engines: Object.keys(agents), cwd: repository.root, onEvent };
  return {
    setup,
    repository,
    warnings,
    run: (options: BatchOptions) => runBatch({ ...defaults, ...options }),
  };
}

test.each([
  ["a spent quota", refusal("402 Your credit balance is too low")],
  ["a refused key", refusal("Authentication required", undefined, -32000)],
])("%s pauses that engine alone, and the next run goes on", async (_, steps) => {
  const [one, two] = [agentFor({ A: steps, B: steps }), agentFor({})];
  const { run, warnings } = await prepare({ one, two });
  const options = { rows: rowsOf("A", "B"), jobs: 1 };
  const first = await run(options);
  expect(outcomesOf(first)).toEqual([
    "#1 one postponed",
    "#1 two completed",
    "#2 one pending",
    "#2 two completed",
  ]);
  expect(warnings).toEqual([expect.stringMatching(/^one is paused/)]);

  // The agent takes the prompt of a resumed task, which is another text.
  expect(outcomesOf(await run(options)).slice(0, 3)).toEqual([
    "#1 one completed",
    "#1 two completed",
    "#2 one postponed",
  ]);
  expect(promptCount(two)).toBe(2);
});

test("a rate limit that lasts is not the engine's failure", async () => {
  const one = agentFor({}, refusal("429 Too many requests", { retryAfterMs: 10 }));
  const { run } = await prepare({ one });
  const batch = await run({ rows: rowsOf("A", "B"), jobs: 1, retries: 1 });
  expect(outcomesOf(batch)).toEqual(["#1 one postponed", "#2 one pending"]);
  expect(promptCount(one)).toBe(4);
});

test("no task starts past the total cost, which counts earlier runs", async () => {
  const one = agentFor({}, [{ usage: { cost: 0.6 } }, done]);
  const { run, warnings } = await prepare({ one });
  const options = { rows: rowsOf("A", "B", "C"), jobs: 1, maxTotalCost: 1 };
  const expected = ["#1 one completed", "#2 one completed", "#3 one pending"];
  expect(outcomesOf(await run(options))).toEqual(expected);
  expect(outcomesOf(await run(options))).toEqual(expected);
  expect(warnings.at(-1)).toMatch(/has cost \$1\.20/);
});

test("a stopped batch keeps its tasks' work, and goes on with it", async () => {
  const one = agentFor({ A: [{ writeFile: "half.txt" }, { say: "Half" }, { waitFor: "session/cancel" }] });
  const { run, setup } = await prepare({ one });
  const stop = new AbortController();
  const options = { rows: rowsOf("A", "B"), jobs: 1, until };
  const onEvent = (event: BatchEvent) =>
    event.type === "task-event" && event.event.type === "text" && stop.abort();
  expect(outcomesOf(await run({ ...options, onEvent, signal: stop.signal }))).toEqual([
    "#1 one postponed",
    "#2 one pending",
  ]);
  expect(copiesIn(setup.stateDir)).toEqual([]);
  const { tasks } = await run(options);
  expect(tasks.map(({ passed, changes }) => [passed, changes?.files])).toEqual([
    [true, 2],
    [true, 1],
  ]);
});

test("a repository that cannot be fetched fails alone, shows no token, and is tried again", async () => {
  const { run, setup, repository } = await prepare({ one: agentFor({}) });
  const late = brokenRepository();
  renameSync(join(late.root, ".git"), join(late.root, "away"));
  const urls = [repository.root, late.root].map((root) => pathToFileURL(root).href);
  const rows = [...urls, "nothing://me:hunter2secret@example.test/a.git"].map((repo) => ({ repo }));
  const options = { rows, prompt: "Fix", until, branch: "new" };
  const first = await run(options);
  expect(first.tasks.map(({ error }) => error?.code)).toEqual([undefined, "fetch-failed", "fetch-failed"]);
  expect(JSON.stringify(first)).not.toContain("hunter2secret");
  expect(await readBatch(openBatches(setup), "job")).toEqual(first);
  expect(repositoryAt(first.tasks[0]?.repository ?? "").git("show", "new:sum.txt")).toBe("right\n");

  renameSync(join(late.root, "away"), join(late.root, ".git"));
  expect((await run(options)).tasks.map(({ passed }) => passed)).toEqual([true, true, false]);
});

test("a failed set-up is that task's result, and a branch that exists stops the batch", async () => {
  const { run, setup, repository } = await prepare({ one: agentFor({}) });
  const { tasks } = await run({ rows: [{ setupCommand: "echo no registry; exit 3" }, {}], prompt: "Fix" });
  expect(tasks.map(({ outcome }) => outcome)).toEqual(["error", "completed"]);
  expect((await openTasks(setup).get(tasks[0]?.id ?? "")).result?.error?.message).toContain("no registry");
  repository.git("branch", "new");
  await expect(run({ rows: rowsOf("Fix"), branch: "new" })).rejects.toThrow(/^Row 1: .*new/);
});

test("linked work trees of one repository each get a branch of their own", async () => {
  const { run, repository } = await prepare({ one: agentFor({}) });
  const linked = join(repository.root, ".git", "linked");
  repository.git("worktree", "add", "--quiet", "--detach", linked);
  const rows = [
    { id: "main", cwd: repository.root },
    { id: "linked", cwd: linked },
  ];
  const { tasks } = await run({ rows, prompt: "Fix", branch: "new" });
  expect(tasks.map(({ branch }) => branch)).toEqual(["new-main", "new-linked"]);
});

test("a branch that uncommitted work prevents does not count against the engine", async () => {
  const { run, repository } = await prepare({ one: agentFor({}) });
  writeFileSync(join(repository.root, "sum.txt"), "mine\n");
  const batch = await run({ rows: rowsOf("Fix"), until, branch: "new" });
  const message = expect.stringMatching(/^The task passed, but got no branch.*not committed/);
  expect(batch.tasks).toMatchObject([{ passed: false, error: { code: "branch-failed", message } }]);
  expect(summarizeBatch(batch).engines).toMatchObject([{ passed: 1, total: 1, passRate: 1 }]);
});

test("a second run says that a branch is gone, and its changes can be applied, once", async () => {
  const { run, repository, setup, warnings } = await prepare({ one: agentFor({}) });
  const options = { rows: rowsOf("Fix"), until, branch: "né/w" };
  const id = (await run(options)).tasks[0]?.id ?? "";
  await run(options);
  expect(warnings).toEqual([]);
  // Git's refusal of the repository says nothing of the branch.
  renameSync(join(repository.root, ".git/HEAD"), join(repository.root, ".git/away"));
  await run(options);
  renameSync(join(repository.root, ".git/away"), join(repository.root, ".git/HEAD"));
  expect(warnings).toEqual([]);
  repository.git("branch", "-D", "né/w");
  await run(options);
  expect(warnings).toEqual([expect.stringMatching(`^The branch né/w is gone .* tasks apply ${id}$`)]);

  const store = openTasks(setup);
  await store.apply(id);
  await expect(store.apply(id)).rejects.toThrow("are already there");
  writeFileSync(join(repository.root, "sum.txt"), "mine\n");
  await expect(store.apply(id)).rejects.toThrow("have changed since");
});

test("when results cannot be stored, no more agents start", async () => {
  const one = agentFor({});
  const { run, setup, warnings } = await prepare({ one });
  const onEvent = (event: BatchEvent) => {
    if (event.type === "batch-started") writeFileSync(join(setup.stateDir, "tasks"), "");
    if (event.type === "notice") warnings.push(event.text);
  };
  const { tasks } = await run({ rows: rowsOf("A", "B"), jobs: 1, onEvent });
  expect(tasks.map(({ error }) => error?.code)).toEqual(["storage-failed", undefined]);
  expect([warnings, promptCount(one)]).toEqual([[expect.stringContaining("cannot be stored")], 0]);
});

test("a handler that throws stops the batch in order", async () => {
  const { run, setup } = await prepare({
    one: agentFor({}, [{ say: "Half" }, { waitFor: "session/cancel" }]),
  });
  function onEvent(event: BatchEvent) {
    if (event.type === "task-event" && event.event.type === "text") throw new Error("Mine");
  }
  await expect(run({ rows: rowsOf("A"), onEvent })).rejects.toThrow("Mine");
  expect(copiesIn(setup.stateDir)).toEqual([]);
});

test("a batch is pruned whole or not at all, and one of a newer format is left alone", async () => {
  const { run, setup } = await prepare({ one: agentFor({}, fix) });
  const { tasks } = await run({ rows: rowsOf("A", "B") });
  const store = openTasks(setup);
  const record = join(setup.stateDir, "tasks", tasks[0]?.id ?? "", "task.json");
  writeFileSync(record, readFileSync(record, "utf8").replaceAll(/"\d{4}-(?=\d\d-\d\dT)/g, '"2001-'));
  expect(await store.prune({ olderThanMs: 86_400_000 })).toMatchObject({ tasks: [], batches: [] });
  expect(await store.prune({ olderThanMs: 0, dryRun: true })).toMatchObject({
    tasks: { length: 2 },
    batches: ["job"],
  });

  const file = join(setup.stateDir, "batches/job/batch.json");
  const stored = readFileSync(file, "utf8");
  writeFileSync(file, stored.replace('"format":1', '"format":2'));
  await expect(run({ rows: rowsOf("A") })).rejects.toMatchObject({ code: "batch-too-new" });
  expect((await store.prune({ olderThanMs: 86_400_000 })).batches).toEqual([]);

  writeFileSync(file, stored);
  expect(await store.prune({ olderThanMs: 0 })).toMatchObject({ tasks: { length: 2 }, batches: ["job"] });
  expect([existsSync(join(file, "..")), await store.list()]).toEqual([false, []]);
});
