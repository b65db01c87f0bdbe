import { readFileSync } from "node:fs";
import { join } from "node:path";
import { type AgentScript, replayAgent, scriptedAgent } from "@rollcall/acp-testkit";
import { describe, expect, it } from "vitest";
import { argvOf, jsonLines, rollcall, runScript, scratch } from "./rollcall.js";
import { command, edit, endTurn, output, toolCall, toolUpdate } from "./steps.js";

const busy: AgentScript = {
  prompt: [
    { think: "Hmm." },
    { say: "Let me " },
    { say: "look." },
    { update: { sessionUpdate: "plan", entries: [{ content: "Mend it", status: "in_progress" }] } },
    toolCall("run", command("npm test")),
    toolUpdate("run", { status: "failed", ...output("1 failed\n"), rawOutput: { exitCode: 3 } }),
    toolCall("edit", { ...edit("a.txt", "same\nold\n", "same\nnew\n"), status: "completed" }),
    { say: "Mended." },
    {
      update: {
        sessionUpdate: "usage_update",
        used: 50_000,
        size: 200_000,
        cost: { amount: 0.25, currency: "USD" },
      },
    },
    { result: { stopReason: "end_turn", usage: { inputTokens: 1200, outputTokens: 34, totalTokens: 1234 } } },
  ],
};

describe.concurrent("formats", () => {
  it("text puts the answer on stdout, and the steps on stderr", async () => {
    const { stdout, stderr, exitCode } = await runScript(busy, ["--approve", "all"]);
    expect(stdout).toBe("Let me look.\n\nMended.\n");
    expect(stderr.replace(/[\d.]+ m?s/, "TIME").split("\n")).toEqual([
      "Hmm.",
      "",
      "[>] Mend it",
      "✗ $ npm test · exit 3",
      "  │ 1 failed",
      "✓ Edit · a.txt",
      "    same",
      "  - old",
      "  + new",
      "",
      "completed · TIME · tokens 1.2k in, 34 out · context 25% of 200k · 0.25 USD",
      "",
    ]);
    expect(exitCode).toBe(0);
  });

  it("quiet prints the answer alone", async () => {
    const run = await runScript(busy, ["--approve", "all", "--format", "quiet"]);
    expect(run).toMatchObject({ stdout: "Let me look.\n\nMended.\n", stderr: "", exitCode: 0 });
  });

  it("json prints an event a line, and last a flat result", async () => {
    const { stdout, stderr } = await runScript(busy, ["--approve", "all", "--format", "json"]);
    const lines = jsonLines(stdout);
    expect(lines.map(({ type }) => type).join(" ")).toBe(
      "thought text text plan tool tool tool text usage result",
    );
    expect(lines.filter((line) => "raw" in line)).toEqual([]);
    expect(lines.at(-1)).toMatchObject({
      outcome: "completed",
      stopReason: "end_turn",
      text: "Let me look.\n\nMended.",
      finalText: "Mended.",
      toolCalls: [{ command: "npm test", exitCode: 3 }, { kind: "edit" }],
      usage: { inputTokens: 1200 },
    });
    expect(stderr).toBe("");
  });

  it.for(["text", "quiet"])("%s says why a turn did not complete, and exits 6", async (format) => {
    const run = await runScript({ prompt: [{ say: "Half" }, endTurn("max_tokens")] }, ["--format", format]);
    expect(run).toMatchObject({ stdout: "Half\n", exitCode: 6 });
    expect(run.stderr).toContain("reached a limit (max_tokens)");
  });
});

describe.concurrent("the prompt", () => {
  it("is read from stdin for -, without its BOM", async () => {
    const agent = scriptedAgent();
    await rollcall(["run", "-", ...argvOf(agent)], { input: "\ufeff- one\n- two\n" });
    expect(agent.received("session/prompt")[0]?.params?.prompt).toEqual([
      { type: "text", text: "- one\n- two\n" },
    ]);
  });

  it("carries instructions, and attachments found from where we were started", async () => {
    const flags = [
      "--instructions",
      "Be brief",
      "--attach",
      "a.txt",
      "--attach",
      "b.png",
      "--cwd",
      scratch(),
    ];
    const cwd = scratch({ "a.txt": "notes", "b.png": "pixels" });
    const { agent } = await runScript({ capabilities: "all" }, flags, { cwd });
    expect(agent.received("session/prompt")[0]?.params?.prompt).toMatchObject([
      { text: expect.stringContaining("Be brief") },
      { text: "Hello" },
      { resource: { text: "notes" } },
      { type: "image", data: btoa("pixels") },
    ]);
  });
});

describe.concurrent("flags", () => {
  it("set the workspace, model, mode and effort, from anywhere before --", async () => {
    const cwd = scratch();
    const agent = scriptedAgent({
      models: ["small", "large"],
      modes: ["ask", "run"],
      efforts: ["low", "high"],
      prompt: [{ say: "{{session.cwd}} {{session.settings}}" }],
    });
    const args = [
      "--mode",
      "run",
      "--format=quiet",
      "run",
      "--model",
      "large",
      "Hello",
      "--effort",
      "high",
      "--cwd",
      cwd,
    ];
    const { stdout } = await rollcall([...args, ...argvOf(agent)]);
    expect(stdout).toBe(`${cwd} {"model":"large","mode":"run","effort":"high"}\n`);
    expect(agent.launches()[0]?.cwd).toBe(cwd);
  });

  it.for([2, 1] as const)("--protocol 2 runs a turn on an agent that speaks v%i", async (protocolVersion) => {
    const { stdout, agent } = await runScript({ ...busy, protocolVersion }, ["--protocol", "2"]);
    expect(agent.received("initialize")[0]?.params?.protocolVersion).toBe(2);
    expect(stdout).toBe("Let me look.\n\nMended.\n");
  });

  it("--record writes a transcript that replays in another workspace", async () => {
    const transcript = join(scratch(), "turn.jsonl");
    await runScript({ prompt: [{ say: "In {{session.cwd}}" }] }, ["--record", transcript]);
    expect(jsonLines(readFileSync(transcript, "utf8"))[0]).toMatchObject({
      dir: "out",
      t: expect.any(Number),
    });

    const cwd = scratch();
    const { stdout } = await rollcall(["run", "Hello", ...argvOf(replayAgent(transcript))], { cwd });
    expect(stdout).toBe(`In ${cwd}\n`);
  });

  it("--endpoint hands a plugin's engine the URL, the model and the key", async () => {
    const agent = scriptedAgent();
    const plugin = `export default { name: "mine", engines: [{
      id: "mine", ...${JSON.stringify(agent)}, takes: { apiKey: true, apis: ["chat-completions"] },
      launch: ({ endpoint, apiKey }) => ({ env: { HANDED: [endpoint.url, endpoint.model, apiKey].join(" ") } }),
    }] };`;
    const flags = ["--plugin", "./plugin.mjs", "--endpoint", "http://model.invalid/v1", "--model", "served"];
    const options = { cwd: scratch({ "plugin.mjs": plugin }), env: { ROLLCALL_API_KEY: "sk-dummy" } };
    const { exitCode, stderr } = await rollcall(["run", "mine", "Hello", ...flags], options);
    expect(exitCode, stderr).toBe(0);
    expect(agent.launches()[0]?.env.HANDED).toBe("http://model.invalid/v1 served sk-dummy");
  });
});

describe.concurrent("approval without a terminal", () => {
  const prompt = [
    { toolCallId: "read", kind: "read", locations: [{ path: "{{session.cwd}}/a.txt" }] },
    edit("a.txt", null, "new"),
    { ...command("npm test"), toolCallId: "test" },
    command("npm publish"),
  ].flatMap((permission) => [{ permission }, { say: "{{answer}} " }]);

  it.for([
    { flags: [], chosen: "allow deny deny deny" },
    { flags: ["--approve", "none", "--allow", "execute:npm test"], chosen: "deny deny allow deny" },
    { flags: ["--allow", "execute:npm test"], chosen: "allow deny allow deny" },
    { flags: ["--approve", "all", "--deny", "execute:npm publish"], chosen: "allow allow allow deny" },
    { flags: [], approve: "edits", chosen: "allow allow deny deny" },
    { flags: ["--approve", "all"], approve: { deny: ["edit"] }, chosen: "allow deny allow allow" },
  ])("$flags over a configured $approve", async ({ flags, approve, chosen }) => {
    const ROLLCALL_HOME = scratch({ "config.jsonc": JSON.stringify({ defaults: { approve } }) });
    const { stdout } = await runScript({ prompt }, [...flags, "--format", "quiet"], {
      env: { ROLLCALL_HOME },
    });
    expect(stdout.trim().split(/\s+/).join(" ")).toBe(chosen);
  });
});

it("says in its JSON that a bad request is not worth a retry", async () => {
  const error = { code: -32603, message: "400 Bad request" };
  const { stdout, exitCode } = await runScript({ prompt: [{ error }] }, ["--format", "json"]);
  expect(jsonLines(stdout).at(-1)).toMatchObject({ type: "error", code: "agent-error", retryable: false });
  expect(exitCode).toBe(1);
});
