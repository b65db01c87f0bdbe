import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Approve } from "@rollcall/acp-client";
import { describe, expect, it } from "vitest";
import { codex, copilot, gemini, opencode, qwen } from "../src/index.js";
import { temporaryFolder } from "./support/folder.js";
import { person } from "./support/person.js";
import { answersTo, runTurn, scriptedEngine } from "./support/scripted-engine.js";

const copilotModes = ["autopilot", "agent"].map(
  (mode) => `https://agentclientprotocol.com/protocol/session-modes#${mode}`,
);
const submitOrCancel = [
  { optionId: "proceed_once", name: "Submit", kind: "allow_once" },
  { optionId: "cancel", name: "Cancel", kind: "reject_once" },
];

describe("Codex", () => {
  it("leaves its read-only sandbox only while the policy allows everything", async () => {
    const { agent } = await scriptedEngine(codex, { modes: ["agent", "read-only", "agent-full-access"] });
    const session = await agent.newSession();
    const policies: Approve[] = [
      "all",
      "edits",
      { allow: ["all"] },
      { allow: ["all"], deny: ["execute:rm *"] },
    ];
    const modes = [session.mode];
    for (const approve of policies) {
      session.approve = approve;
      await runTurn(session);
      modes.push(session.mode);
    }
    expect(modes).toEqual(["read-only", "agent-full-access", "read-only", "agent-full-access", "read-only"]);
  });
});

describe("Gemini", () => {
  it.each([
    ["Output: (empty)\nProcess Group PGID: 7", { status: "completed", exitCode: 0 }],
    [
      "Output: Exit Code: 1\nok\nProcess Group PGID: 7",
      { status: "completed", exitCode: 0, output: "Exit Code: 1\nok" },
    ],
    [
      "Output: a\nExit Code: 2\nBackground PIDs: 8, 9\nProcess Group PGID: 7",
      { status: "failed", exitCode: 2, output: "a" },
    ],
    ["Output: (empty)\nSignal: 9\nProcess Group PGID: 7", { status: "failed" }],
    ["Command moved to background", { status: "completed", output: "Command moved to background" }],
  ])("reads the report %j", async (text, expected) => {
    const content = [{ type: "content", content: { type: "text", text } }];
    const call = {
      toolCallId: "run_shell_command__1",
      kind: "execute",
      title: "make",
      status: "completed",
      content,
    };
    const { agent } = await scriptedEngine(gemini, {
      modes: ["default"],
      prompt: [{ update: { sessionUpdate: "tool_call", ...call } }],
    });
    const { toolCalls } = await runTurn(await agent.newSession());
    expect(toolCalls.map(({ status, exitCode, output }) => ({ status, exitCode, output }))).toEqual([
      expected,
    ]);
  });

  it("shows the plan from the file that it names, and not any other file", async () => {
    const plans = join(temporaryFolder(), "plans");
    mkdirSync(plans);
    const prompt = ["paint.md", "notes.txt"].map((name) => {
      writeFileSync(join(plans, name), "Paint it");
      const title = `Requesting plan approval for: ${join(plans, name)}`;
      return { permission: { toolCallId: name, kind: "other", title }, options: submitOrCancel };
    });
    const { agent } = await scriptedEngine(gemini, { modes: ["default"], prompt });
    const { handlers, asked } = person();
    await runTurn(await agent.newSession(handlers));
    expect(asked.map(({ plan }) => plan)).toEqual(["Paint it", `The plan is in ${join(plans, "notes.txt")}`]);
  });

  it("can go back to the model that it was started with, and to no other that it does not list", async () => {
    const on = {
      "session/new": [
        {
          result: {
            sessionId: "session-1",
            modes: { currentModeId: "default", availableModes: [] },
            models: { currentModelId: "auto", availableModels: [{ modelId: "auto", name: "Auto" }] },
          },
        },
      ],
      "session/set_model": [{ result: {} }],
    };
    const { agent } = await scriptedEngine(gemini, { on }, { env: { GEMINI_MODEL: "mine" } });
    const session = await agent.newSession({ model: "mine" });
    expect(session.model).toBe("mine");
    await expect(session.setModel("other")).rejects.toMatchObject({ code: "invalid-option" });
  });
});

describe("Qwen", () => {
  const options = ["Red", "Blue"].map((label) => ({ label }));
  const questions = [
    { question: "Which?", options, multiSelect: true },
    { question: "Why?", options },
  ];
  const permission = {
    toolCallId: "q",
    kind: "think",
    rawInput: { questions },
    _meta: { toolName: "ask_user_question" },
  };

  it("gets every answer beside the outcome, and none from a policy", async () => {
    const script = { modes: ["auto", "default"], prompt: [{ permission, options: submitOrCancel }] };
    const { agent, scripted } = await scriptedEngine(qwen, script);
    await runTurn(await agent.newSession({ approve: "all" }));
    await runTurn(await agent.newSession({ onQuestion: () => ({ 0: ["Red", "Blue"], 1: "Taste" }) }));
    expect(answersTo(scripted)).toEqual([
      { outcome: { outcome: "selected", optionId: "cancel" } },
      { outcome: { outcome: "selected", optionId: "proceed_once" }, answers: { 0: "Red, Blue", 1: "Taste" } },
    ]);
  });
});

describe("Copilot", () => {
  it("fails a turn that ends normally after an error, also in the middle of its answer", async () => {
    const prompt = [{ say: "Let me look." }, { say: "Info: Retrying..." }, { say: "Error: 400 bad request" }];
    const { agent } = await scriptedEngine(copilot, { modes: copilotModes, prompt });
    const session = await agent.newSession();
    expect(session.mode).toMatch(/#agent$/);
    await expect(runTurn(session)).rejects.toMatchObject({
      code: "agent-error",
      message: expect.stringContaining("400 bad request"),
      partial: { text: "Let me look." },
    });
  });

  it("refuses a stdio MCP server, which it would ignore", async () => {
    const { agent, scripted } = await scriptedEngine(copilot, { modes: copilotModes });
    const opening = agent.newSession({ mcpServers: [{ name: "notes", command: "notes-server" }] });
    await expect(opening).rejects.toMatchObject({
      code: "unsupported",
      message: expect.stringContaining('"notes"'),
    });
    expect(scripted.received("session/new")).toEqual([]);
  });
});

it.each([
  { profile: copilot, ask: (path: string) => ({ kind: "read", rawInput: { path } }) },
  {
    profile: opencode,
    ask: (filepath: string, parentDir: string) => ({
      kind: "other",
      locations: [{ path: filepath }, { path: parentDir }],
      rawInput: { filepath, parentDir },
    }),
  },
])(
  "judges $profile.label's request to leave the workspace as the edit that it is for",
  async ({ profile, ask }) => {
    const outside = temporaryFolder();
    const file = join(outside, "a.txt");
    const prompt = [
      { update: { sessionUpdate: "tool_call", toolCallId: "t", title: "write", kind: "edit" } },
      { permission: { toolCallId: "t", ...ask(file, outside) } },
    ];
    const { agent } = await scriptedEngine(profile, { modes: copilotModes, prompt });
    const { handlers, judged } = person();
    await runTurn(await agent.newSession(handlers));
    expect(judged).toMatchObject([{ kind: "edit", paths: [file] }]);
  },
);
