import type { ChatMessage } from "@copilotkit/aimock";

export interface Position {
  marker: string;
  step: number;
  toolResults: string[];
}

const markers = /rollcall-turn-[0-9a-f]{8}/g;

/**
 * Reads the turn from the newest marker in a conversation, and the step from the tool calls made since.
 * No state is kept, so a retry or a side request uses up nothing.
 */
export function findPosition(messages: readonly ChatMessage[]): Position | undefined {
  let position: Position | undefined;
  for (const message of messages) {
    const marker = message.role === "user" ? textOf(message).match(markers)?.at(-1) : undefined;
    if (marker && marker !== position?.marker) position = { marker, step: 0, toolResults: [] };
    if (!position) continue;
    position.step += message.tool_calls?.length ?? 0;
    // A result ahead of the turn's first call is left over from a cancelled turn.
    if (message.role === "tool" && position.step > 0) position.toolResults.push(textOf(message));
  }
  return position;
}

function textOf({ content }: ChatMessage): string {
  return Array.isArray(content) ? content.map((part) => part.text ?? "").join("\n") : (content ?? "");
}
