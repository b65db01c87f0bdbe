import { appendFileSync, readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { runInNewContext } from "node:vm";
import { transformSync } from "esbuild";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import type { ConversationEvent } from "../src/index.js";
import { emptyView, reduceView } from "../src/view.js";
import { collect, firstEvent, header, lines, rig, turnRecords } from "./rig.js";

const fixture = (name: string) => readFileSync(new URL(`fixtures/${name}`, import.meta.url), "utf8");
const tool = (status: string) => ({
  update: { sessionUpdate: "tool_call_update", toolCallId: "t", title: "Step", status },
});
const usage = {
  update: { sessionUpdate: "usage_update", used: 5, size: 9, cost: { amount: 0.5, currency: "USD" } },
};
const edit = { permission: { toolCallId: "e", title: "Edit", kind: "edit" } };

describe("the event stream", () => {
  it("gives every reader the same events, wherever and whenever it joins", async () => {
    const steps = [
      { think: "Hm" },
      tool("in_progress"),
      { say: "One " },
      { sleep: 70 },
      edit,
      tool("completed"),
      { say: "two" },
      usage,
    ];
    const { open, newRuntime, runtime } = rig({ prompt: steps });
    const conversation = await open("s", { onPermission: () => "deny" });
    const fromStart = collect(conversation.events());
    const turns = ["A", "B", "C", "D"].map((text) => conversation.prompt(text));
    turns[2]?.cancel();
    const joiners: Promise<ConversationEvent[]>[] = [];
    for await (const { seq } of newRuntime().events("s", { until: "idle" })) {
      // Each joins while the conversation goes on, with the events up to there as its history.
      const history = collect(runtime.events("s", { until: "now" }));
      const rest = collect(conversation.events({ after: seq }));
      joiners.push(
        Promise.all([history, rest]).then(([before, after]) => [...before.slice(0, seq), ...after]),
      );
    }
    await conversation.close();

    const all = await fromStart;
    expect(all.map(({ seq }) => seq)).toEqual(all.map((_, index) => index + 1));
    expect(joiners.length).toBeGreaterThan(30);
    for (const events of await Promise.all(joiners)) expect(events).toEqual(all);
    const ids = await Promise.all(turns.map((turn) => turn.stored()));
    const ofFirst = all.filter(({ turnId }) => turnId === ids[0]).map(({ type }) => type);
    expect(ofFirst.join(" ")).toMatch(
      /^turn-queued turn-started thought .*request answer permission .*usage .*turn-ended/,
    );
    expect(reduceView(emptyView, all)).toMatchObject({
      state: "idle",
      usage: { cost: { amount: 0.5 } },
      turns: [
        { id: ids[2], prompt: "C", outcome: "cancelled", entries: [] },
        ...["A", "B", "D"].map((prompt) => ({ prompt, outcome: "completed", denied: [{ id: "e" }] })),
      ],
    });
  });

  it("shows a message and a call while they are still going, and tells running from interrupted", async () => {
    const { open, runtime, writeLog, log } = rig({
      prompt: [tool("in_progress"), { say: "So far" }, { waitFor: "session/cancel" }],
    });
    const conversation = await open();
    expect(runtime.get("s")).toBe(conversation);
    expect(await runtime.list()).toMatchObject([{ name: "s", state: "idle", turnCount: 0 }]);
    conversation.prompt("Go");
    await firstEvent(conversation.events(), "text");
    const entries = [{ call: { status: "in_progress" } }, { text: "So far" }];
    expect((await runtime.read("s")).turns).toMatchObject([
      { outcome: "unfinished", state: "running", entries },
    ]);
    expect(await runtime.status("s")).toMatchObject({
      state: "running",
      pid: process.pid,
      turn: { outcome: "running" },
    });

    writeLog(log(), "died");
    expect((await runtime.read("died")).turns).toMatchObject([
      { outcome: "unfinished", state: "interrupted", entries },
    ]);
    expect(await runtime.status("died")).toMatchObject({
      state: "stopped",
      turn: { outcome: "interrupted" },
    });
    await expect(runtime.turn("died").result).rejects.toMatchObject({
      code: "turn-interrupted",
      partial: { text: "So far" },
    });
    await conversation.close();
    expect(runtime.get("s")).toBeUndefined();
  });

  it("lets a reader stall or leave without holding the agent, and gives a turn's result from the log", async () => {
    const { open, runtime } = rig({
      prompt: [{ flood: 5000, text: "x" }, tool("completed"), edit, { say: "Done" }],
    });
    const conversation = await open();
    const stalled = conversation.events()[Symbol.asyncIterator]();
    const leaving = conversation.events({ after: 1e6 })[Symbol.asyncIterator]();
    const waiting = leaving.next();
    const turn = conversation.prompt("Go");
    await stalled.next();
    const result = await turn.result;
    await leaving.return?.();
    expect(await waiting).toMatchObject({ done: true });
    expect(await runtime.turn("s").result).toEqual({
      ...result,
      engine: "scripted",
      durationMs: expect.any(Number),
    });
    await conversation.close();
    expect((await collect({ [Symbol.asyncIterator]: () => stalled })).at(-2)).toMatchObject({
      type: "turn-ended",
    });
  });

  it("goes on past a torn line that the next writer cuts off", async () => {
    const { open, runtime, writeLog, pathOf } = rig();
    writeLog(lines(header, ...turnRecords("One", "Answer")));
    appendFileSync(pathOf("s"), '{"type":"text","te');
    const ended = firstEvent(runtime.events("s", { after: 3 }), "turn-ended");
    await sleep(0);
    await (await open()).prompt("Two").result;
    expect(await ended).toMatchObject({ outcome: "completed" });
  });
});

describe("the reducer", () => {
  const [top = "", ...records] = (fixture("format-1.jsonl") + fixture("live-records.jsonl"))
    .trimEnd()
    .split("\n");

  it("gives a reader who joins at any seq the view of one who saw it all", async () => {
    const { runtime, writeLog } = rig();
    const anyLog = fc.array(fc.constantFrom(...records), { minLength: 1, maxLength: 60, size: "max" });
    const property = fc.asyncProperty(anyLog, fc.nat(), fc.nat(3), async (body, point, overlap) => {
      writeLog([top, ...body].join("\n"));
      const eventsAfter = (after: number) => collect(runtime.events("s", { after, until: "now" }));
      const all = await eventsAfter(0);
      const seq = point % (all.length + 1);
      // A page gets the view so far as JSON, and may be sent some events twice.
      const sent = JSON.stringify(reduceView(emptyView, all.slice(0, seq)));
      const start = JSON.parse(sent);
      const joined = (await eventsAfter(Math.max(0, seq - overlap))).reduce(reduceView, start);
      expect(joined).toEqual(reduceView(emptyView, all));
      expect(JSON.stringify(start)).toBe(sent);
    });
    await fc.assert(property, { seed: 4, numRuns: 300 });
  });

  it("runs where there is no Node, and folds a log of the first format and what was added to it", async () => {
    const { runtime, writeLog } = rig();
    writeLog([top, ...records].join("\n"));
    const built = readFileSync(new URL("../dist/view.js", import.meta.url), "utf8");
    expect(built).not.toMatch(/^import /m);
    const { code } = transformSync(built, { format: "iife", globalName: "view" });
    const events = await collect(runtime.events("s", { until: "now" }));
    const view = JSON.parse(
      runInNewContext(`${code}; JSON.stringify(view.reduceView(view.emptyView, events))`, { events }),
    );
    expect(view).toMatchObject({
      state: "running",
      queue: [{ id: "t25", text: "Later" }],
      pending: [],
      turns: [
        { id: "t3", outcome: "completed" },
        { outcome: "failed" },
        { id: "t20", outcome: "interrupted" },
        {
          entries: [{ text: "I will tidy." }, { level: "steer" }],
          denied: [{ title: "rm" }],
          subagents: [{ text: "Found it" }],
        },
      ],
    });
  });
});
