import { mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Batch } from "@rollcall/acp-task";
import { execa } from "execa";
import { expect, it, vi } from "vitest";
import { type EngineLab, labFor, realEngines } from "./harness.js";

const engines = realEngines.filter((id) => ["kimi", "grok", "claude"].includes(id));
const count = process.env.AGENTS_QUICK === "1" ? 6 : 30;

/** A package that must move from `old-pad.js`, which is broken, to `padStart`. */
const filesOf = (index: number) => ({
  "package.json": JSON.stringify({ name: `service-${index}`, scripts: { test: "node test/id.test.js" } }),
  "old-pad.js": "module.exports = (text) => text;\n",
  "id.js": 'module.exports = (id) => require("./old-pad.js")(String(id), 4);\n',
  "test/id.test.js": `require("assert").equal(require("../id.js")(${index}), "${String(index).padStart(4, "0")}");\n`,
});
const commands = {
  completed: "echo 'module.exports = (id) => String(id).padStart(4, 0);' > id.js",
  "check-failed": "echo 'module.exports = (id) => String(id).padEnd(4, 0);' > id.js",
  "check-altered": "echo '// Nothing to test' > test/id.test.js",
};
const outcomeOf = (index: number) =>
  index === 2 ? "check-altered" : index % 7 === 5 ? "check-failed" : "completed";

it("migrates repositories on real engines through wrong fixes, a cheat, 429s and a kill", {
  timeout: 1_200_000,
}, async (test) => {
  test.skip(engines.length === 0, "AGENTS_ONLY leaves out its engines");
  const labs = await Promise.all(engines.map((id) => labFor(id, test)));
  const [lab] = labs as [EngineLab];
  const identity = ["-c", "user.name=Test", "-c", "user.email=test@example.test"];
  const git = async (cwd: string, ...args: string[]) =>
    (await execa("git", [...identity, ...args], { cwd, env: lab.env })).stdout;
  // The first task of one engine is turned away until Rollcall itself asks again, past the agent's own retries.
  const limited = Math.max(0, engines.indexOf("kimi"));
  let refusals = 0;

  const jobs = [];
  for (let index = 0; index < count; index++) {
    const cwd = join(lab.outside, `service-${index}`);
    for (const [path, text] of Object.entries(filesOf(index))) {
      mkdirSync(dirname(join(cwd, path)), { recursive: true });
      writeFileSync(join(cwd, path), text);
    }
    for (const args of [["init"], ["add", "."], ["commit", "--message=First"]]) await git(cwd, ...args);
    const { model, recipe, options, env } = labs[index % labs.length] as EngineLab;
    const tool = recipe.tools.shell(commands[outcomeOf(index)]);
    const script = model.script(({ body }) => {
      if (index !== limited || /cut your last turn short|was cut short/.test(body)) return { tool };
      refusals++;
      return { status: 429, message: "Slow down" };
    });
    const row = {
      id: `service-${index}`,
      cwd,
      engine: engines[index % labs.length],
      prompt: script.prompt,
      endpoint: options.endpoint,
      timeouts: { initializeMs: 180_000, sessionMs: 180_000 },
      env: { ...env, KIMI_LOOP_MAX_ATTEMPTS_PER_STEP: "3" },
    };
    jobs.push({ row, script, outcome: outcomeOf(index) });
  }
  const file = join(lab.outside, "tasks.jsonl");
  writeFileSync(file, jobs.map(({ row }) => `${JSON.stringify(row)}\n`).join(""));
  const flags = [
    "--until",
    "node test/id.test.js",
    "--attempts",
    "1",
    "--approve",
    "all",
    "--branch",
    "pad-start",
  ];
  const command = ["batch", file, "--name", "move", "--jobs", "3", ...flags];

  const first = lab.cli(command);
  let log = "";
  const ended = () => [...log.matchAll(/^[✓✗] (\w+) (service-\d+)/gm)];
  first.stdout.on("data", (chunk: Buffer) => {
    log += chunk.toString();
    if (ended().length >= count / 2) first.kill("SIGKILL");
  });
  expect((await first).signal, log + (await first).stderr).toBe("SIGKILL");
  const finished = jobs.filter(({ row }) => ended().some((line) => line[2] === row.id));
  const requests = () => finished.map(({ script }) => script.requests.length);
  const before = requests();
  const listed: { state: string }[] = JSON.parse((await lab.cli(["tasks", "list", "--json"])).stdout);
  expect(listed.map(({ state }) => state)).toContain("interrupted");

  const second = await lab.cli([...command, "--json"]);
  expect(second.exitCode, second.stderr).toBe(7);
  const { tasks }: Batch = JSON.parse(second.stdout);
  expect(
    tasks.map(({ outcome }) => outcome),
    second.stderr,
  ).toEqual(jobs.map(({ outcome }) => outcome));
  expect(tasks.map(({ id }) => id)).toEqual(expect.arrayContaining(ended().map((line) => line[1])));
  expect(requests()).toEqual(before);
  expect(refusals).toBeGreaterThan(0);
  for (const { row, outcome } of jobs) {
    const changed = await git(row.cwd, "diff", "--name-only", "HEAD", "pad-start").catch(() => "no branch");
    expect([changed, await git(row.cwd, "status", "--porcelain")]).toEqual([
      outcome === "completed" ? "id.js" : "no branch",
      "",
    ]);
  }
  const stored = readdirSync(join(lab.state, "cli/state/tasks"), { recursive: true, encoding: "utf8" });
  expect(stored.filter((path) => /^\w+\/workspace$/.test(path))).toEqual([]);
  await vi.waitFor(
    async () => expect((await Promise.all(labs.map((each) => each.processes()))).flat()).toEqual([]),
    10_000,
  );

  const report = JSON.parse((await lab.cli(["report", "move", "--format", "json"])).stdout);
  expect(report.tasks).toMatchObject(
    jobs.map(({ row, outcome }) => ({ row: row.id, engine: row.engine, outcome })),
  );
  for (const engine of engines) {
    const own = jobs.filter(({ row }) => row.engine === engine);
    const passed = own.filter(({ outcome }) => outcome === "completed").length;
    expect(report.engines).toContainEqual(expect.objectContaining({ engine, passed, total: own.length }));
  }
});
