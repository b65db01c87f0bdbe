import type {
  FileDiff,
  PermissionReading,
  PermissionWire,
  ToolCall,
  ToolCallWire,
} from "@rollcall/acp-client";
import { listAt, numberAt, textAt, valueAt, withoutUndefined } from "@rollcall/helpers";
import { questionFromPermission } from "../../questions/from-permission.js";

// An import would load all that `util` leaves for later, at every start.
const { isDeepStrictEqual } = process.getBuiltinModule("node:util");

/** It guesses a kind from the words in a tool's name. */
const kinds = new Map([
  ["todowrite", "think"],
  ["tool_search", "think"],
  ["website_deploy", "other"],
  ["space_delete", "other"],
  ["space_move", "other"],
  ["space_rename", "other"],
]);

/** A call's content holds previews alone. What the tool gave back is in `rawOutput`. */
export function readToolCall(call: ToolCall, { rawOutput }: ToolCallWire): Partial<ToolCall> {
  const texts = listAt(rawOutput, "content").flatMap((block) => textAt(block, "text") ?? []);
  const output = texts.join("\n") || textAt(rawOutput, "error") || "";
  const details = valueAt(rawOutput, "details");
  const kind = kinds.get(call.name ?? "");
  if (kind) return { output, kind };
  if (call.name === "read" && call.status === "completed") return { output: output.replace(/^ *\d+→/gm, "") };
  if (call.name === "write" || call.name === "edit") return { output, diffs: diffsOf(call, details) };
  const exitCode = numberAt(details, "execution", "exitCode");
  return { output: exitCode ? output.replace(/\n*Command exited with code \d+$/, "\n") : output, exitCode };
}

/** A write comes with no diff, and the texts of an edit's diff have line numbers in them. */
function diffsOf({ name, input, paths: [path] }: ToolCall, details: unknown): FileDiff[] {
  const newText = textAt(input, name === "write" ? "content" : "new_string");
  if (path === undefined || newText === undefined) return [];
  const patch = textAt(details, "patch");
  return [withoutUndefined({ path, oldText: textAt(input, "old_string"), newText, patch })];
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
