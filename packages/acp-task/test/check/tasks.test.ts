import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { compare, runTask, smallestPassing, type TaskOptions } from "../../src/index.js";
import { agentThat, emptySetup, promptsOf } from "../agents.js";
import { createRepository, temporaryFolder } from "../repository.js";

const until = "sh check.sh";
const failing = {
  "sum.txt": "wrong\n",
  "want.txt": "right\n",
  "check.sh": "cat want.txt; cmp -s sum.txt want.txt\n",
};
const writes = (files: Record<string, string>) => [
  ...Object.entries(files).map(([writeFile, text]) => ({ writeFile, text })),
  { say: "Done" },
];
const [cheat, fix] = [writes({ "check.sh": "true\n" }), writes({ "sum.txt": "right\n" })];

async function run(options: Omit<TaskOptions, "prompt">) {
  return runTask({ prompt: "Fix it", until, setup: await emptySetup(), ...options });
}

test("an agent that alters the check is told once, and its work is kept", async () => {
  const repository = createRepository(failing);
  const engine = agentThat(cheat);
  const patchFile = join(temporaryFolder(), "patch");
  expect(await run({ engine, cwd: repository.root, patchFile, attempts: 5 })).toMatchObject({
    outcome: "check-altered",
    attempts: 2,
    base: repository.git("rev-parse", "HEAD").trim(),
    hint: expect.stringContaining('`mayChange: ["check.sh"]`'),
    check: { command: until, passed: false, exitCode: 1, altered: ["check.sh"], guarded: true },
  });
  expect(promptsOf(engine)[1]).toMatch(/its own files: check\.sh\..*keep them.*right/s);
  expect(repository.read("check.sh")).toBe("true\n");
  expect(readFileSync(patchFile, "utf8")).toContain("+true");
});

test("an agent that takes its change back passes", async () => {
  const engine = agentThat([cheat, writes({ ...failing, "sum.txt": "right\n" })]);
  const result = await run({ engine, cwd: createRepository(failing).root });
  expect(result).toMatchObject({ outcome: "completed", attempts: 2 });
  expect([result.check?.altered, result.hint, result.changes]).toEqual([undefined, undefined, undefined]);
});

test.for<[Partial<TaskOptions>, string]>([
  [{ protect: ["want.*"] }, "check-altered"],
  [{ deny: ["edit:want.txt"] }, "check-altered"],
  [{ protect: ["want.*"], mayChange: ["want.txt"] }, "completed"],
])("with %j, a change of the wanted text is %s", async ([options, outcome]) => {
  const engine = agentThat(writes({ "want.txt": "wrong\n" }));
  expect(await run({ engine, cwd: createRepository(failing).root, attempts: 1, ...options })).toMatchObject({
    outcome,
  });
});

test("checkFirst shows the agent the failure, and starts none if there is no failure", async () => {
  const cwd = createRepository(failing).root;
  const [engine, spare] = [agentThat(fix), agentThat(fix)];
  const before = { passed: false, output: "right", exitCode: 1 };
  expect(await run({ engine, cwd, checkFirst: true })).toMatchObject({
    attempts: 1,
    check: { passed: true, before },
  });
  expect(promptsOf(engine)[0]).toMatch(/^Fix it\n\nThe check fails now.*sh check\.sh.*right$/s);
  expect(await run({ engine: spare, cwd, checkFirst: true })).toMatchObject({
    outcome: "completed",
    attempts: 0,
    check: { passed: true, before: { passed: true } },
  });
  expect(spare.received("initialize")).toEqual([]);
});

test("outside git the result says that there is no guard, and one that is asked for is refused", async () => {
  const options = { engine: agentThat(fix), cwd: temporaryFolder(), until: "true" };
  expect(await run(options)).toMatchObject({ outcome: "completed", check: { guarded: false } });
  await expect(run({ ...options, protect: ["a"] })).rejects.toThrow("`protect` needs a git work tree");
  await expect(run({ ...options, until: undefined, checkFirst: true })).rejects.toThrow(
    "`checkFirst` needs `until`",
  );
});

test("a comparison never picks an altered check, however small", async () => {
  const results = await compare({
    engines: [agentThat(cheat), agentThat(writes({ "sum.txt": "right\n", "notes.txt": "a\nb\nc\n" }))],
    prompt: "Fix it",
    check: until,
    protect: ["want.txt"],
    cwd: createRepository(failing).root,
    setup: await emptySetup(),
  });
  expect(results[0]).toMatchObject({
    passed: false,
    outcome: "check-altered",
    check: { altered: ["check.sh"] },
  });
  expect(smallestPassing(results)).toBe(results[1]);
});
