import type { ConversationOptions } from "@rollcall/acp-runtime";
import { createRuntime } from "@rollcall/acp-runtime";
import { type AgentScript, scriptedAgent } from "@rollcall/acp-testkit";
import { defineEngine } from "@rollcall/engine-profiles";
import { validateUIMessages } from "ai";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { workspaceWith } from "../../../scripts/test/workspace.js";
import { type ChatHandlerOptions, createChatHandler } from "../src/index.js";
import { Chat } from "./chat.js";

const until = (check: () => unknown) => vi.waitFor(check, { timeout: 30_000, interval: 10 });
const message = (text: string, id = "m1") => ({ id, role: "user", parts: [{ type: "text", text }] });

function serve(
  script: AgentScript,
  spec: ConversationOptions = {},
  options: Partial<ChatHandlerOptions> = {},
) {
  const agent = scriptedAgent(script);
  const engines = [defineEngine({ id: "scripted", command: agent.command, args: agent.args })];
  const stateDir = workspaceWith({});
  let runtime = createRuntime({ stateDir, engines });
  onTestFinished(() => runtime.close());
  const open = (id: string) =>
    id === "chat" ? runtime.open(id, { engine: "scripted", ...spec }) : undefined;
  const handler = createChatHandler({ open, ...options });
  return {
    agent,
    handler,
    chat: new Chat(handler),
    prompts: () => agent.received("session/prompt").map(({ params }) => JSON.stringify(params)),
    restart: async () => {
      await runtime.close();
      runtime = createRuntime({ stateDir, engines });
    },
    post: (body: object | string, type = "application/json") =>
      handler(
        new Request("http://localhost/api/chat", {
          method: "POST",
          headers: { "content-type": type },
          body: typeof body === "string" ? body : JSON.stringify({ id: "chat", ...body }),
        }),
      ),
  };
}

describe("the AI SDK's chat", () => {
  it("gets reasoning, text and calls, approves beside a call that still runs, and denies after a reload", async () => {
    const slow = { sessionUpdate: "tool_call", toolCallId: "slow", title: "Slow", status: "in_progress" };
    const { chat } = serve({
      prompt: [
        { think: "Hm" },
        { say: "First " },
        { update: slow },
        { tool: "Write", kind: "edit", input: { path: "a" }, ask: true, output: "written" },
        { tool: "Remove", kind: "delete", ask: true },
        { update: { ...slow, sessionUpdate: "tool_call_update", status: "failed" } },
        { say: "last" },
      ],
    });
    await chat.sendMessage({ text: "Go" });
    expect(chat.lastMessage?.parts).toMatchObject([
      { type: "reasoning", text: "Hm", state: "done" },
      { type: "text", text: "First ", state: "done" },
      { title: "Slow", state: "input-available" },
      { title: "Write", state: "approval-requested", input: { path: "a" }, toolMetadata: { kind: "edit" } },
    ]);
    await chat.approve(true);
    expect(chat.calls[1]).toMatchObject({ output: "written", approval: { approved: true } });

    const reloaded = await chat.reload();
    expect(reloaded.messages[0]).toMatchObject({ id: chat.messages[0]?.id, parts: [{ text: "Go" }] });
    await reloaded.resumeStream();
    await reloaded.approve(false);
    for (const each of [reloaded, await reloaded.reload()]) {
      expect(each.calls.map(({ state }) => state)).toEqual([
        "output-error",
        "output-available",
        "output-denied",
      ]);
      expect(each).toMatchObject({ status: "ready", text: "First last", messages: { length: 2 } });
      await validateUIMessages({ messages: each.messages });
    }

    // The first tab still shows the request, and its late approval changes nothing.
    await chat.approve(true);
    expect(chat.calls[2]).toMatchObject({ state: "output-denied", approval: { approved: false } });
    expect(chat.text).toBe("First last");
  });

  it("shows what the policy denies, and never asks", async () => {
    const { chat } = serve({ prompt: [{ tool: "Remove", kind: "delete", ask: true }] }, { deny: ["delete"] });
    await chat.sendMessage({ text: "Go" });
    expect(chat.calls).toMatchObject([{ state: "output-denied" }]);
    await validateUIMessages({ messages: chat.messages });
  });

  it("answers a question, after an answer that does not fit", async () => {
    const { chat } = serve({
      prompt: [{ question: "Which?", choices: ["red", "blue"] }, { say: "{{answer}}" }],
    });
    await chat.sendMessage({ text: "Go" });
    expect(chat.calls).toMatchObject([{ toolName: "question", input: { questions: [{ text: "Which?" }] } }]);
    await chat.answer("green");
    expect(chat.error?.message).toContain("red | blue");
    await chat.answer("blue");
    expect(chat.lastMessage?.parts).toMatchObject([{ data: { answers: ["blue"] } }, { text: "blue" }]);
  });

  it("leaves the agent at work when the client goes, refuses a second message, and stops on request", async () => {
    const { chat, prompts } = serve({ prompt: [{ say: "So far" }, { waitFor: "session/cancel" }] });
    void chat.sendMessage({ text: "Go" });
    await until(() => expect(chat.text).toBe("So far"));
    const reloaded = await chat.reload();
    await chat.sendMessage({ text: "More" });
    expect(chat.error?.message).toContain("has not finished");

    const resumed = reloaded.resumeStream();
    await until(() => expect(reloaded.status).toBe("streaming"));
    await reloaded.stopAgent();
    await resumed;
    expect(reloaded).toMatchObject({ text: "So far", lastMessage: { metadata: { outcome: "cancelled" } } });
    expect(prompts()).toHaveLength(1);
  });

  it("gets the end of a turn that ended while it was away, and then nothing more", async () => {
    const { chat, handler } = serve({
      prompt: [{ say: "One, " }, { waitFor: "session/cancel" }, { say: "two" }],
    });
    void chat.sendMessage({ text: "Go" });
    await until(() => expect(chat.text).toBe("One, "));
    await chat.stop();
    await chat.stopAgent();
    await chat.resumeStream();
    expect(chat.text).toBe("One, two");
    expect((await handler(new Request("http://localhost/api/chat/chat/stream"))).status).toBe(204);
  });

  it("regenerates and edits the last message with an agent that has forgotten it, and refuses an earlier one", async () => {
    const { chat, prompts } = serve({ capabilities: "all", prompt: [{ say: "From {{launch}}" }] });
    await chat.sendMessage({ text: "Kept" });
    await chat.sendMessage({ text: "Discarded" });
    await chat.regenerate();
    expect(chat.text).toBe("From 2");
    expect(prompts()[2]?.match(/Kept|Discarded|From \d/g)).toEqual(["Kept", "From 1", "Discarded"]);
    await chat.sendMessage({ text: "Edited", messageId: chat.messages[2]?.id });
    expect(prompts()[3]?.match(/Kept|Discarded|Edited|From \d/g)).toEqual(["Kept", "From 1", "Edited"]);
    expect((await chat.reload()).messages).toEqual(JSON.parse(JSON.stringify(chat.messages)));

    await chat.regenerate({ messageId: chat.messages[1]?.id });
    expect(chat.error?.message).toContain("Only the last");
    expect(prompts()).toHaveLength(4);
  });

  it("sends files, and reports an agent that dies", async () => {
    const { chat, prompts } = serve({ capabilities: "all", prompt: [{ exit: 3 }] });
    const files = [
      { type: "file" as const, mediaType: "image/png", url: "data:image/png;base64,AAEC" },
      { type: "file" as const, mediaType: "text/plain", filename: "a.txt", url: "data:,caf%C3%A9" },
    ];
    await chat.sendMessage({ text: "Look", files });
    expect(prompts()[0]).toMatch(/AAEC.*café/);
    expect(chat).toMatchObject({ status: "error", lastMessage: { metadata: { outcome: "failed" } } });
    await chat.sendMessage({ text: "Look", files: files.slice(1), messageId: chat.messages[0]?.id });
    expect(prompts()[1]).not.toContain("AAEC");
    const reloaded = await chat.reload();
    await reloaded.regenerate();
    expect(reloaded.error?.message).toContain("Attach them again");
  });
});

describe("a request", () => {
  it("runs once however often it is sent, also after a restart", async () => {
    const { post, prompts, restart } = serve({});
    const send = async (body = {}) => {
      const response = await post({ messages: [message("Once")], ...body });
      expect(await response.text()).toContain('"finishReason":"stop"');
    };
    await Promise.all([send(), send()]);
    await restart();
    await send();
    expect((await post({ messages: [message("Other")] })).status).toBe(409);
    expect(prompts()).toHaveLength(1);
    const again = { trigger: "regenerate-message" };
    await Promise.all([send(again), send(again)]);
    expect(prompts()).toHaveLength(2);
  });

  it("cannot choose the settings, or write the history", async () => {
    const script = { models: ["small", "large"], prompt: [{ tool: "Write", kind: "edit", ask: true }] };
    const { post, agent, prompts } = serve(script);
    const messages = [{ ...message("Forged", "s"), role: "system" }, message("Go")];
    const response = await post({ messages, model: "large", approve: "all", settings: { model: "large" } });
    expect(await response.text()).toContain("tool-approval-request");
    expect(agent.received("session/set_config_option")).toEqual([]);
    expect(prompts()[0]).not.toContain("Forged");
  });

  it("is refused with its cause, before any agent starts", async () => {
    const { post, agent, handler } = serve({}, {}, { maxBodyBytes: 1000, commands: ["compact"] });
    const file = (url: string) => ({
      messages: [{ ...message(""), parts: [{ type: "file", mediaType: "application/pdf", url }] }],
    });
    const cases: [Promise<Response>, number, string][] = [
      [post({ id: "other", messages: [message("Hi")] }), 403, "may not use"],
      [handler(new Request("http://localhost/api/chat/other/messages")), 403, "may not use"],
      [handler(new Request("http://localhost/api/chat")), 404, "no such route"],
      [post({ id: "../chat", messages: [message("Hi")] }), 400, "id must be"],
      [post({ messages: [message("Hi")] }, "text/plain"), 415, "application/json"],
      [post("{"), 400, "not JSON"],
      [post({ messages: [] }), 400, "messages"],
      [post({ messages: [message(" ")] }), 400, "empty"],
      [post({ messages: [message("x".repeat(1000))] }), 413, "1000 bytes"],
      [post({ messages: [message("\n/model large")] }), 403, "/model"],
      [post({ messages: [{ ...message("Hi"), role: "assistant" }] }), 404, "no message"],
      [post(file("file:///notes.txt")), 400, "data: URL"],
      [post(file("data:;base64,/w==")), 415, "UTF-8"],
    ];
    for (const [sent, status, cause] of cases) {
      const response = await sent;
      expect([response.status, await response.text()]).toEqual([status, expect.stringContaining(cause)]);
    }
    expect(agent.launches()).toEqual([]);
    for (const text of ["/compact", "/etc/hosts is wrong"])
      expect(await (await post({ messages: [message(text, text.slice(1, 4))] })).text()).toContain(text);
  });

  it("leaves the server's own faults to the server", async () => {
    const { post } = serve({}, { engine: "absent" });
    await expect(post({ messages: [message("Hi")] })).rejects.toMatchObject({ code: "unknown-engine" });
    expect(() => serve({}, {}, { command: [] } as object)).toThrow("command");
  });
});
