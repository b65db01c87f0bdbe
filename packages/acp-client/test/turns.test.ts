import { setTimeout as sleep } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import { describe, expect, it } from "vitest";
import { TurnError } from "../src/index.js";
import { eventsOf, failureOf, folder, open, play } from "./support/rig.js";
import { chunk, end, tool, toolUpdate, update } from "./support/steps.js";

describe.for([1, 2] as const)("a turn over v%i", (protocolVersion) => {
  const options = { protocolVersion };

  it("gives its events in order, and its result", async () => {
    const prompt = [
      { think: "Hm." },
      { say: "Let me " },
      { say: "look." },
      tool({ kind: "read" }),
      toolUpdate({ status: "completed" }),
      update("usage_update", { used: 10, size: 100, cost: { amount: 0.5, currency: "USD" } }),
      { say: "Done." },
      end("end_turn", { usage: { inputTokens: 7, outputTokens: 3, totalTokens: 10 } }),
    ];
    const { events, result, session } = await play({ protocolVersion, prompt }, {}, options);
    const types = events.map(({ type }) => type).filter((type) => type !== "user");
    expect(types).toEqual(["thought", "text", "text", "tool", "tool", "usage", "text"]);
    expect(result).toEqual({
      outcome: "completed",
      stopReason: "end_turn",
      text: "Let me look.\n\nDone.",
      finalText: "Done.",
      toolCalls: [expect.objectContaining({ id: "t", kind: "read", status: "completed" })],
      denied: [],
      cost: { amount: 0.5, currency: "USD" },
      unapproved: [],
      usage: { inputTokens: 7, outputTokens: 3, totalTokens: 10 },
    });
    expect(session.usage).toEqual({
      contextUsed: 10,
      contextSize: 100,
      cost: { amount: 0.5, currency: "USD" },
    });
  });

  it.for([
    ["refusal", "refused"],
    ["max_tokens", "limit"],
    ["max_turn_requests", "limit"],
    ["cancelled", "cancelled"],
    ["gave_up", "unknown"],
  ])("that stops with %s is %s", async ([stopReason, outcome]) => {
    const { result } = await play({ protocolVersion, prompt: [{ say: "a" }, end(stopReason)] }, {}, options);
    expect(result).toMatchObject({ stopReason, outcome });
  });

  it("rejects with the cause behind an internal error, and with what it had said", async () => {
    const error = { code: -32603, message: "Internal error", data: { details: "no such model" } };
    const { session } = await open(
      { protocolVersion, prompt: [[{ say: "Half" }, tool(), { error }], [{ say: "Next" }]] },
      {},
      options,
    );
    const turn = session.prompt("Go");
    const failure = await failureOf(eventsOf(turn));
    expect(failure).toBeInstanceOf(TurnError);
    expect(failure).toMatchObject({
      code: "agent-error",
      engine: "Agent",
      message: expect.stringContaining("no such model"),
      partial: { text: "Half", toolCalls: [{ status: "failed" }] },
    });
    expect(await failureOf(turn.result)).toBe(failure);
    expect((await session.prompt("Again").result).text).toBe("Next");
  });

  it("fails with the status and stderr of an agent that dies", async () => {
    const prompt = [{ say: "Half" }, { stderr: "out of memory\n" }, { exit: 3 }];
    const { session } = await open({ protocolVersion, prompt }, {}, options);
    const turns = [session.prompt("Go").result, session.prompt("Queued").result];
    for (const error of await Promise.all(turns.map(failureOf))) {
      expect(error).toMatchObject({
        code: "exited",
        exit: { code: 3 },
        stderr: expect.stringContaining("out of memory"),
      });
    }
  });

  it("waits for the turn before it", async () => {
    const prompt = [{ say: "{{text}}" }, { sleep: 30 }, { say: "{{text}}" }];
    const { session } = await open({ protocolVersion, prompt }, {}, options);
    const results = await Promise.all(["a", "b", "c"].map((text) => session.prompt(text).result));
    expect(results.map(({ text }) => text)).toEqual(["aa", "bb", "cc"]);
  });
});

describe("a turn's outcome", () => {
  it.for([
    ["nothing", []],
    ["white space", [{ say: "\n" }]],
    ["usage alone", [update("usage_update", { used: 1, size: 9 })]],
  ] as const)("is empty after %s, with where to look", async ([, prompt]) => {
    const { result } = await play({ prompt }, {}, { dialect: { logHint: "See agent.log." } });
    expect(result).toMatchObject({ outcome: "empty", hint: expect.stringContaining("See agent.log.") });
  });

  it("is not empty when the text trails the response, or for a slash command", async () => {
    const { session } = await open({ prompt: [[{ together: [end(), { say: "Late" }] }], []] });
    expect(await session.prompt("Go").result).toMatchObject({ outcome: "completed", text: "Late" });
    expect((await session.prompt("/clear").result).outcome).toBe("completed");
  });

  it("is unknown with no stop reason", async () => {
    expect((await play({ prompt: [{ say: "a" }, { result: null }] })).result.outcome).toBe("unknown");
  });

  it.for([
    [{ code: -32603, message: "Internal error", data: "API Error: 401 bad key" }, "auth-required"],
    [
      { code: -32603, message: "Internal error", data: { error: { message: "x" }, status: 401 } },
      "auth-required",
    ],
    [{ code: -32603, message: "Used 4012 tokens" }, "agent-error"],
  ] as const)("after %j is a failure with the code %s", async ([error, code]) => {
    const { session } = await open({ prompt: [{ error }] });
    expect((await failureOf(session.prompt("Go").result)).code).toBe(code);
  });

  it("never shows a key in its error", async () => {
    const prompt = [
      { error: { code: -32603, message: "Bad {{env.MY_API_KEY}}", data: { key: "{{env.MY_API_KEY}}" } } },
    ];
    const { session } = await open({ prompt }, {}, { env: { MY_API_KEY: "sk-dummy-123456" } });
    const shown = JSON.stringify(await failureOf(session.prompt("Go").result));
    expect(shown).toContain("Bad ***");
    expect(shown).not.toContain("sk-dummy");
  });
});

describe("a turn's events", () => {
  it("pass on what is unknown, and leave out what is not known", async () => {
    const prompt = [
      update("weather", { sunny: true }),
      update("usage_update", { used: null, size: 100 }),
      tool({ kind: "agent", status: "paused", title: null }),
      update("plan", { entries: [{ content: "Step" }, 3] }),
      end("end_turn", { usage: { inputTokens: 0, outputTokens: 0 } }),
    ];
    const { events, result, session } = await play({ prompt });
    expect(events).toMatchObject([
      { type: "other", name: "weather", raw: { sunny: true } },
      { type: "usage" },
      { type: "tool", call: { title: "t", kind: "agent", status: "paused" } },
      { type: "plan", entries: [{ content: "Step", status: "pending" }] },
      { type: "tool", call: { status: "cancelled" } },
    ]);
    expect(session.usage).toEqual({ contextSize: 100 });
    expect(result).not.toHaveProperty("usage");
  });

  it("keep a subagent's text out of the answer", async () => {
    const params = {
      sessionId: "child",
      update: { sessionUpdate: "agent_message_chunk", content: { type: "text", text: "Sub" } },
    };
    const { result, events } = await play({ prompt: [{ notify: "session/update", params }, chunk("Main")] });
    expect(result.text).toBe("Main");
    expect(events[0]).toMatchObject({ type: "other", raw: params });
  });

  it("hold the agent back for a slow consumer, whose wait is no silence", async () => {
    let read = 0;
    const options = { tap: () => read++, timeouts: { idleMs: 2000 } };
    const { session } = await open({ prompt: [{ flood: 20_000, text: "x" }] }, {}, options);
    const turn = session.prompt("Go", { collect: false });
    let [seen, readMeanwhile] = [0, 0];
    for await (const _ of turn) {
      if (++seen > 1) continue;
      await sleep(2500);
      readMeanwhile = read;
    }
    expect(readMeanwhile).toBeLessThan(5000);
    expect(seen).toBe(20_000);
    expect(await turn.result).toMatchObject({ outcome: "completed", text: "" });
  });

  it("let the consumer call the agent, or leave, however far behind it is", async () => {
    const script = { models: ["a", "b"], prompt: [{ flood: 20_000, text: "x" }] };
    const { session } = await open(script, {}, { tap: undefined });
    const turn = session.prompt("Go");
    for await (const _ of turn) {
      await sleep(100);
      await session.setModel("b");
      break;
    }
    expect((await turn.result).text).toHaveLength(20_000);
    expect(() => turn[Symbol.asyncIterator]()).toThrow("once");
  });

  it("fail the turn when a listener throws", async () => {
    const { session } = await open({ prompt: [{ say: "a" }, { waitFor: "session/cancel" }] });
    const turn = session.prompt("Go", { onEvent: () => Promise.reject(new Error("My bug")) });
    expect(await failureOf(turn.result)).toMatchObject({ code: "handler-failed", message: "My bug" });
  });
});

describe("attachments", () => {
  const files = { "a.png": Buffer.from([1, 2, 3]), "b.txt": "\uFEFFNotes", "c.bin": Buffer.from([0xff]) };
  const attachments = Object.keys(files).map((path) => ({ type: "file", path }) as const);

  it("go as what they are", async () => {
    const cwd = folder(files);
    const { session, sent } = await open({ capabilities: "all" }, {}, { cwd });
    await session.prompt("See", { attachments }).result;
    expect(sent("session/prompt")[0]?.prompt).toEqual([
      { type: "text", text: "See" },
      { type: "image", mimeType: "image/png", data: "AQID" },
      { type: "resource", resource: { uri: pathToFileURL(`${cwd}/b.txt`).href, text: "Notes" } },
      { type: "resource_link", uri: pathToFileURL(`${cwd}/c.bin`).href, name: "c.bin" },
    ]);
  });

  it("are never dropped in silence", async () => {
    const { session, sent } = await open({}, {}, { cwd: folder(files) });
    expect((await failureOf(session.prompt("See", { attachments }).result)).code).toBe("unsupported");
    const missing = session.prompt("See", { attachments: [{ type: "file", path: "none.txt" }] });
    expect((await failureOf(missing.result)).message).toMatch(/^Cannot attach .*none\.txt/);
    expect((await failureOf(session.prompt("").result)).code).toBe("invalid-option");
    expect(sent("session/prompt")).toEqual([]);
  });
});

it("ends a message at a tool call that has the id of a finished one", async () => {
  const step = (say: string) => [{ say }, tool(), toolUpdate({ status: "completed" })];
  const { result } = await play({ prompt: [...step("One"), ...step("Two"), { say: "Done" }] });
  expect(result.finalText).toBe("Done");
});
