import type { Step } from "@rollcall/acp-testkit";

type Fields = Record<string, unknown>;

export function toolCall(toolCallId: string, fields: Fields): Step {
  return { update: { sessionUpdate: "tool_call", toolCallId, ...fields } };
}

export function toolUpdate(toolCallId: string, fields: Fields): Step {
  return { update: { sessionUpdate: "tool_call_update", toolCallId, ...fields } };
}

export function output(text: string): Fields {
  return { content: [{ type: "content", content: { type: "text", text } }] };
}

export function command(line: string): Fields {
  return { toolCallId: "run", title: "Shell", kind: "execute", rawInput: { command: line } };
}

/** An edit of a file in the workspace. */
export function edit(name: string, oldText: string | null, newText: string): Fields {
  const path = `{{session.cwd}}/${name}`;
  const content = [{ type: "diff", path, oldText, newText }];
  return { toolCallId: "edit", title: "Edit", kind: "edit", locations: [{ path }], content };
}

/** Options with these kinds, whose ids are `id-0`, `id-1` and so on. */
export function options(...kinds: string[]): Fields[] {
  return kinds.map((kind, index) => ({ optionId: `id-${index}`, name: `Choice ${index}`, kind }));
}

/** A request to one of the client's bridges. */
export function bridge(request: string, params: Fields, as = "answer"): Step {
  return { request, params: { sessionId: "{{sessionId}}", ...params }, as };
}

/** A message chunk as it goes over the wire, for the steps that write bytes. */
export function chunkLine(text: string): string {
  const update = { sessionUpdate: "agent_message_chunk", content: { type: "text", text } };
  return JSON.stringify({
    jsonrpc: "2.0",
    method: "session/update",
    params: { sessionId: "session-1", update },
  });
}

export function endTurn(stopReason: string): Step {
  return { result: { stopReason } };
}
