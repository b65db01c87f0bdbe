import type { Step } from "@rollcall/acp-testkit";

type Fields = Record<string, unknown>;

export const end = (stopReason = "end_turn", more: Fields = {}): Step => ({
  result: { stopReason, ...more },
});

export const update = (sessionUpdate: string, fields: Fields = {}): Step => ({
  update: { sessionUpdate, ...fields },
});

export const tool = (fields: Fields = {}): Step =>
  update("tool_call", { toolCallId: "t", title: "Tool", ...fields });

export const toolUpdate = (fields: Fields): Step =>
  update("tool_call_update", { toolCallId: "t", ...fields });

export const textContent = (text: string) => [{ type: "content", content: { type: "text", text } }];

export const chunk = (text: string, fields: Fields = {}): Step =>
  update("agent_message_chunk", { content: { type: "text", text }, ...fields });

/** A request in the running session. */
export const ask = (request: string, params: Fields, as?: string): Step => ({
  request,
  params: { sessionId: "{{sessionId}}", ...params },
  as,
});

export const option = (kind: string, optionId = kind) => ({ optionId, name: optionId, kind });
