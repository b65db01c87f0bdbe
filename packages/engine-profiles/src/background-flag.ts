import type { ToolCall } from "@rollcall/acp-client";
import { valueAt } from "@rollcall/helpers";

/** Recognises a command that the model put in the background with this flag of the tool's input. */
export function backgroundFlag(name: string): (call: ToolCall) => boolean {
  return ({ kind, input }) => kind === "execute" && valueAt(input, name) === true;
}
