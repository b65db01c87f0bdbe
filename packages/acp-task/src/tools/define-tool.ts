import type { JsonSchema, Schema } from "../types.js";

export interface Tool<Input = unknown> {
  /** Tells the model when to call it. */
  description: string;
  /** The schema of an object. Leave it out for a tool that takes nothing. */
  input?: Schema<Input>;
  /** What the model is shown, for an `input` whose library does not write JSON Schema by itself. */
  jsonSchema?: JsonSchema;
  /** The schema of the object that `run` gives, which then also goes as structured content. */
  output?: JsonSchema;
  /** Text goes to the model as it is, and any other value as JSON. If it throws, the model gets the message. */
  run(input: Input, context: { signal: AbortSignal }): unknown;
}

/** By the name that the model sees. */
export type Tools = Readonly<Record<string, Tool>>;

/** Gives `run` the type of its `input`. */
export function defineTool<Input = unknown>(tool: Tool<Input>): Tool<Input> {
  return tool;
}
