import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Step } from "@rollcall/acp-testkit";
import { copilot, gemini, grok, kimi } from "@rollcall/engine-profiles";
import { describe, expect, it } from "vitest";
import { answersTo, bridged, sessionId } from "./support/editor.js";
import { patiently, scratch } from "./support/scratch.js";

const endTurn = { result: { stopReason: "end_turn" } };
const chunk = (text: string, sessionUpdate = "agent_message_chunk") => ({
  sessionUpdate,
  content: { type: "text", text },
});

it("logs noise and stderr, masked, and passes the frames between them", async () => {
  const key = "sk-a-key-for-this-test";
  const log: string[] = [];
  const { editor } = bridged(
    {
      start: [
        { raw: `Welcome ${key}\n{"level":"info","id":1}\n\x1b]0;ready\x07` },
        { stderr: `using ${key}\n` },
      ],
      prompt: [{ raw: "\x1b[2K" }, { say: "Hello" }],
    },
    { options: { secrets: [key], onLog: (line) => log.push(line) } },
  );
  await editor.open();
  expect(await editor.prompt()).toMatchObject(endTurn);
  expect(editor.updates()).toEqual([chunk("Hello")]);
  await expect.poll(() => log.join("\n"), patiently).toMatch(/using /);
  expect(log.join("\n")).toMatch(/Welcome /);
  expect(log.join("\n")).not.toContain(key);
});

it("keeps only the start of an endless line of stderr", async () => {
  const log: string[] = [];
  const start = [{ stderr: "x".repeat(1000), times: 2000 }, { stderr: "\r\nnext\n" }];
  bridged({ start }, { options: { onLog: (line) => log.push(line) } });
  await expect.poll(() => log, patiently).toEqual(["x".repeat(16_384), "next"]);
});

describe("a login", () => {
  const refusal = { error: { code: -32000, message: "Authentication required" } };
  const methods = (...ids: string[]) => ids.map((id) => ({ id, name: id }));

  it("is made once with a method that needs no person, and the editor sees none of it", async () => {
    const { editor, scripted } = bridged(
      { authMethods: methods("grok.com", "cached_token"), on: { "session/new": [[refusal], []] } },
      { profile: grok },
    );
    expect((await editor.open()).result).toMatchObject({ sessionId });
    expect(scripted.received("authenticate")).toMatchObject([{ params: { methodId: "cached_token" } }]);
  });

  it("is left to the editor otherwise, with the command to run", async () => {
    const { editor, scripted } = bridged(
      { authMethods: methods("grok.com"), on: { "session/new": [refusal] } },
      { profile: grok },
    );
    expect((await editor.open()).error).toMatchObject({
      code: -32000,
      message: expect.stringContaining("Log in with: grok login"),
    });
    expect(scripted.received("authenticate")).toEqual([]);
  });
});

describe("a turn that fails in silence", () => {
  it("is an error when it is empty, with where to look", async () => {
    const { editor } = bridged({ prompt: [{ say: " " }] }, { profile: kimi });
    await editor.open();
    expect((await editor.prompt()).error).toMatchObject({
      code: -32603,
      message: expect.stringMatching(/Kimi Code ended its turn with no answer.*kimi-code\.log/s),
      data: { code: "empty-turn" },
    });
  });

  it("is an error when the model never answers a tool's result", async () => {
    const call = { sessionUpdate: "tool_call", toolCallId: "t", title: "Read", status: "pending" };
    const { editor } = bridged({ prompt: [{ update: call }] }, { profile: kimi });
    await editor.open();
    expect((await editor.prompt()).error?.message).toContain("no answer after a tool call");
  });

  it("is an error when the failure comes as text, and the next turn starts afresh", async () => {
    const prompt = [[{ say: "Error: Authentication failed (HTTP 401)" }], [{ say: "Fine" }]];
    const { editor } = bridged({ prompt }, { profile: copilot });
    await editor.open();
    expect((await editor.prompt()).error).toMatchObject({ code: -32000 });
    expect(await editor.prompt()).toMatchObject(endTurn);
  });

  it.each<[string, string, Step[], string]>([
    ["a slash command", "/compact now", [], "end_turn"],
    ["a refusal", "Go", [{ result: { stopReason: "refusal" } }], "refusal"],
    [
      "an answer that comes just after the response",
      "Go",
      [{ together: [endTurn, { say: "Late" }] }],
      "end_turn",
    ],
  ])("is not seen in %s", async (_name, text, steps, stopReason) => {
    const { editor } = bridged({ prompt: [{ sleep: 0 }, ...steps] });
    await editor.open();
    expect((await editor.prompt(text)).result).toEqual({ stopReason });
  });

  it("is not seen when the engine folds two prompts into one answer", async () => {
    const { editor } = bridged({
      prompt: [[{ waitFor: "session/prompt" }], [{ sleep: 400 }, { say: "Both" }]],
    });
    await editor.open();
    expect(await Promise.all([editor.prompt(), editor.prompt()])).toMatchObject([endTurn, endTurn]);
  });
});

describe("a lost response", () => {
  const complete = (stopReason: string): Step => ({
    notify: "_x.ai/session/prompt_complete",
    params: { sessionId, stopReason, promptId: "{{params._meta.promptId}}" },
  });

  it("is made from the engine's completion signal", async () => {
    const { editor } = bridged(
      { prompt: [{ say: "Done" }, complete("end_turn"), { hang: true }] },
      { profile: grok },
    );
    await editor.open();
    expect(await editor.prompt()).toMatchObject(endTurn);
  });

  it("is the error that the engine showed only to its own client", async () => {
    const update = { sessionUpdate: "retry_state", type: "failed", reason: "Out of credit" };
    const retry = { notify: "_x.ai/session_notification", params: { sessionId, update } };
    const { editor } = bridged({ prompt: [retry, complete("error"), { hang: true }] }, { profile: grok });
    await editor.open();
    expect((await editor.prompt()).error?.message).toContain("Out of credit");
    expect(editor.updates()).toEqual([chunk("Out of credit\n", "agent_thought_chunk")]);
  });
});

it("turns a mode that is sent as text into a mode update", async () => {
  const { editor } = bridged({ prompt: [{ say: "[MODE_UPDATE] plan" }, { say: "Hi" }] }, { profile: gemini });
  await editor.open();
  await editor.prompt();
  expect(editor.updates()).toEqual([
    { sessionUpdate: "current_mode_update", currentModeId: "plan" },
    chunk("Hi"),
  ]);
});

it("serves the engine's plan files itself, and leaves every other file to the editor", async () => {
  const home = scratch();
  writeFileSync(join(home, "config.toml"), "private");
  const plan = join(home, "sessions/project/id/plan.md");
  const read = (path: string): Step => ({ request: "fs/read_text_file", params: { sessionId, path } });
  const write = { request: "fs/write_text_file", params: { sessionId, path: plan, content: "# Plan" } };
  const error = { code: -32002, message: "Not in the project" };
  const { editor, scripted } = bridged(
    { prompt: [read(plan), write, read(plan), read(`${plan}/../../../../config.toml`), { say: "Planned" }] },
    { profile: grok, options: { env: { GROK_HOME: home } }, answer: () => ({ error }) },
  );
  await editor.open({ fs: { readTextFile: true, writeTextFile: true } });
  await editor.prompt();
  expect(answersTo(scripted)).toEqual([{ content: "" }, {}, { content: "# Plan" }, error]);
  expect(readFileSync(plan, "utf8")).toBe("# Plan");
});

it("answers a missing file with empty text, for an engine that needs that", async () => {
  const { editor, scripted } = bridged(
    { prompt: [{ request: "fs/read_text_file", params: { sessionId, path: "/new" } }, { say: "Read" }] },
    {
      profile: { dialect: { missingFileIsEmpty: true } },
      answer: () => ({ error: { code: -32002, message: "Resource not found" } }),
    },
  );
  await editor.open();
  await editor.prompt();
  expect(answersTo(scripted)).toEqual([{ content: "" }]);
});
