import { writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { expect, test } from "vitest";
import { type PlanOptions, planTasks } from "../../src/batch/plan.js";
import { parseRows, readRows } from "../../src/batch/rows.js";
import type { BatchRow } from "../../src/index.js";
import { temporaryFolder } from "../repository.js";

async function plan(rows: readonly (string | BatchRow)[], options: Partial<PlanOptions> = {}) {
  const defaults = { prompt: "Go", ...options.defaults };
  return planTasks(await readRows(rows), {
    engines: ["one"],
    repeat: 1,
    nameOf: String,
    ...options,
    defaults,
  });
}

function fileWith(text: string | Buffer): string {
  const file = join(temporaryFolder(), "tasks.jsonl");
  writeFileSync(file, text);
  return file;
}

test("rows read as JSON.parse reads them, in any layout, each with its line", () => {
  let seed = 7;
  const next = (below: number) => (seed = (seed * 48_271) % 2_147_483_647) % below;
  const texts = ["", "é\u2028", '"}', "// no", "a\nb", "__proto__", "\\", "[😀"];
  const fields = (depth: number): object =>
    Object.fromEntries(Array.from({ length: next(4) }, () => [texts[next(8)], value(depth + 1)]));
  const value = (depth: number): unknown =>
    [() => texts[next(8)], () => next(99) / 4 - 9, () => null, () => [value(depth + 1)], () => fields(depth)][
      next(depth > 3 ? 3 : 5)
    ]?.();
  for (let round = 0; round < 200; round++) {
    const rows = Array.from({ length: 1 + next(4) }, () => fields(0));
    const lines = rows.map((row) => JSON.stringify(row));
    const end = ["\n", "\r\n", "\r"][next(3)];
    const read = (text: string) => parseRows(text, "f");
    expect(read(`// [tasks]${end}${lines.join(` ${end}${end}`)}`)).toEqual(
      rows.map((row, index) => ({ value: row, line: 2 + 2 * index })),
    );
    expect(read(`/* a */${JSON.stringify(rows, undefined, next(3))}`).map((row) => row.value)).toEqual(rows);
  }
});

test.each([
  ['{}\n{"prompt": "a"\n{}\n', ":2: this is not JSON"],
  ['{}\n{"prompt": "a"\n\n\n', ":2: this is not JSON"],
  ['{}\n\n{"prompt": a}\n', ":3: this is not JSON"],
  ["[\n{},\n{}\n{}\n]", ":4: this is not JSON"],
  ["{}\n]\n{}", "this is not JSON"],
  ['{}\n"Fix it"', ":2: a row must be an object"],
  ['{}\n{"prompt": "a", "prompt": "b"}', ':2: "prompt" is given twice'],
  ['{}\n{"untill": "true"}', ":2: There is no option `untill`"],
  ['{}\n{"attempts": "3"}', ":2: `attempts`"],
  ['{"id": 1}\n{"id": "1"}', ':2: the id "1" is also that of'],
  ['{"prompt": " "}', ":1: the task has no prompt"],
  ['{"cwd": "a", "repo": "b"}', ":1: a row has `cwd` or `repo`"],
  ['{"session": "s"}', ":1: a task of a batch cannot have `session`"],
  ['{"worktree": false}', ":1: a task of a batch works in a copy"],
  ["// nothing\n", "has no tasks"],
  [`{"output": ${"[".repeat(100_000)}`, ":1: the row is nested too deeply"],
  [Buffer.from('{}\n{"prompt": "é"}', "latin1"), ":2: the file is not saved as UTF-8"],
])("refuses file %#", async (text, message) => {
  await expect(plan([fileWith(text)])).rejects.toThrow(message);
});

test("a row's paths start from its file, and a folder is called by its name", async () => {
  const file = fileWith(
    '\uFEFF{"cwd": "api"}\n{"repo": "web"}\n{"repo": "git@example.test:a/b.git", "ref": "v1"}',
  );
  const tasks = await plan([file, "packages"]);
  expect(tasks.map(({ row, repo, spec }) => [row, repo ?? spec.cwd, spec.ref])).toEqual([
    ["#1", join(file, "../api"), undefined],
    ["#2", join(file, "../web"), "HEAD"],
    ["#3", "git@example.test:a/b.git", "v1"],
    ["packages", resolve("packages"), undefined],
  ]);
});

test("a row cannot lift the batch's sandbox or deny rules, or take its key elsewhere", async () => {
  const defaults = {
    sandbox: { allowWrite: ["a"] },
    deny: ["fetch"],
    approve: { deny: ["move"] },
    apiKey: "k",
  };
  const row = { sandbox: true, deny: [], approve: "all", endpoint: "http://example.test" } as const;
  const [task] = await plan([row], { defaults });
  expect(task?.spec).toMatchObject({ sandbox: defaults.sandbox, deny: ["move", "fetch"] });
  expect(task?.spec.apiKey).toBeUndefined();
  for (const wider of [
    { sandbox: false },
    { sandbox: { allowWrite: ["/"] } },
    { additionalDirectories: ["/"] },
  ])
    await expect(plan([wider], { defaults })).rejects.toThrow(/^Row 1: a row cannot/);
});

test("tasks that share a repository get branches of their own", async () => {
  const tasks = await plan([{ id: "a b" }], {
    defaults: { branch: "new" },
    engines: ["one:large", "two"],
    repeat: 2,
  });
  expect(tasks.map(({ spec }) => spec.branch)).toEqual([
    "new-one-large-1",
    "new-one-large-2",
    "new-two-1",
    "new-two-2",
  ]);
  await expect(plan([{}], { engines: ["one", "one"] })).rejects.toThrow("one is given twice");
});

test("a new key or limit leaves a task the same, and a new check does not", async () => {
  const print = async (defaults: BatchRow, row: BatchRow = {}) =>
    (await plan([row], { defaults }))[0]?.fingerprint;
  const first = await print({});
  expect(await print({ apiKey: "k", env: { NPM_TOKEN: "t" }, limits: { cost: 1 }, retries: 5 })).toBe(first);
  expect(await print({ until: "true" })).not.toBe(first);
  expect(await print({}, { limits: { cost: 1 } })).not.toBe(first);
});
