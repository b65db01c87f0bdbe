import type { FixtureResponse } from "@copilotkit/aimock";
import type { Reply } from "./script.js";

export const chunkSize = 32;

/** The tokens that the model reports for each request. */
export const tokens = { input: 1200, output: 34 };

const usage = {
  prompt_tokens: tokens.input,
  completion_tokens: tokens.output,
  input_tokens: tokens.input,
  output_tokens: tokens.output,
  total_tokens: tokens.input + tokens.output,
};

const stallMark = "rollcall-stall";

/** A reply as aimock takes it. aimock then writes it in the API that the request used. */
export function toFixture(reply: Reply): FixtureResponse {
  if ("tool" in reply) {
    return { toolCalls: [{ name: reply.tool.name, arguments: JSON.stringify(reply.tool.input) }], usage };
  }
  if ("status" in reply) {
    const type = reply.status === 401 ? "authentication_error" : "api_error";
    return { status: reply.status, error: { type, message: `Scripted failure (HTTP ${reply.status})` } };
  }
  if ("stall" in reply) {
    // The padding gives the mark a chunk of its own, where the stream is then cut.
    return { content: reply.stall.padEnd(Math.ceil(reply.stall.length / chunkSize) * chunkSize) + stallMark };
  }
  return { content: reply.text, reasoning: reply.thought, usage };
}

/** The Responses API gives a tool's namespace a field of its own, which aimock lacks. A step writes `SPACE.NAME`. */
export function withNamespaces(stream: string): string {
  return stream.replaceAll(/"name":"([\w-]+)\.([\w-]+)"/g, '"namespace":"$1","name":"$2"');
}

/** The events of a stream that come before its stall, or nothing if it has none. */
export function beforeStall(stream: string): string | undefined {
  const mark = stream.indexOf(stallMark);
  return mark < 0 ? undefined : stream.slice(0, stream.lastIndexOf("\n\n", mark) + 2);
}
