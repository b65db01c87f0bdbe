import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { type AgentScript, type Step, scriptedAgent } from "@rollcall/acp-testkit";
import { expect, it, type TestContext, vi } from "vitest";
import { cleanEnv, cliPath, printed, rollcall, scratch } from "./rollcall.js";

const patiently = { timeout: 40_000, interval: 100 };
const ask = (tool: string, kind: string, input: object, then: Step[] = []): Step[] => [
  { tool, kind, ask: true, input: { ...input }, as: "call" },
  { if: "call.status", equals: "completed", steps: then },
];
const edit = (file: string) => ask("edit", "edit", { path: file }, [{ writeFile: file, text: "new\n" }]);
const plays: Record<string, Step[]> = {
  Fix: [
    ...edit("sum.txt"),
    ...edit("secret.txt"),
    ...ask("shell", "execute", { command: "rm a" }),
    { say: "Fixed" },
  ],
  Wait: [{ say: "Waiting" }, { waitFor: "session/cancel" }],
  Slow: [{ sleep: 65_000 }, { say: "At last" }],
  Many: Array.from({ length: 20 }, (_, index) => edit(`${index}.txt`)).flat(),
};
const child: AgentScript = {
  prompt: Object.entries(plays).map(([equals, steps]) => ({ if: "text", equals, steps })),
};

function project(parent: AgentScript = {}) {
  const agents = {
    child: scriptedAgent(child),
    parent: scriptedAgent({ capabilities: ["mcpHttp"], ...parent }),
  };
  const engines = Object.fromEntries(
    Object.entries(agents).map(([id, { command, args }]) => [id, { command, args }]),
  );
  const cwd = scratch({ "sum.txt": "old\n" });
  execFileSync("git", ["init", "--quiet", "--template="], { cwd });
  const env = { ROLLCALL_HOME: scratch({ "config.jsonc": JSON.stringify({ engines }) }) };
  const cli = (...args: string[]) => rollcall(args, { cwd, env });
  const tasks = async () => JSON.parse((await cli("tasks", "list", "--json")).stdout) as { id: string }[];

  async function connect({ onTestFinished }: TestContext, ...flags: string[]) {
    const client = new Client({ name: "test", version: "1" });
    const args = [cliPath, "mcp", "--engine", "child", ...flags];
    await client.connect(
      new StdioClientTransport({ command: process.execPath, args, cwd, env: cleanEnv(env) }),
    );
    onTestFinished(() => client.close());
    async function call(name: string, input: Record<string, unknown> = {}): Promise<Record<string, unknown>> {
      const { structuredContent, content, isError } = await client.callTool({ name, arguments: input });
      return isError ? { failed: JSON.stringify(content) } : (structuredContent as Record<string, unknown>);
    }
    return { client, call };
  }
  return { ...agents, cwd, cli, tasks, connect, sum: () => readFileSync(join(cwd, "sum.txt"), "utf8") };
}

it.concurrent("runs a task in a copy under the server's rules, and applies it once", async (context) => {
  const { connect, cwd, sum, child } = project();
  const { call } = await connect(context, "--until", "grep new sum.txt", "--deny", `edit:${cwd}/secret.txt`);
  expect(await call("list_engines")).toEqual({ engines: [{ id: "child", label: "child" }] });
  const [{ id }, twice] = await Promise.all([
    call("start_task", { prompt: "Fix" }),
    call("start_task", { prompt: "Fix" }),
  ]);
  expect(twice.id).toBe(id);
  expect(await call("get_task", { id })).toMatchObject({
    state: "ended",
    outcome: "completed",
    answer: "Fixed",
    changes: [{ path: "sum.txt" }],
    denied: ["edit", "rm a"],
    patch: expect.stringContaining("+new"),
  });
  expect([sum(), child.launches().length]).toEqual(["old\n", 1]);
  for (const _ of [1, 2]) expect(await call("apply_task", { id })).toMatchObject({ applied: true });
  expect(sum()).toBe("new\n");

  expect((await call("start_task", { prompt: "Fix", engine: "parent" })).failed).toContain("not on offer");
  expect((await call("start_task", { prompt: "Fix", until: "rm -r ." })).failed).toContain("until");
  expect((await call("start_task", { prompt: "Fix", schema: { type: "nothing" } })).failed).toContain(
    "schema",
  );
  expect((await call("get_task", { id: "0123456789ab" })).failed).toContain("no task");
});

it.concurrent("cancels a task on request and when its client goes away, and a later server knows them", async (context) => {
  const { connect, child } = project();
  const { call, client } = await connect(context, "--jobs", "1");
  const first = await call("start_task", { prompt: "Wait" });
  expect(await call("get_task", { id: first.id, wait: 0 })).toEqual({ id: first.id, state: "running" });
  expect((await call("start_task", { prompt: "Fix" })).failed).toContain("which is the most");
  expect(await call("cancel_task", { id: first.id })).toMatchObject({ outcome: "cancelled" });
  expect((await call("apply_task", { id: first.id })).failed).toContain("only a completed one");

  const { id } = await call("start_task", { prompt: "Wait" });
  await client.close();
  await vi.waitFor(() => expect(child.running()).toEqual([]), patiently);
  const later = await connect(context);
  await vi.waitFor(
    async () => expect(await later.call("get_task", { id })).toMatchObject({ outcome: "cancelled" }),
    patiently,
  );
});

it.concurrent("serves a task of over a minute to the official client, with its default timeout", {
  timeout: 180_000,
}, async (context) => {
  context.skip(!process.env.KILL_POINTS, "It takes over a minute, so it is part of the soak");
  const { call } = await project().connect(context);
  const { id } = await call("start_task", { prompt: "Slow" });
  let task = await call("get_task", { id });
  expect(task.state).toBe("running");
  while (task.state === "running") task = await call("get_task", { id });
  expect(task).toMatchObject({ outcome: "completed", answer: "At last" });
});

const handOn = (prompt: string): Step[] => [
  { tool: "start_task", server: "rollcall", input: { prompt }, as: "started" },
  { say: "Handed on {{started.output}}" },
];

it.concurrent("refuses to delegate to an engine that is not installed, before the agent starts", async () => {
  const { cli, parent } = project();
  expect(await cli("run", "parent", "Go", "--delegate", "codex")).toMatchObject({
    exitCode: 4,
    stderr: expect.stringContaining("codex, which is not installed"),
  });
  expect(parent.received("initialize")).toEqual([]);
});

it.concurrent("lets an agent delegate with no more than its own rights, and no tools to go on with", async () => {
  const { cli, tasks, child } = project({ prompt: [...handOn("Fix"), { waitFor: "session/cancel" }] });
  const running = cli("run", "parent", "Go", "--delegate", "child", "--allow", "edit:sum.txt");
  await printed(running, "Handed on");
  const id = (await tasks())[0]?.id ?? "";
  expect(JSON.parse((await cli("tasks", "wait", id, "--json")).stdout)).toMatchObject({
    changes: [{ path: "sum.txt" }],
    denied: [{}, {}],
  });
  expect(child.received("session/new")).toMatchObject([{ params: { mcpServers: [] } }]);
  running.kill("SIGINT");
  await running;
});

it.concurrent("counts a child's steps against its parent's limit, and a cancel ends both", async () => {
  const parent = {
    prompt: [
      { if: "text", equals: "Go", steps: handOn("Many"), else: handOn("Wait") },
      { waitFor: "session/cancel" },
    ],
  };
  const { cli, tasks, child } = project(parent);
  const flags = ["--delegate", "child", "--approve", "edits", "--format"];
  const limited = JSON.parse(
    (await cli("run", "parent", "Go", ...flags, "result", "--max-steps", "4")).stdout,
  );
  expect(limited).toMatchObject({ outcome: "limit", stopReason: "max_steps" });
  expect(
    JSON.parse((await cli("tasks", "show", limited.delegated[0], "--json")).stdout).changes,
  ).toHaveLength(3);

  const running = cli("run", "parent", "Hold", ...flags, "text");
  await printed(running, "Handed on");
  running.kill("SIGINT");
  expect((await running).exitCode).toBe(130);
  expect((await tasks()).slice(0, 2)).toMatchObject([{ outcome: "cancelled" }, { outcome: "cancelled" }]);
  expect(child.running()).toEqual([]);
});
