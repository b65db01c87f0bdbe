import type { PermissionReading, PermissionWire, ToolCall, ToolCallWire } from "@rollcall/acp-client";
import { listAt, numberAt, textAt } from "@rollcall/helpers";
import { questionFromPermission } from "../../questions/from-permission.js";

// An import would load all that `util` leaves for later, at every start.
const { isDeepStrictEqual } = process.getBuiltinModule("node:util");

/** A call's content holds previews alone. What the tool gave back is in `rawOutput`. */
export function readToolCall(_: ToolCall, { rawOutput }: ToolCallWire): Partial<ToolCall> {
  const texts = listAt(rawOutput, "content").flatMap((block) => textAt(block, "text") ?? []);
  const output = texts.join("\n") || textAt(rawOutput, "error");
  const exitCode = numberAt(rawOutput, "details", "execution", "exitCode");
  return { ...(output !== undefined && { output }), ...(exitCode !== undefined && { exitCode }) };
}

export function readPermission(request: PermissionWire): PermissionReading | undefined {
  const { call, options, openCalls } = request;
  // Counting the options would miss a question with one choice.
  if (options.some(({ id }) => id.startsWith("questionnaire:"))) {
    return questionFromPermission(request, call.title);
  }
  // The request has an id of its own, so its call is the one with the same tool and input.
  const streamed = openCalls.find(
    ({ name, input }) => name === call.name && input !== undefined && isDeepStrictEqual(input, call.input),
  );
  return streamed && { call: { ...streamed, paths: [...new Set([...streamed.paths, ...call.paths])] } };
}
