import type { Step } from "@rollcall/acp-testkit";
import { describe, expect, it } from "vitest";
import type { AgentEvent } from "../src/index.js";
import { failureOf, open, start, textIn } from "./support/rig.js";

const v2 = { protocolVersion: 2 } as const;
const send = (update: object): Step => ({
  frame: { jsonrpc: "2.0", method: "session/update", params: { sessionId: "{{sessionId}}", update } },
});
const running = send({ sessionUpdate: "state_update", state: "running" });
const idle = (stopReason?: string) => send({ sessionUpdate: "state_update", state: "idle", stopReason });
const say = (text: string) =>
  send({ sessionUpdate: "agent_message_chunk", messageId: text, content: { type: "text", text } });
const echo = send({ sessionUpdate: "user_message", messageId: "ours", content: [] });
const respond = (answer: object): Step => ({ frame: { jsonrpc: "2.0", id: "{{id}}", ...answer } });
const inserted = respond({ result: { messageId: "ours" } });
const ourTurn = [running, say("Ours"), idle("end_turn")];

/** Frames that are written together are all read before any promise settles, so each order is tried both ways. */
describe.for(["in one read", "in several reads"])("over v2, %s,", (reads) => {
  async function resultOf(frames: Step[]) {
    const steps =
      reads === "in one read" ? [{ together: frames }] : frames.flatMap((step) => [step, { sleep: 10 }]);
    const { session } = await open({ ...v2, prompt: [...steps, { hang: true }] }, {}, v2);
    return session.prompt("Go").result;
  }

  it.for([
    ["a repeated idle before the response", [idle("end_turn"), inserted, ...ourTurn]],
    ["a repeated idle after the response", [inserted, idle("end_turn"), ...ourTurn]],
    ["the agent's own work", [running, say("Its own"), idle("end_turn"), inserted, ...ourTurn]],
    ["a response that follows the turn", [echo, ...ourTurn, inserted]],
    ["an idle with no stop reason", [inserted, running, say("Ours"), idle()]],
  ] as const)("a turn is completed with its own answer, despite %s", async ([, frames]) => {
    expect(await resultOf([...frames])).toMatchObject({ outcome: "completed", text: "Ours" });
  });

  it.for([
    [
      "an error response after an idle",
      [running, idle("end_turn"), respond({ error: { code: 1, message: "No" } })],
    ],
    ["the stop reason `error` alone", [inserted, running, say("Half"), idle("error")]],
  ] as const)("%s is a failure", async ([, frames]) => {
    expect((await failureOf(resultOf([...frames]))).code).toBe("agent-error");
  });
});

it("takes what follows replay_complete as live", async () => {
  const steps = [say("Old"), send({ sessionUpdate: "replay_complete" }), say("New")];
  const { agent } = await start({ ...v2, on: { "session/resume": [...steps, { result: {} }] } }, v2);
  const events: AgentEvent[] = [];
  await agent.loadSession("s", { onEvent: (event) => void events.push(event) });
  expect([true, undefined].map((mark) => textIn(events.filter(({ replay }) => replay === mark)))).toEqual([
    "Old",
    "New",
  ]);
});

it("refuses a stdio MCP server that a v2 agent does not advertise", async () => {
  const result = { ...v2, info: { name: "a", version: "1" }, capabilities: { session: {} } };
  const { agent } = await start({ ...v2, on: { initialize: [{ result }] } }, v2);
  const opening = agent.newSession({ mcpServers: [{ name: "notes", command: "notes" }] });
  expect(await failureOf(opening)).toMatchObject({
    code: "unsupported",
    message: expect.stringContaining("stdio"),
  });
});
