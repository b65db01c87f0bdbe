import type { TurnResult } from "@rollcall/acp-client";
import { isNestedTooDeeply, MAX_DEPTH, messageOf } from "@rollcall/helpers";
import type { Validation, Validator } from "./schema.js";

/** What is added to a prompt. Engines with a route of their own get it too, since a model server may ignore that. */
export function describeOutput({ jsonSchema }: Validator<unknown>): string {
  const request = "When you are done, make your final message one JSON value and nothing else.";
  return jsonSchema ? `${request} It must fit this JSON Schema:\n${JSON.stringify(jsonSchema)}` : request;
}

/** Takes what came by the engine's own route if it fits, or else the final message. */
export async function readOutput<Value>(
  { output, finalText }: Pick<TurnResult, "output" | "finalText">,
  validator: Validator<Value>,
): Promise<Validation<Value>> {
  const native = output === undefined ? undefined : await validator.validate(output);
  if (native && "value" in native) return native;
  const found = findJson(finalText);
  return "value" in found ? validator.validate(found.value) : (native ?? found);
}

/** The JSON is the whole message, or the whole of its only code fence. */
export function findJson(message: string): Validation<unknown> {
  const text = message.trim();
  if (text === "") return { problem: "there was no final message" };
  const bare = parse(text);
  if ("value" in bare) return bare;
  // A line of JSON never starts with a backtick, so every such line opens or closes a fence.
  const parts = text.split(/^[ \t]*(?:`{3,}|~{3,})[\w \t-]*\r?$/m);
  if (parts.length > 3) return { problem: "the final message has more than one code fence" };
  const onOneLine = /^```(?:json)?(.*)```$/is.exec(text)?.[1];
  const fenced = parts.length === 3 ? parts[1] : onOneLine;
  return fenced === undefined ? bare : parse(fenced);
}

function parse(text: string): Validation<unknown> {
  if (isNestedTooDeeply(text)) return { problem: `the final message is nested more than ${MAX_DEPTH} deep` };
  try {
    return { value: JSON.parse(text) };
  } catch (error) {
    return { problem: `the final message is not JSON (${messageOf(error)})` };
  }
}
