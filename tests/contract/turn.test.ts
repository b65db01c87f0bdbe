// What a turn promises, wherever its agent runs. Each test runs on a local agent, a host and a conversation.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { type AgentEvent, connect, type Session, type Turn, TurnError } from "@rollcall/acp-client";
import { connectHost } from "@rollcall/acp-host";
import { createRuntime } from "@rollcall/acp-runtime";
import { type Step, scriptedAgent } from "@rollcall/acp-testkit";
import { defineEngine } from "@rollcall/engine-profiles";
import { afterAll, beforeAll, describe, expect, it } from "vitest";

const endTurn: Step = { result: { stopReason: "end_turn" } };
const numbers = Array.from({ length: 50 }, (_, index) => `${index} `);
const call = (fields: object): Step => ({
  update: { sessionUpdate: "tool_call", toolCallId: "t", ...fields },
});

/** The agent plays the steps that the prompt names. */
const plays: Record<string, Step[]> = {
  messages: [{ say: "Let me " }, { say: "look." }, call({ status: "completed" }), { say: "Done." }],
  count: numbers.map((say) => ({ say })),
  flood: [{ flood: 5000, text: "x" }],
  wait: [{ together: [{ say: "One" }, { say: "Two" }] }, { waitFor: "session/cancel" }],
  fail: [{ say: "Half" }, call({}), { error: { code: -32603, message: "No such model" } }],
  busy: [{ error: { code: -32603, message: "429 Slow down, and try again in 7s" } }],
  trail: [{ say: "Hel" }, { together: [endTurn, { say: "lo" }] }, { sleep: 1000 }, { say: "Much later" }],
  "/unlisted": [endTurn],
  "/tmp is full": [endTurn],
};
const commands = { sessionUpdate: "available_commands_update", availableCommands: [{ name: "compact" }] };
const outcome = (name: string): Step[] => [{ result: { outcome: name } }];
const scripted = scriptedAgent({
  prompt: Object.entries(plays).map(([equals, steps]) => ({ if: "text", equals, steps })),
  on: {
    initialize: [{ result: { protocolVersion: 1, _meta: { steering: { supported: true } } } }],
    "_session/steering": [
      { if: "text", equals: "taken", steps: outcome("injected"), else: outcome("failed") },
    ],
    "session/new": [
      { together: [{ update: commands }, { result: { sessionId: "session-1" } }, { say: "Banner" }] },
    ],
  },
});

const { command, args } = scripted;

type Opened = Pick<Session, "prompt" | "close">;
type Options = { cwd: string; onEvent(event: AgentEvent): void };

const places: Record<string, (options: Options) => Promise<Opened>> = {
  async "a local agent"(options) {
    const agent = await connect({ command, args });
    const session = await agent.newSession(options);
    return { prompt: (...given) => session.prompt(...given), close: () => agent.close() };
  },
  async "a host"(options) {
    const host = await connectHost({ config: false });
    const session = await (await host.connect({ command, args })).newSession(options);
    return { prompt: (...given) => session.prompt(...given), close: () => host.close() };
  },
  async "a conversation"(options) {
    const engines = [defineEngine({ id: "scripted", command, args })];
    const runtime = createRuntime({ stateDir: options.cwd, engines });
    const conversation = await runtime.open("contract", { engine: "scripted", ...options });
    return { prompt: (...given) => conversation.prompt(...given), close: () => runtime.close() };
  },
};

const textOf = (event: AgentEvent) => (event.type === "text" ? event.text : "");
const failureOf = (work: Promise<unknown>) => work.catch((error: unknown) => error);

async function readInto(events: AgentEvent[], turn: Turn): Promise<void> {
  for await (const event of turn) events.push(event);
}

describe.for(Object.entries(places))("a turn on %s", ([, open]) => {
  const cwd = mkdtempSync(join(tmpdir(), "rollcall-contract-"));
  const outsideTurns: AgentEvent[] = [];
  let session: Opened;
  beforeAll(async () => {
    session = await open({ cwd, onEvent: (event) => void outsideTurns.push(event) });
  });
  afterAll(async () => {
    await session.close();
    rmSync(cwd, { recursive: true });
  });

  it("says that a rate limit is worth a retry", async () => {
    const failure = await failureOf(session.prompt("busy").result);
    expect(JSON.parse(JSON.stringify(failure))).toMatchObject({
      code: "agent-error",
      retryable: true,
      reason: "rate-limit",
      retryAfterMs: 7000,
    });
  });

  it("joins its events into messages, and leaves out text that came before the prompt", async () => {
    const events: AgentEvent[] = [];
    const turn = session.prompt("messages");
    await readInto(events, turn);
    expect(events.map(({ type }) => type)).toEqual(["text", "text", "tool", "text"]);
    expect(await turn.result).toMatchObject({ text: "Let me look.\n\nDone.", finalText: "Done." });
    expect(outsideTurns.map(textOf).join("")).toBe("Banner");
    expect(() => turn[Symbol.asyncIterator]()).toThrow("iterated once");
  });

  it("keeps text that trails the response, and gives later text to the session", async () => {
    expect((await session.prompt("trail").result).text).toBe("Hello");
    await expect.poll(() => outsideTurns.map(textOf), { timeout: 30_000 }).toContain("Much later");
  });

  it("completes when a stream made from it is cancelled", async () => {
    const turn = session.prompt("flood");
    await (ReadableStream as unknown as { from(turn: Turn): ReadableStream }).from(turn).cancel();
    expect((await turn.result).text).toHaveLength(5000);
  });

  it("completes when its loop is left", async () => {
    const turn = session.prompt("flood");
    for await (const _ of turn) break;
    expect((await turn.result).text).toHaveLength(5000);
  });

  it("lets a reader leave while it waits for an event, and can then be cancelled", async () => {
    const turn = session.prompt("wait");
    const events = turn[Symbol.asyncIterator]();
    await Promise.all([events.next(), events.next()]);
    const pending = events.next();
    await events.return?.();
    expect((await pending).done).toBe(true);
    turn.cancel();
    expect(await turn.result).toMatchObject({ outcome: "cancelled", text: "OneTwo" });
  });

  it("gives an async onEvent one event at a time, all before the result", async () => {
    const seen: string[] = [];
    async function onEvent(event: AgentEvent) {
      seen.push(`<${textOf(event)}`);
      await sleep(1);
      seen.push(">");
    }
    await session.prompt("count", { onEvent }).result;
    expect(seen.join("")).toBe(numbers.map((text) => `<${text}>`).join(""));
  });

  it.for([
    [
      "throws",
      (): never => {
        throw new Error("My bug");
      },
    ],
    ["rejects", () => Promise.reject(new Error("My bug"))],
  ] as const)("fails when onEvent %s, and its loop still gets every event", async ([, onEvent]) => {
    const events: AgentEvent[] = [];
    const error = await failureOf(readInto(events, session.prompt("wait", { onEvent })));
    expect(error).toBeInstanceOf(TurnError);
    expect(error).toMatchObject({ code: "handler-failed", message: "My bug", partial: { text: "OneTwo" } });
    expect(events.map(textOf)).toEqual(["One", "Two"]);
  });

  it("ends at a cancel, however slow onEvent is", async () => {
    const cancellation = new AbortController();
    const seen: string[] = [];
    const onEvent = (event: AgentEvent) => {
      seen.push(textOf(event));
      setImmediate(() => cancellation.abort());
      return new Promise(() => {});
    };
    const { outcome } = await session.prompt("wait", { onEvent, signal: cancellation.signal }).result;
    expect({ outcome, seen }).toEqual({ outcome: "cancelled", seen: ["One", "Two"] });
  });

  it("waits behind another turn, and is cancelled there at once", async () => {
    const [first, second, third] = [
      session.prompt("wait"),
      session.prompt("count"),
      session.prompt("messages"),
    ];
    second.cancel();
    expect(await second.result).toMatchObject({ outcome: "cancelled", text: "" });
    first.cancel();
    expect((await third.result).finalText).toBe("Done.");
  });

  it("fails in its loop and its result with one error, which has what was said", async () => {
    const turn = session.prompt("fail");
    const error = await failureOf(readInto([], turn));
    const partial = { outcome: "unknown", text: "Half", toolCalls: [{ status: "failed" }] };
    expect(error).toMatchObject({ name: "TurnError", code: "agent-error", partial });
    expect(await failureOf(turn.result)).toBe(error);
  });

  it("injects a steering message that the agent takes, and queues one that it does not", async () => {
    const turn = session.prompt("wait");
    await turn[Symbol.asyncIterator]().next();
    expect(await turn.steer?.("taken")).toBe("injected");
    expect(await turn.steer?.("count")).toBe("queued");
    turn.cancel();
    await session.prompt("messages").result;
    expect(JSON.stringify(scripted.received("session/prompt").slice(-3))).toMatch(
      /"wait".*"count".*"messages"/,
    );
  });

  it("may be silent for a slash command, and for no other prompt", async () => {
    expect((await session.prompt("/unlisted").result).outcome).toBe("completed");
    expect((await session.prompt("/tmp is full").result).outcome).toBe("empty");
    expect(await failureOf(session.prompt("").result)).toMatchObject({ code: "invalid-option" });
  });
});
