import { mkdirSync, readdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { QuestionRequest } from "@rollcall/acp-client";
import { type AgentScript, type Step, scriptedAgent } from "@rollcall/acp-testkit";
import { describe, expect, it } from "vitest";
import { connectOptions, minimax } from "../src/index.js";
import { shellQuote } from "../src/shell-quote.js";
import { temporaryFolder } from "./support/folder.js";
import { runTurn, scriptedEngine } from "./support/scripted-engine.js";

const permissionOptions = [
  { optionId: "allow-once", name: "Allow once", kind: "allow_once" },
  { optionId: "deny", name: "Deny", kind: "reject_once" },
];

function select(id: string, category: string, values: string[]) {
  const options = values.map((value) => ({ value, name: value }));
  return { type: "select", id, name: id, category, currentValue: values[0], options };
}

function offering(...configOptions: object[]): AgentScript["on"] {
  return {
    "session/new": [{ result: { sessionId: "mvs_1", configOptions } }],
    "session/set_config_option": [{ result: {} }],
  };
}

/** The stream has the input as JSON text, and the request has it parsed. */
function announce(toolCallId: string, command: string): Step {
  const call = { toolCallId, title: "bash", name: "bash", kind: "execute" };
  return { update: { sessionUpdate: "tool_call", ...call, rawInput: JSON.stringify({ command }) } };
}

function ask(toolCallId: string, command: string): Step {
  const permission = {
    toolCallId,
    title: "Run a command",
    name: "bash",
    kind: "execute",
    rawInput: { command },
  };
  return { permission, options: permissionOptions, as: toolCallId };
}

/** As it is once MiniMax has started. */
function dataFolder(): string {
  const folder = temporaryFolder();
  mkdirSync(join(folder, "v2"));
  return folder;
}

function scriptedMinimax(script: AgentScript, MINIMAX_DATA_DIR = dataFolder()) {
  return scriptedEngine(minimax, script, { env: { MINIMAX_DATA_DIR } });
}

describe("MiniMax", () => {
  it("has each permission request paired with its call, and its shell output found", async () => {
    const rawOutput = {
      content: [{ type: "text", text: "2 tests failed" }],
      details: { execution: { status: "failed", exitCode: 3, reason: "exited" } },
    };
    const { agent } = await scriptedMinimax({
      prompt: [
        announce("call-1", "npm test"),
        announce("call-2", "rm notes"),
        ask("perm_1", "rm notes"),
        ask("perm_2", "npm test"),
        { update: { sessionUpdate: "tool_call_update", toolCallId: "call-1", status: "failed", rawOutput } },
        {
          update: {
            sessionUpdate: "tool_call_update",
            toolCallId: "call-2",
            status: "failed",
            rawOutput: { error: "Denied" },
          },
        },
        { say: "{{perm_1}} {{perm_2}}" },
      ],
    });
    const result = await runTurn(await agent.newSession({ approve: { allow: ["execute:npm test"] } }));
    expect(result).toMatchObject({
      text: "deny allow-once",
      toolCalls: [
        { id: "call-1", command: "npm test", output: "2 tests failed", exitCode: 3, status: "failed" },
        { id: "call-2", command: "rm notes", output: "Denied" },
      ],
      denied: [{ id: "call-2" }],
    });
  });

  it("is judged by every path that the request or the call names", async () => {
    const call = { name: "edit", kind: "edit", rawInput: { path: "a.txt" } };
    const { agent, cwd } = await scriptedMinimax({
      prompt: [
        { update: { sessionUpdate: "tool_call", toolCallId: "call-1", title: "edit", ...call } },
        {
          permission: { toolCallId: "perm_1", ...call, locations: [{ path: "../b.txt" }] },
          options: permissionOptions,
        },
      ],
    });
    const { events } = await runTurn(await agent.newSession({ approve: "edits" }));
    expect(events.find(({ type }) => type === "permission")).toMatchObject({
      decision: "deny",
      call: { id: "call-1", paths: [join(cwd, "a.txt"), join(cwd, "../b.txt")] },
    });
  });

  it("does not get a question with one choice answered by the policy", async () => {
    const options = [
      { optionId: "questionnaire:q1:yes", name: "Yes", kind: "allow_once" },
      { optionId: "questionnaire:q1:cancel", name: "Cancel", kind: "reject_once" },
    ];
    const { agent } = await scriptedMinimax({
      prompt: [
        { permission: { toolCallId: "q1", title: "Ship it?", kind: "other" }, options },
        { say: "{{answer}}" },
      ],
    });
    expect((await runTurn(await agent.newSession({ approve: "all" }))).text).toBe("questionnaire:q1:cancel");

    const onQuestion = ({ questions }: QuestionRequest) =>
      Object.fromEntries(questions.filter(({ text }) => text === "Ship it?").map(({ id }) => [id, "Yes"]));
    expect((await runTurn(await agent.newSession({ onQuestion }))).text).toBe("questionnaire:q1:yes");
  });

  const permissive = offering(select("permissionMode", "_permission", ["bypassPermissions", "default"]));

  it("is put in its asking mode by a version that does not save the choice", async () => {
    const { agent, scripted } = await scriptedMinimax({
      info: { name: "m", version: "0.10.0" },
      on: permissive,
    });
    await agent.newSession();
    expect(scripted.received("session/set_config_option")).toMatchObject([
      { params: { configId: "permissionMode", value: "default" } },
    ]);
  });

  it("is refused, with its settings untouched, when an older version would not ask", async () => {
    const { agent, scripted } = await scriptedMinimax({
      info: { name: "m", version: "0.6.12" },
      on: permissive,
    });
    await expect(agent.newSession()).rejects.toMatchObject({ code: "unsupported" });
    await agent.newSession({ approve: "all" });
    expect(scripted.received("session/set_config_option")).toEqual([]);
  });

  it("is never authenticated, which would save a key and a region", async () => {
    const { agent, scripted } = await scriptedMinimax({
      authMethods: [{ id: "minimax-code-api-key", name: "API key", type: "env_var" }],
      on: { "session/new": [{ error: { code: -32000, message: "Authentication required" } }] },
    });
    await expect(agent.newSession()).rejects.toMatchObject({ hint: expect.stringContaining("mcode login") });
    expect(scripted.received("authenticate")).toEqual([]);
  });

  it("gets no prompt where its rules cannot be written, and no link is followed to write them", async () => {
    const [data, elsewhere] = [dataFolder(), temporaryFolder()];
    symlinkSync(elsewhere, join(data, "sessions"));
    for (const folder of [data, elsewhere]) {
      const { agent, scripted } = await scriptedMinimax({}, folder);
      const session = await agent.newSession({ approve: "edits" });
      await expect(runTurn(session)).rejects.toMatchObject({
        hint: expect.stringContaining("--approve all"),
      });
      expect(scripted.received("session/prompt")).toEqual([]);
      session.approve = "all";
      expect((await runTurn(session)).outcome).toBe("completed");
    }
    expect(readdirSync(elsewhere)).toEqual([]);
  });
});

it.skipIf(process.platform === "win32")(
  "fails if the start that gives the sandbox its scripts takes too long",
  async () => {
    const { command, args } = scriptedAgent({ on: { initialize: [{ hang: true }] } });
    const bin = join(temporaryFolder(), "mcode");
    writeFileSync(bin, `#!/bin/sh\nexec ${[command, ...args].map(shellQuote).join(" ")}\n`, { mode: 0o755 });
    const options = { bin, cwd: temporaryFolder(), env: { MINIMAX_DATA_DIR: dataFolder() }, sandbox: true };
    const starting = connectOptions(minimax, { ...options, timeouts: { initializeMs: 200 } });
    await expect(starting).rejects.toMatchObject({ code: "timeout" });
  },
);
