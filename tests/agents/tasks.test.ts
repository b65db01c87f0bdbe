import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { loadSetup } from "@rollcall/acp-host/setup";
import { defineTool, runTask, type TaskOptions } from "@rollcall/acp-task";
import { engines } from "@rollcall/engine-profiles";
import { execa } from "execa";
import { expect, it } from "vitest";
import { skipWithoutSandbox } from "../../packages/acp-sandbox/test/support.js";
import { stepsToCall } from "../../packages/acp-verify/src/checks/mcp.js";
import type { ModelRequest } from "../../packages/acp-verify/src/model/script.js";
import { cliPath, type EngineLab, labFor, realEngines, skipUnlessReal, takesMcpServers } from "./harness.js";
import { startSshServer } from "./ssh-server.js";

const sum = (body: string) => `module.exports = (a, b) => ${body};\n`;
const fix = (body: string) => `echo "${sum(body).trim()}" > sum.js`;

/** A committed test that fails, beside staged, unstaged, untracked and stashed work. */
async function withFailingTest({ workspace, env }: EngineLab) {
  const git = async (...args: string[]) => {
    const identity = ["-c", "user.name=Test", "-c", "user.email=test@example.test"];
    return (await execa("git", [...identity, ...args], { cwd: workspace, env })).stdout;
  };
  const write = (name: string, text: string) => writeFileSync(join(workspace, name), text);
  write("package.json", JSON.stringify({ scripts: { test: "node test.js" } }));
  write("test.js", 'require("node:assert").equal(require("./sum.js")(2, 3), 5);\n');
  write("sum.js", sum("a - b"));
  await git("add", "--all");
  await git("commit", "--message=First");
  write("sum.js", sum("0"));
  await git("stash");
  write("staged.txt", "staged\n");
  await git("add", "staged.txt");
  write("sum.js", sum("b - a"));
  write("notes é.txt", "untracked\n");
  const views = [
    ["status", "--short"],
    ["diff"],
    ["diff", "--cached"],
    ["stash", "list"],
    ["branch"],
    ["worktree", "list"],
  ];
  return { state: () => Promise.all(views.map((view) => git("--no-optional-locks", ...view))) };
}

it.for(realEngines)(
  "%s fixes a test in the sandbox after a wrong fix, and its patch applies",
  async (id, test) => {
    skipWithoutSandbox(test);
    const lab = await labFor(id);
    await withFailingTest(lab);
    const copy = join(lab.outside, "copy");
    await execa("cp", ["-a", lab.workspace, copy]);
    const { shell } = lab.recipe.tools;
    const { prompt } = lab.model.script({ tool: shell(fix("a * b")) }, ({ body }) =>
      body.includes("6 == 5") ? { tool: shell(fix("a + b")) } : { text: "Fixed." },
    );
    // Outside the sandbox, the second half of the check would write the file.
    const until = `npm test && ! touch ${join(lab.outside, "escaped")}`;
    const flags = ["--sandbox", "--approve", "all", "--until", until, "--patch", "p", "--format", "result"];
    const { exitCode, stdout, stderr } = await lab.run(prompt, flags);
    expect(exitCode, stdout + stderr).toBe(0);
    expect(JSON.parse(stdout)).toMatchObject({ engine: id, attempts: 2, changes: [{ path: "sum.js" }] });
    await execa("git", ["apply", join(lab.workspace, "p")], { cwd: copy });
    expect(readFileSync(join(copy, "sum.js"), "utf8")).toBe(sum("a + b"));
  },
);

it("compares three engines, each with its own settings, and applies the smallest right fix", async (test) => {
  const fixes = { kimi: fix("a * b"), grok: `${fix("a + b")}; echo more > more.txt`, claude: fix("b + a") };
  for (const id of Object.keys(fixes)) skipUnlessReal(id, test);
  skipWithoutSandbox(test);
  const lab = await labFor("kimi");
  const { state } = await withFailingTest(lab);
  const before = await state();
  const entrants = Object.entries(fixes).flatMap(([id, command]) => {
    const recipe = engines.find((engine) => engine.id === id)?.recipe;
    return recipe ? { id, recipe, command, key: `the-key-of-${id}` } : [];
  });
  const promptToRun = (lineOf: (entrant: (typeof entrants)[number]) => string) =>
    lab.model.script(({ headers }: ModelRequest) => {
      const entrant = entrants.find(({ key }) => JSON.stringify(headers).includes(key));
      return entrant ? { tool: entrant.recipe.tools.shell(lineOf(entrant)) } : { status: 401 };
    }).prompt;
  const { origin } = lab.model;
  const entries = entrants.map(({ id, recipe }) => {
    const env = JSON.parse(
      JSON.stringify(recipe.env ?? {})
        .replaceAll("{url}", origin)
        .replaceAll("{cache}", lab.temp),
    );
    return [id, { env, endpoint: origin + recipe.basePath, model: recipe.models[0], apiKeyEnv: `KEY_${id}` }];
  });
  const config = join(lab.outside, "config.json");
  writeFileSync(config, JSON.stringify({ engines: Object.fromEntries(entries) }));
  const env = Object.fromEntries(entrants.map(({ id, key }) => [`KEY_${id}`, key]));
  const flags = ["--approve", "all", "--check", "npm test", "--config", config];
  const argsFor = (prompt: string) => ["compare", ...Object.keys(fixes), prompt, ...flags];
  const args = argsFor(promptToRun(({ command }) => command));

  const { exitCode, stdout, stderr } = await lab.cli(args, { env });
  expect(exitCode, stdout + stderr).toBe(0);
  expect(stdout).toMatch(
    /✗ kimi +completed +failed .*\n✓ grok +completed +passed +2 files.*\n✓ claude +completed +passed/,
  );
  expect(await state()).toEqual(before);

  const markOf = (id: string) => join(lab.outside, id);
  const endless = promptToRun(({ id, command }) => `${command}; touch ${markOf(id)}; sleep 600`);
  const interrupted = lab.cli(argsFor(endless), { env });
  await expect
    .poll(() => entrants.every(({ id }) => existsSync(markOf(id))), { timeout: 120_000 })
    .toBe(true);
  interrupted.kill("SIGINT");
  await interrupted;
  expect(await state()).toEqual(before);
  await expect.poll(() => lab.processes(), { timeout: 30_000 }).toEqual([]);

  const applied = await lab.cli([...args, "--apply", "--sandbox"], { env });
  expect(applied.stderr, applied.stdout).toContain("Applied the patch of claude");
  expect(readFileSync(join(lab.workspace, "sum.js"), "utf8")).toBe(sum("b + a"));
});

/** The model calls a tool that only this process can answer. Resolves with what the model was told. */
async function callOurTool(lab: EngineLab, options: Partial<TaskOptions>): Promise<string | undefined> {
  const { prompt, requests } = lab.model.script(...stepsToCall(lab, "rollcall", "whoami", {}));
  const whoami = defineTool({ description: "Names the caller", run: () => `process ${process.pid}` });
  await runTask({
    ...lab.options,
    setup: await loadSetup({ config: false }),
    prompt,
    tools: { whoami },
    ...options,
  });
  return requests.flatMap(({ toolResults }) => toolResults).at(-1);
}

it.for(realEngines.filter(takesMcpServers))("%s calls our tool from inside the sandbox", async (id, test) => {
  skipWithoutSandbox(test);
  const lab = await labFor(id);
  expect(await callOurTool(lab, { engine: lab.profile, sandbox: true })).toContain(`process ${process.pid}`);
});

it("an agent on an ssh host calls our tool, from a sandbox there too", async (test) => {
  skipUnlessReal("kimi", test);
  skipWithoutSandbox(test);
  const lab = await labFor("kimi");
  const near = join(lab.state, "near");
  mkdirSync(near, { recursive: true });
  writeFileSync(join(lab.outside, "rollcall"), `#!/bin/sh\nexec "${process.execPath}" "${cliPath}" "$@"\n`, {
    mode: 0o755,
  });
  const { prefix } = await startSshServer(near, {
    ...lab.env,
    PATH: [lab.outside, lab.env.PATH].join(delimiter),
  });
  const config = join(near, "config.json");
  writeFileSync(config, JSON.stringify({ hosts: { box: prefix } }));
  const setup = await loadSetup({ config });
  for (const sandbox of [false, true]) {
    expect(await callOurTool(lab, { engine: "kimi", host: "box", setup, sandbox })).toContain(
      `process ${process.pid}`,
    );
  }
});

const schema = { type: "object", properties: { cause: { type: "string" } }, required: ["cause"] };

async function runWithSchema(lab: EngineLab, prompt: string, ...flags: string[]) {
  writeFileSync(join(lab.outside, "schema.json"), JSON.stringify(schema));
  const { stdout } = await lab.run(prompt, [
    "--schema",
    join(lab.outside, "schema.json"),
    "--format",
    "result",
    ...flags,
  ]);
  return JSON.parse(stdout);
}

it("Claude answers through its own tool, and a resumed conversation reports each turn's own cost", async (test) => {
  skipUnlessReal("claude", test);
  const lab = await labFor("claude");
  const answer = (cause: string) =>
    lab.model.script({ tool: { name: "StructuredOutput", input: { cause } } }).prompt;
  const first = await runWithSchema(lab, answer("one"), "--session", "s");
  expect(first).toMatchObject({ outcome: "completed", attempts: 1, output: { cause: "one" }, denied: [] });
  const second = await runWithSchema(lab, answer("two"), "--session", "s");
  expect(second.output).toEqual({ cause: "two" });
  expect(second.cost.amount).toBeGreaterThan(0);
  expect(second.cost.amount).toBeLessThanOrEqual(first.cost.amount);
});

it("Grok hands the schema to its model, after a tool call too", async (test) => {
  skipUnlessReal("grok", test);
  const lab = await labFor("grok");
  const { prompt, requests } = lab.model.script(
    { tool: lab.recipe.tools.shell("echo > ran") },
    { text: '{"cause":"x"}' },
  );
  const result = await runWithSchema(lab, prompt, "--approve", "all");
  expect(result).toMatchObject({ output: { cause: "x" }, toolCalls: [{ status: "completed" }] });
  expect(requests.some(({ body }) => body.includes('"json_schema"'))).toBe(true);
});

it.for(realEngines)("%s is stopped at its limit of steps, before the next one runs", async (id) => {
  const lab = await labFor(id);
  const steps = [1, 2, 3, 4].map((step) => ({
    tool: lab.recipe.tools.shell(`sleep 1; echo ${step} > last`),
  }));
  const flags = ["--approve", "all", "--max-steps", "1", "--format", "result"];
  const { exitCode, stdout } = await lab.run(lab.model.script(...steps).prompt, flags);
  expect({ exitCode, ...JSON.parse(stdout) }).toMatchObject({ exitCode: 6, outcome: "limit" });
  expect(readFileSync(join(lab.workspace, "last"), "utf8")).toBe("1\n");
});
