import type { ToolCall, ToolCallWire, VendorContext } from "@rollcall/acp-client";
import { textAt } from "@rollcall/helpers";

/** A command's content is a report for the model, with the output somewhere inside. */
export function readQwenCall(call: ToolCall, { meta, rawOutput }: ToolCallWire): Partial<ToolCall> {
  const output = call.kind === "execute" ? textAt(rawOutput, "output") : undefined;
  return { name: textAt(meta, "toolName"), output };
}

export function reportQwenMode(params: unknown, context: VendorContext): void {
  const mode = textAt(params, "currentModeId");
  if (mode !== undefined) context.reportMode(mode);
}

export function findFailedQwenServers({ stderr }: { stderr: string }): string[] {
  const lines = stderr.matchAll(/MCP server\(s\) failed to start: (.*?)\. Continuing/g);
  return [...lines].flatMap(([, names = ""]) => names.split(", "));
}
