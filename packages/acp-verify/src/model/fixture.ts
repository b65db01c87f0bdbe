import type { FixtureResponse } from "@copilotkit/aimock";
import type { Reply, Tokens } from "./script.js";

export const chunkSize = 32;

/** The tokens that the model reports for a request, unless the step gives others. */
const tokens = { input: 1200, output: 34 };

const usage = {
  prompt_tokens: tokens.input,
  completion_tokens: tokens.output,
  input_tokens: tokens.input,
  output_tokens: tokens.output,
  total_tokens: tokens.input + tokens.output,
};

/** aimock only writes whole streams, so a mark in the text shows where one is to stop. */
const marks = { stall: "rollcall-stall", cut: "rollcall-cut", close: "rollcall-close" };

/** The error types of the Messages API. The other APIs' clients go by the status. */
const errorTypes: Readonly<Record<number, string>> = {
  400: "invalid_request_error",
  401: "authentication_error",
  403: "permission_error",
  404: "not_found_error",
  429: "rate_limit_error",
  529: "overloaded_error",
};

/** A reply as aimock takes it. aimock then writes it in the API that the request used. */
export function toFixture(reply: Reply): FixtureResponse {
  if ("tool" in reply) {
    return {
      toolCalls: [{ id: reply.id, name: reply.tool.name, arguments: JSON.stringify(reply.tool.input) }],
      usage,
    };
  }
  if ("status" in reply) {
    const type = reply.type ?? errorTypes[reply.status] ?? "api_error";
    return {
      status: reply.status,
      error: { type, code: reply.type, message: reply.message ?? `Scripted failure (HTTP ${reply.status})` },
    };
  }
  if ("stall" in reply) return { content: withMark(reply.stall, marks.stall) };
  if ("cut" in reply) return { content: withMark(reply.cut, reply.quietly ? marks.close : marks.cut) };
  return { content: reply.text, reasoning: reply.thought, usage };
}

/** The padding gives the mark a chunk of its own. */
function withMark(text: string, mark: string): string {
  return text.padEnd(Math.ceil(text.length / chunkSize) * chunkSize) + mark;
}

/** The Responses API gives a tool's namespace a field of its own, which aimock lacks. A step writes `SPACE.NAME`. */
export function withNamespaces(stream: string): string {
  return stream.replaceAll(/"name":"([\w-]+)\.([\w-]+)"/g, '"namespace":"$1","name":"$2"');
}

/** aimock has no cached or reasoning tokens, so its counts are replaced, in the words of the request's API. */
export function withTokens(answer: string, path: string, counts: Tokens): string {
  const figures = JSON.stringify(usageFor(path, counts));
  return answer.replaceAll(/("usage(?:Metadata)?":)\{[^{}]*\}/g, `$1${figures}`);
}

function usageFor(path: string, { input, cached, output, thought }: Tokens): object {
  const total = input + output;
  if (path.includes("/messages"))
    return { input_tokens: input - cached, cache_read_input_tokens: cached, output_tokens: output };
  if (/generateContent/i.test(path)) {
    return {
      promptTokenCount: input,
      cachedContentTokenCount: cached,
      candidatesTokenCount: output - thought,
      thoughtsTokenCount: thought,
      totalTokenCount: total,
    };
  }
  const [sent, received] = path.includes("/responses") ? ["input", "output"] : ["prompt", "completion"];
  return {
    [`${sent}_tokens`]: input,
    [`${sent}_tokens_details`]: { cached_tokens: cached },
    [`${received}_tokens`]: output,
    [`${received}_tokens_details`]: { reasoning_tokens: thought },
    total_tokens: total,
  };
}

/** The part of an answer that comes before its stall or its cut, or nothing if it has no such mark. */
export function partBefore(kind: keyof typeof marks, answer: string): string | undefined {
  const mark = answer.indexOf(marks[kind]);
  if (mark < 0) return undefined;
  const lastEvent = answer.lastIndexOf("\n\n", mark);
  return answer.slice(0, lastEvent < 0 ? mark : lastEvent + 2);
}
