import { getEventListeners } from "node:events";
import { join } from "node:path";
import { type AgentEvent, connect } from "@rollcall/acp-client";
import { createRuntime } from "@rollcall/acp-runtime";
import { OpenConversation } from "@rollcall/acp-runtime/internal";
import { defineEngine } from "@rollcall/engine-profiles";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import * as z from "zod";
import { defineTool, runTask, serveTools, type TaskOptions } from "../src/index.js";
import { agentThat, emptySetup, promptsOf } from "./agents.js";
import { createRepository, temporaryFolder } from "./repository.js";

async function run<Output>(options: Omit<TaskOptions<Output>, "prompt">) {
  const notices: string[] = [];
  const onEvent = (event: AgentEvent) => event.type === "notice" && notices.push(event.text);
  return {
    ...(await runTask({ prompt: "Fix it", setup: await emptySetup(), onEvent, ...options })),
    notices,
  };
}

test("corrects the work and the answer, and adds up every attempt", async () => {
  const repository = createRepository({ "sum.txt": "wrong\n" });
  const usage = { usage: { inputTokens: 10, outputTokens: 1, cost: 0.25 } };
  const engine = agentThat([
    [{ tool: "edit" }, { writeFile: "sum.txt", text: "still wrong\n" }, usage, { say: '{"cause":1}' }],
    [
      { tool: "edit" },
      { writeFile: "sum.txt", text: "right\n" },
      usage,
      { say: 'So:\n```json\n{"cause":"typo"}\n```' },
    ],
  ]);
  const result = await run({
    engine,
    cwd: repository.root,
    output: z.object({ cause: z.string().transform((cause) => cause.toUpperCase()) }),
    until: "cat sum.txt && grep -qx right sum.txt",
    changes: true,
  });
  expect(result.output?.cause).toBe("TYPO");
  expect(result).toMatchObject({
    outcome: "completed",
    model: "small",
    attempts: 2,
    check: { passed: true, output: "right" },
    changes: [{ path: "sum.txt", status: "modified", added: 1, removed: 1 }],
    toolCalls: [{}, {}],
    usage: { totalTokens: 22 },
    cost: { amount: 0.5, currency: "USD" },
  });
  expect(result.hint).toBeUndefined();
  const [first, second] = promptsOf(engine);
  expect(first).toContain('"required":["cause"]');
  expect(second).toMatch(/exit code 1.*still wrong.*cause: Invalid input/s);
  expect(engine.running()).toEqual([]);
});

test("stops when the attempts run out, with no output that does not fit", async () => {
  const engine = agentThat([{ say: "I would rather not." }]);
  const result = await run({ engine, output: { type: "object" }, attempts: 2 });
  expect(result).toMatchObject({
    outcome: "invalid-output",
    attempts: 2,
    hint: expect.stringContaining("not JSON"),
  });
  expect(result).not.toHaveProperty("output");
});

test("keeps the patch of an agent that crashes", async () => {
  const patchFile = join(temporaryFolder(), "p");
  const engine = agentThat([{ writeFile: "half.txt", text: "half\n" }, { exit: 3 }]);
  const failure = run({ engine, cwd: createRepository().root, patchFile });
  await expect(failure).rejects.toMatchObject({
    code: "exited",
    partial: { changes: [{ path: "half.txt" }] },
  });
});

test("refuses what cannot work before the agent starts", async () => {
  const agent = agentThat([]);
  const engine = defineEngine({ id: "mute", ...agent, reports: { cost: "never" } });
  const refusals: [Omit<TaskOptions, "prompt">, RegExp][] = [
    [{ limits: { cost: 1 } }, /reports no cost/],
    [{ limits: { steps: Number.NaN } }, /must be a number/],
    [{ attempts: 0 }, /one or more/],
    [{ until: "no-such-command --flag" }, /no-such-command was not found/],
    [{ changes: true, cwd: temporaryFolder() }, /`changes` needs a git work tree/],
    [{ patchFile: "/no/such/folder/p" }, /folder does not exist/],
    [{ until: "true", host: "box" }, /`until` needs the workspace on this machine/],
    [{ tools: { "my tool": { description: "", run() {} } } }, /needs a name/],
    [{ tools: { text: { description: "", input: z.string(), run() {} } } }, /needs an object/],
  ];
  for (const [options, message] of refusals)
    await expect(run({ engine, ...options })).rejects.toThrow(message);
  expect(agent.launches()).toEqual([]);
});

test("tools need no rule, and bad input or a throw is a failed call", async () => {
  const call = (tool: string, input = {}) => [
    { tool, server: "rollcall", input, ask: true },
    { say: "{{answer.status}}: {{answer.output}}\n" },
  ];
  // A schema that can only validate, as some libraries' can.
  const anything = {
    "~standard": { version: 1, vendor: "test", validate: (value: unknown) => ({ value }) },
  } as const;
  const { text } = await run({
    engine: agentThat([...call("find", { id: "7" }), ...call("find", { id: 7 }), ...call("broken")]),
    approve: "none",
    tools: {
      find: defineTool({
        description: "Finds",
        input: z.object({ id: z.string() }),
        run: ({ id }) => ({ id }),
      }),
      broken: defineTool({
        description: "Fails",
        input: anything,
        run: () => Promise.reject(new Error("No database")),
      }),
    },
  });
  expect(text.split(/\n+/).slice(0, 3)).toEqual([
    'completed: {"id":"7"}',
    expect.stringMatching(/^failed: .*id: Invalid input/),
    "failed: No database",
  ]);
});

test("the tool server answers only to its token, and is gone once closed", async () => {
  const server = await serveTools({});
  const { url } = server.mcpServer as { url: string };
  expect((await fetch(url, { method: "POST", headers: { authorization: "Bearer wrong" } })).status).toBe(403);
  await server.close();
  await expect(fetch(url)).rejects.toThrow("fetch failed");
});

describe("limits", () => {
  const round = [{ usage: { inputTokens: 100, cost: 0.1 } }, { tool: "work" }, { sleep: 10 }];

  test("each cancels a turn that would never end, and leaves the session open", async () => {
    const agent = await connect(agentThat([{ repeat: "forever", steps: round }]));
    onTestFinished(() => agent.close());
    const session = await agent.newSession();
    for (const [name, limit] of Object.entries({ steps: 3, tokens: 350, cost: 0.35 })) {
      const result = await runTask({ session, prompt: "Go", limits: { [name]: limit } });
      expect(result).toMatchObject({ outcome: "limit", stopReason: `max_${name}` });
      expect(result.toolCalls.length).toBeGreaterThanOrEqual(3);
    }
  });

  test("a cost limit does not pass for kept when the model has no price", async () => {
    const agent = agentThat([...round.slice(1), { usage: { inputTokens: 100 } }, { say: "Done" }]);
    const engine = defineEngine({ id: "costless", ...agent, reports: { cost: "never" } });
    const price = { input: 1, output: 1 };
    const unpriced = await run({ engine, limits: { cost: 1 }, prices: { another: price } });
    expect(unpriced).toMatchObject({ outcome: "limit", hint: expect.stringContaining("no entry") });
    const priced = await run({ engine, limits: { cost: 1 }, prices: { "*": price } });
    expect(priced).toMatchObject({ outcome: "completed", cost: { amount: 0.0001, estimated: true } });
  });

  test("span the attempts, and say so when the agent gives no figures", async () => {
    const spanning = await run({
      engine: agentThat([...round, { say: "No" }]),
      until: "false",
      attempts: 9,
      limits: { steps: 1 },
    });
    expect(spanning).toMatchObject({ outcome: "limit", attempts: 2 });
    const { notices } = await run({ engine: agentThat([{ say: "Done" }]), limits: { cost: 1 } });
    expect(notices).toEqual([expect.stringContaining("`limits.cost` had no effect")]);
  });
});

test("works on a conversation, with tools and a question", async () => {
  const agent = agentThat([
    { question: "Which name?", choices: ["a.txt", "b.txt"], as: "name" },
    { tool: "greet", server: "rollcall" },
    { writeFile: "{{name}}", text: "{{answer.output}}" },
    { say: "[1]" },
  ]);
  const repository = createRepository();
  const tools = await serveTools({ greet: { description: "Greets", run: () => "Hello" } });
  const runtime = createRuntime({
    stateDir: temporaryFolder(),
    engines: [defineEngine({ id: "mine", ...agent, capabilities: { mcpHttp: true } })],
  });
  onTestFinished(() => Promise.all([runtime.close(), tools.close()]).then(() => {}));
  const session = await runtime.open("work", {
    engine: "mine",
    cwd: repository.root,
    mcpServers: [tools.mcpServer],
    onQuestion: () => ({ answer: "b.txt" }),
  });
  const result = await runTask({ session, prompt: "Go", output: z.array(z.number()), changes: true });
  expect(result).toMatchObject({ engine: "mine", model: "small", output: [1], changes: [{ path: "b.txt" }] });
  expect(repository.read("b.txt")).toBe("Hello");
});

test("leaves out the changes of a conversation's earlier prompt, and warns of a later one", async () => {
  const agent = agentThat([{ sleep: 200 }, { writeFile: "{{text}}" }, { say: "Done" }]);
  // Made first, so that it is removed last: the agent is still at work when the test ends.
  const cwd = createRepository().root;
  const runtime = createRuntime({
    stateDir: temporaryFolder(),
    engines: [defineEngine({ id: "mine", ...agent })],
  });
  onTestFinished(() => runtime.close());
  const session = await runtime.open("work", { engine: "mine", cwd });
  await session.prompt("earlier").stored();
  const notices: string[] = [];
  const onEvent = (event: AgentEvent) => event.type === "notice" && notices.push(event.text);
  const { changes } = await runTask({ session, prompt: "task", changes: true, onEvent });
  expect(changes).toMatchObject([{ path: "task" }]);
  expect(notices.splice(0)).toEqual([expect.stringContaining("earlier prompts")]);

  const queueAnother = (event: AgentEvent) =>
    event.type === "text" ? session.prompt("later").stored() : onEvent(event);
  await runTask({ session, prompt: "second", changes: true, onEvent: queueAnother });
  expect(notices).toEqual([expect.stringContaining("another prompt")]);
});

test("leaves the wait after a rate limit out of the task's time", async () => {
  const limited = { error: { code: -32603, message: "429 Too many requests. Please try again in 1s" } };
  const engine = agentThat([[limited], [{ say: "Done" }]]);
  const startedAt = performance.now();
  const { outcome, durationMs } = await run({ engine, cwd: temporaryFolder(), retries: 1 });
  expect(outcome).toBe("completed");
  expect(performance.now() - startedAt - durationMs).toBeGreaterThan(990);
});

test("a step of the clean-up that fails does not keep the others from running", async () => {
  const close = vi.spyOn(OpenConversation.prototype, "close");
  onTestFinished(() => close.mockRestore());
  close.mockImplementationOnce(async function (this: OpenConversation, options) {
    await this.close(options);
    throw new Error("It cannot close");
  });
  const { signal } = new AbortController();
  const task = { engine: agentThat([{ say: "Done" }]), prompt: "Go", setup: await emptySetup(), signal };
  await expect(runTask(task)).rejects.toThrow("It cannot close");
  expect(getEventListeners(signal, "abort")).toEqual([]);
});
