import type { Step } from "@rollcall/acp-testkit";
import { describe, expect, it } from "vitest";
import type { PermissionHandler } from "../src/index.js";
import { eventsOf, open, patiently, play, start } from "./support/rig.js";
import { option, tool, toolUpdate, update } from "./support/steps.js";

const inChild = (fields: object): Step => ({
  notify: "session/update",
  params: { sessionId: "child", update: fields },
});

it("puts a subagent's request to its parent's policy, and keeps its work apart from the parent's", async () => {
  const toolCall = { toolCallId: "t", title: "Run", kind: "execute", rawInput: { command: "ls" } };
  const options = [option("allow_once"), option("reject_once")];
  const { agent } = await start({
    prompt: [
      tool({ rawInput: { description: "Look around", prompt: "List the files" } }),
      update("subagent_update", { sessionId: "child", state: { state: "running" } }),
      inChild({ sessionUpdate: "tool_call", ...toolCall }),
      { request: "session/request_permission", params: { sessionId: "child", toolCall, options } },
      inChild({ sessionUpdate: "tool_call_update", toolCallId: "t", status: "completed" }),
      inChild({ sessionUpdate: "agent_message_chunk", content: { type: "text", text: "KID" } }),
      toolUpdate({ status: "completed" }),
      { say: "{{answer.result.outcome.optionId}}" },
    ],
  });
  await agent.newSession({ approve: "none" });
  const turn = (await agent.newSession({ approve: "all" })).prompt("Go");
  const events = await eventsOf(turn);
  const subagent = { id: "child", title: "Look around", parentCallId: "t" };

  expect(events.filter(({ type }) => type === "subagent")).toMatchObject([
    { subagent, state: "running" },
    { subagent, text: "KID" },
  ]);
  expect(await turn.result).toMatchObject({
    text: "allow_once",
    toolCalls: [
      { id: "t", title: "Tool", status: "completed" },
      { id: "child/t", command: "ls", status: "completed", subagent },
    ],
  });
});

it("warns of each subagent that is still at work when the turn ends", async () => {
  const report = (title: string, state: string) =>
    update("subagent_update", { sessionId: title, title, state: { state } });
  const { events } = await play({
    prompt: [
      ...["Finished", "Busy", "Asking"].map((title) => report(title, "running")),
      report("Finished", "idle"),
      report("Asking", "requires_action"),
      { say: "Done" },
    ],
  });
  expect(events.flatMap((event) => (event.type === "notice" ? event.text : []))).toEqual([
    expect.stringMatching(/^A subagent may still be running .*: Busy$/),
    expect.stringMatching(/^A subagent may still be running .*: Asking$/),
  ]);
});

describe("a request that is open when its turn ends", () => {
  const ask: Step = { permission: { toolCallId: "e", title: "Edit", kind: "edit" }, wait: false };
  const announced = update("subagent_update", { sessionId: "child", state: { state: "running" } });
  const unmarked = tool({ title: "spawnAgent", kind: "other", status: "completed" });
  const failure: Step = { error: { code: -32603, message: "No such model" } };

  /** The first turn ends once the handler has been asked. The second runs until it is cancelled. */
  async function leaveOpen(before: Step[], after: Step[] = []) {
    const asked: { signal: AbortSignal; allow(): void }[] = [];
    const onPermission: PermissionHandler = (_, { signal }) =>
      new Promise((resolve) => asked.push({ signal, allow: () => resolve("allow") }));
    const first = [...before, ask, { waitFor: "session/set_config_option" }, { say: "Done" }, ...after];
    const second = [{ say: "Working" }, { waitFor: "session/cancel" }];
    const script = {
      modes: ["one", "two"],
      prompt: [{ if: "text", equals: "Go", steps: first, else: second }],
    };
    const { session, answers } = await open(script, { onPermission });
    const ended = session.prompt("Go").result.catch(() => {});
    await expect.poll(() => asked.length, patiently).toBe(1);
    await session.setMode("two");
    await ended;
    const expectOutcome = (outcome: string) =>
      expect.poll(answers, patiently).toMatchObject([{ result: { outcome: { outcome } } }]);
    return { session, request: asked[0], expectOutcome };
  }

  it.for([
    ["announced", announced],
    ["started by a call and never marked", unmarked],
  ] as const)("gets its answer, after a subagent was %s", async ([, subagent]) => {
    const { request, expectOutcome } = await leaveOpen([subagent]);
    expect(request?.signal.aborted).toBe(false);
    request?.allow();
    await expectOutcome("selected");
  });

  it.for([
    ["no subagent was started", [], []],
    ["the turn failed", [announced], [failure]],
  ] as [string, Step[], Step[]][])("is withdrawn if %s", async ([, before, after]) => {
    const { request, expectOutcome } = await leaveOpen(before, after);
    expect(request?.signal.aborted).toBe(true);
    await expectOutcome("cancelled");
  });

  it("is withdrawn when a later turn is cancelled, but not one that was only queued", async () => {
    const { session, request, expectOutcome } = await leaveOpen([announced]);
    const running = session.prompt("Again");
    await running[Symbol.asyncIterator]().next();
    session.prompt("Queued").cancel();
    expect(request?.signal.aborted).toBe(false);
    running.cancel();
    expect(request?.signal.aborted).toBe(true);
    await expectOutcome("cancelled");
  });

  it("is withdrawn when the session is closed", async () => {
    const { session, request, expectOutcome } = await leaveOpen([announced]);
    await session.close();
    expect(request?.signal.aborted).toBe(true);
    await expectOutcome("cancelled");
  });
});
