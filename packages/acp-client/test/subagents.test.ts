import type { Step } from "@rollcall/acp-testkit";
import { expect, it } from "vitest";
import { eventsOf, start } from "./support/rig.js";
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
