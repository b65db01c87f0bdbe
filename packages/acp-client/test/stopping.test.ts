import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, it } from "vitest";
import type { Dialect, PermissionHandler } from "../src/index.js";
import { failureOf, open, patiently, play } from "./support/rig.js";
import { tool } from "./support/steps.js";

const permission = { permission: { toolCallId: "t", title: "Run", kind: "execute" } };

describe.for([1, 2] as const)("a cancel over v%i", (protocolVersion) => {
  it("ends the turn and its open calls, and the next turn works", async () => {
    const prompt = [[tool(), { sleep: 60_000 }], [{ say: "Next" }]];
    const { session } = await open({ protocolVersion, prompt }, {}, { protocolVersion });
    const stop = new AbortController();
    const turn = session.prompt("Go", {
      signal: stop.signal,
      onEvent: ({ type }) => type === "tool" && stop.abort(),
    });
    const next = session.prompt("Again");
    expect(await turn.result).toMatchObject({ outcome: "cancelled", toolCalls: [{ status: "cancelled" }] });
    expect((await next.result).text).toBe("Next");
  });

  it("withdraws an open permission request, and discards its late answer", async () => {
    const signals: AbortSignal[] = [];
    const onPermission: PermissionHandler = (_, { signal }) => {
      signals.push(signal);
      turn.cancel();
      return sleep(10, "allow" as const);
    };
    const script = { protocolVersion, prompt: [permission, permission], ignore: ["cancel"] } as const;
    const { session, answers } = await open(
      script,
      { onPermission },
      { protocolVersion, timeouts: { cancelMs: 0 } },
    );
    const turn = session.prompt("Go");
    expect((await turn.result).outcome).toBe("cancelled");
    expect(answers().map(({ result }) => result)).toEqual(
      Array(2).fill({ outcome: { outcome: "cancelled" } }),
    );
    expect(signals.map(({ aborted }) => aborted)).toEqual([true]);
  });
});

describe("a cancel", () => {
  it("that comes back as an error is a cancel, and the agent lives", async () => {
    const cancelled = [
      { say: "a" },
      { waitFor: "session/cancel" },
      { error: { code: -32800, message: "Cancelled" } },
    ];
    const { session } = await open({ prompt: [cancelled, [{ say: "Next" }]] });
    const turn = session.prompt("Go", { onEvent: () => turn.cancel() });
    expect((await turn.result).outcome).toBe("cancelled");
    expect((await session.prompt("Again").result).text).toBe("Next");
  });

  it("that is ignored ends the agent", async () => {
    const prompt = [{ repeat: "forever", steps: [{ say: "a" }, { sleep: 5 }] }] as const;
    const { agent, session, scripted } = await open(
      { prompt, ignore: ["cancel", "term"] },
      {},
      { timeouts: { cancelMs: 100 } },
    );
    const turn = session.prompt("Go", { onEvent: () => turn.cancel() });
    expect((await turn.result).outcome).toBe("cancelled");
    expect((await agent.closed).message).toContain("ignored a cancel");
    await expect.poll(() => scripted.running(), patiently).toEqual([]);
  });

  it("of a turn that is still queued sends nothing", async () => {
    const { session, sent } = await open();
    const [first, second] = [session.prompt("One"), session.prompt("Two", { signal: AbortSignal.abort() })];
    expect([(await second.result).outcome, (await first.result).outcome]).toEqual(["cancelled", "completed"]);
    expect([sent("session/prompt").length, sent("session/cancel").length]).toEqual([1, 0]);
  });
});

describe("timeouts", () => {
  it("name what a silent agent was doing, and cancel first", async () => {
    const prompt = [tool({ title: "Build" }), { sleep: 60_000 }];
    const { session, sent } = await open({ prompt }, {}, { timeouts: { idleMs: 1000 } });
    expect(await failureOf(session.prompt("Go").result)).toMatchObject({
      code: "timeout",
      message: expect.stringMatching(/last frame: tool_call.*Build/),
    });
    expect(sent("session/cancel")).toHaveLength(1);
  });

  it("count neither streaming nor a person's thinking", async () => {
    const prompt = [{ repeat: 25, steps: [{ say: "a" }, { sleep: 100 }] }, permission, { say: "{{answer}}" }];
    const onPermission = () => sleep(2500, "allow" as const);
    const { result } = await play({ prompt }, { onPermission }, { timeouts: { idleMs: 2000 } });
    expect(result).toMatchObject({ outcome: "completed", finalText: "allow" });
  });

  it("can limit the whole turn", async () => {
    const prompt = [{ repeat: "forever", steps: [{ say: "a" }, { sleep: 5 }] }] as const;
    const { session } = await open({ prompt }, {}, { timeouts: { turnMs: 200 } });
    expect((await failureOf(session.prompt("Go").result)).message).toContain("did not finish its turn");
  });

  it("give way to a dialect's own signal that the turn is over", async () => {
    const dialect: Dialect = { notifications: { _done: (_, context) => context.endTurn("end_turn") } };
    const prompt = [{ say: "All of it" }, { notify: "_done", params: {} }, { hang: true }] as const;
    expect((await play({ prompt }, {}, { dialect })).result).toMatchObject({
      outcome: "completed",
      text: "All of it",
    });
  });
});
