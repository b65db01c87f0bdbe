import { execFileSync, spawnSync } from "node:child_process";
import { closeSync, existsSync, openSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { type AgentScript, scriptedAgent } from "@rollcall/acp-testkit";
import { expect, it, onTestFinished, vi } from "vitest";
import { argvOf, cleanEnv, cliPath, rollcall, runScript, scratch } from "./rollcall.js";

function repository(files: Record<string, string>): string {
  const cwd = scratch(files);
  execFileSync("git", ["init", "--quiet"], { cwd });
  return cwd;
}

function configWith(scripts: Record<string, AgentScript>) {
  const agents = Object.entries(scripts).map(([id, script]) => ({ id, ...scriptedAgent(script) }));
  const engines = Object.fromEntries(agents.map(({ id, command, args }) => [id, { command, args }]));
  return {
    agents,
    flags: ["--config", join(scratch({ "config.json": JSON.stringify({ engines }) }), "config.json")],
  };
}

const writes = (text: string) => [{ writeFile: "sum.txt", text }, { say: "Done" }];

it("prints the JSON alone, for a schema file as an editor saves it", async () => {
  const cwd = scratch({ "s.json": '\ufeff{\r\n  // A list\r\n  "type": "array",\r\n}\r\n' });
  const script = { prompt: [[{ say: "Let me think." }], [{ say: "```json\n[1]\n```" }]] };
  const run = await runScript(script, ["--schema", "s.json", "--format", "quiet"], { cwd });
  expect(run).toMatchObject({ exitCode: 0, stdout: "[1]\n", stderr: "" });
});

it("exits 7 when the attempts run out, with one result and the patch, in a conversation too", async () => {
  const cwd = repository({ "sum.txt": "old\n" });
  const flags = [
    "--until",
    "echo no; false",
    "--attempts",
    "2",
    "--patch",
    "p",
    "--session",
    "s",
    "--format",
    "result",
  ];
  const { exitCode, stdout } = await runScript({ prompt: writes("new\n") }, flags, { cwd });
  expect(exitCode).toBe(7);
  expect(JSON.parse(stdout)).toMatchObject({
    outcome: "check-failed",
    attempts: 2,
    check: { passed: false, output: "no" },
    changes: [{ path: "sum.txt", status: "modified", added: 1, removed: 1 }],
  });
  expect(readFileSync(join(cwd, "p"), "utf8")).toContain("-old\n+new\n");
});

it("exits 7 for an altered check, and the flag in its hint accepts it", async () => {
  const script = { prompt: [{ writeFile: "my tests/check.sh", text: "true" }, { say: "Done" }] };
  const run = (...flags: string[]) =>
    runScript(script, ["--until", "sh 'my tests/check.sh'", "--check-first", ...flags], {
      cwd: repository({ "my tests/check.sh": "false" }),
    });
  const { exitCode, stderr } = await run("--attempts", "1");
  expect(exitCode).toBe(7);
  expect(stderr.replace(/\s+/g, " ")).toContain("--may-change 'my tests/check.sh'");
  expect((await run("--may-change", "my tests/check.sh")).exitCode).toBe(0);
});

it("ends the answer's line before the check's, when both outputs go to one log", () => {
  const cwd = scratch();
  const log = openSync(join(cwd, "log"), "a");
  const agent = scriptedAgent({ prompt: [{ say: "Done" }] });
  const args = [cliPath, "run", "Hello", "--until", "exit 0", ...argvOf(agent)];
  spawnSync(process.execPath, args, { cwd, env: cleanEnv(), stdio: ["ignore", log, log], timeout: 55_000 });
  closeSync(log);
  expect(readFileSync(join(cwd, "log"), "utf8")).toMatch(/^Done\n. Running the check/);
});

it("gives a plain run's result its engine, model, time and cost", async () => {
  const script = { models: ["small"], prompt: [{ usage: { inputTokens: 5, cost: 0.5 } }, { say: "Hi" }] };
  const { stdout } = await runScript(script, ["--format", "result"]);
  expect(JSON.parse(stdout)).toMatchObject({
    text: "Hi",
    engine: "node",
    model: "small",
    durationMs: expect.any(Number),
    cost: { amount: 0.5, currency: "USD" },
  });
});

it("estimates the cost from the config's prices, also under an owner, and keeps the limit by it", async () => {
  const prompt = [{ usage: { inputTokens: 2000, outputTokens: 100 } }, { say: "Hi" }];
  const agent = scriptedAgent({ capabilities: "all", models: ["small"], prompt });
  const config = { prices: { small: { input: 2, output: 10 } } };
  const env = { ROLLCALL_HOME: scratch({ "config.jsonc": JSON.stringify(config) }) };
  onTestFinished(async () => {
    await rollcall(["sessions", "stop", "s"], { env });
  });
  const flags = [
    "--session",
    "s",
    "--warm",
    "--until",
    "exit 1",
    "--max-cost",
    "0.008",
    "--format",
    "result",
  ];
  const { stdout } = await rollcall(["run", "Hello", ...flags, ...argvOf(agent)], { env });
  expect(JSON.parse(stdout)).toMatchObject({
    stopReason: "max_cost",
    attempts: 2,
    cost: { amount: 0.01, currency: "USD", estimated: true },
  });
});

it("counts only a turn's own cost against its limit, when a conversation is reopened or has an owner", async () => {
  const agent = scriptedAgent({ capabilities: "all", prompt: [{ usage: { cost: 0.4 } }, { say: "[1]" }] });
  const options = { cwd: scratch({ "s.json": '{"type":"array"}' }), env: { ROLLCALL_HOME: scratch() } };
  onTestFinished(async () => {
    await rollcall(["sessions", "stop", "s"], options);
  });
  const flags = ["--session", "s", "--schema", "s.json", "--max-cost", "0.5", "--format", "result"];
  const run = (...more: string[]) => rollcall(["run", "Go", ...flags, ...more, ...argvOf(agent)], options);
  for (const more of [[], ["--warm"]]) {
    const result = JSON.parse((await run(...more)).stdout);
    expect(result).toMatchObject({ outcome: "completed", output: [1], cost: { amount: 0.4 } });
  }
});

it("refuses by the flag's name before the agent starts", async () => {
  const { exitCode, stdout, agent } = await runScript({}, ["--patch", "p", "--format", "result"]);
  expect(exitCode).toBe(2);
  expect(JSON.parse(stdout)).toMatchObject({
    type: "error",
    message: expect.stringContaining("--patch needs a git"),
  });
  expect(agent.launches()).toEqual([]);
});

it("compare shows who passed, applies that patch, and exits 7 if nobody did", async () => {
  const cwd = repository({ "sum.txt": "old\n" });
  const { flags } = configWith({ bad: { prompt: writes("wrong\n") }, good: { prompt: writes("right\n") } });
  const compare = (...args: string[]) =>
    rollcall(["compare", ...args, "Fix it", "--check", "grep right sum.txt", "--apply", ...flags], { cwd });

  const none = await compare("bad", "--json");
  expect(none.exitCode).toBe(7);
  expect(JSON.parse(none.stdout)).toMatchObject([{ engine: "bad", check: { passed: false, output: "" } }]);
  expect(readFileSync(join(cwd, "sum.txt"), "utf8")).toBe("old\n");

  const { exitCode, stdout } = await compare("bad", "good");
  expect(exitCode).toBe(0);
  expect(stdout).toMatch(/✗ bad +completed +failed +1 file \+1 -1 .*\n✓ good +completed +passed/);
  expect(readFileSync(join(cwd, "sum.txt"), "utf8")).toBe("right\n");
});

it.for(["SIGINT", "SIGKILL"] as const)("compare leaves no worktree and no agent after %s", async (signal) => {
  const cwd = repository({ "sum.txt": "old\n" });
  const { agents, flags } = configWith({
    slow: { prompt: [...writes("new\n"), { waitFor: "session/cancel" }] },
  });
  const running = rollcall(["compare", "slow", "Fix it", ...flags], { cwd });
  const worktree = () => agents[0]?.launches()[0]?.cwd ?? cwd;
  await vi.waitFor(() => expect(readFileSync(join(worktree(), "sum.txt"), "utf8")).toBe("new\n"), 50_000);
  running.kill(signal);
  const { exitCode, stdout } = await running;
  expect([exitCode, stdout.includes("cancelled")]).toEqual(
    signal === "SIGINT" ? [130, true] : [undefined, false],
  );
  await vi.waitFor(() => expect([existsSync(worktree()), agents[0]?.running()]).toEqual([false, []]), 20_000);
  expect(readFileSync(join(cwd, "sum.txt"), "utf8")).toBe("old\n");
});

it.each([
  [["run", "demo", "Go", "--patch", "-"], "--patch needs a file"],
  [["compare", "demo", "Go on", "--check-timeout", "5"], "--check-timeout needs --check"],
])("refuses %j, which would not do what it says", async (args, problem) => {
  const { exitCode, stderr } = await rollcall(args, { cwd: repository({}) });
  expect([exitCode, stderr]).toEqual([2, expect.stringContaining(problem)]);
});
