import type { PermissionReading, PermissionWire, ToolCall, ToolCallWire } from "@rollcall/acp-client";
import { numberAt, textAt } from "../../wire/fields.js";

export function readOpencodeCall(_call: ToolCall, { rawOutput }: ToolCallWire): Partial<ToolCall> {
  return { exitCode: numberAt(rawOutput, "metadata", "exit") };
}

/**
 * Before a tool leaves the workspace it asks for the folder, with no kind. That is judged as the command,
 * or else as a read: for an edit, a second request follows.
 */
export function readOpencodePermission({ call }: PermissionWire): PermissionReading | undefined {
  if (call.kind !== "other") return undefined;
  const command = textAt(call.input, "command");
  if (command === call.title) return { call: { ...call, kind: "execute", command } };
  const path = textAt(call.input, "filepath");
  if (path === undefined || textAt(call.input, "parentDir") !== call.title) return undefined;
  return { call: { ...call, kind: "read", paths: [path] } };
}
