import { randomBytes } from "node:crypto";
import {
  type ChatCompletionRequest,
  type ChatMessage,
  type FixtureResponse,
  LLMock,
} from "@copilotkit/aimock";
import { sendJson, serve } from "../lab/serve.js";
import type { ModelRequest, Reply, Script, Step, Tokens } from "./script.js";

export interface ScriptedModel {
  readonly origin: string;
  /** Every request for a completion so far. */
  readonly requests: readonly ModelRequest[];
  /** Scripts one turn. Each tool call leads to the next step; past the last, the model says "Done." */
  script(...steps: Step[]): Script;
  close(): Promise<void>;
}

const done: Reply = { text: "Done." };

/** An agent that retries a failure need not wait long. Some take a zero for no advice at all. */
const retryAtOnce = { "retry-after-ms": "1", "retry-after": "1" };

function waitHeaders(reply: Reply | undefined): Record<string, string> {
  const seconds = reply && "status" in reply ? reply.retryAfterSeconds : undefined;
  return seconds === undefined ? retryAtOnce : { "retry-after": String(seconds) };
}

/**
 * A model server for the Chat Completions, Responses, Messages and Gemini APIs. aimock speaks them;
 * the server in front of it keeps each raw request, lists the models, and stalls a stream.
 */
export async function startModel(models: readonly string[]): Promise<ScriptedModel> {
  const scripts = new Map<string, { steps: Step[]; requests: ModelRequest[] }>();
  const arrivals: Pick<ModelRequest, "path" | "headers" | "body" | "isOpen">[] = [];
  const requests: ModelRequest[] = [];
  /** By the number of the arrival. */
  const replies = new Map<string | undefined, Reply>();

  function reply({ _context, model, messages, tools = [] }: ChatCompletionRequest): Reply {
    const arrival = arrivals[Number(_context)];
    if (!arrival) return done;
    const position = findPosition(messages);
    const request: ModelRequest = {
      ...arrival,
      serial: requests.length + 1,
      model,
      tools: tools.map((tool) => tool.function.name),
      toolResults: position?.toolResults ?? [],
    };
    requests.push(request);
    const script = position && scripts.get(position.marker);
    if (!script) return done;
    script.requests.push(request);
    const step = script.steps[position.step] ?? done;
    const chosen = typeof step === "function" ? step(request) : step;
    // A side request quotes the prompt too, but offers at most the one tool that shapes its answer.
    const aside = "tool" in chosen && tools.length < 2 && request.tools[0] !== chosen.tool.name;
    if (aside) return done;
    replies.set(_context, chosen);
    return chosen;
  }

  const mock = new LLMock({
    host: "127.0.0.1",
    port: 0,
    chunkSize,
    logLevel: "silent",
    journalMaxEntries: 1,
  });
  mock.addFixture({ match: { predicate: () => true }, response: (request) => toFixture(reply(request)) });
  await mock.start();

  const front = await serve(async ({ method, url: path = "/", headers }, body, response) => {
    if (method !== "POST") {
      if (/\/models(\?|$)/.test(path))
        sendJson(response, { object: "list", data: models.map((id) => ({ id })) });
      else response.writeHead(404).end();
      return;
    }
    const context = String(arrivals.push({ path, headers, body, isOpen: () => !response.closed }) - 1);
    const answer = await fetch(mock.url + path, {
      method,
      body,
      headers: { "content-type": "application/json", "x-aimock-context": context },
    });
    const chosen = replies.get(context);
    const counts = chosen && "tokens" in chosen ? chosen.tokens : undefined;
    const written = counts ? withTokens(await answer.text(), path, counts) : await answer.text();
    const whole = path.includes("/responses") ? withNamespaces(written) : written;
    response.writeHead(answer.status, {
      "content-type": answer.headers.get("content-type") ?? "text/plain",
      ...(!answer.ok && waitHeaders(chosen)),
    });
    const [stalled, cut] = [partBefore("stall", whole), partBefore("cut", whole)];
    if (stalled !== undefined) response.write(stalled);
    // The pause lets the agent read what came before the break.
    else if (cut !== undefined) response.write(cut, () => setTimeout(() => response.destroy(), 50));
    else response.end(partBefore("close", whole) ?? whole);
  });

  return {
    origin: front.origin,
    requests,
    script(...steps) {
      const marker = `rollcall-turn-${randomBytes(4).toString("hex")}`;
      const script = { steps, requests: [] };
      scripts.set(marker, script);
      return { prompt: `Carry out ${marker} now.`, requests: script.requests };
    },
    async close() {
      await front.close();
      await mock.stop();
    },
  };
}

interface Position {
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

const chunkSize = 32;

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
function toFixture(reply: Reply): FixtureResponse {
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
function withNamespaces(stream: string): string {
  return stream.replaceAll(/"name":"([\w-]+)\.([\w-]+)"/g, '"namespace":"$1","name":"$2"');
}

/** aimock has no cached or reasoning tokens, so its counts are replaced, in the words of the request's API. */
function withTokens(answer: string, path: string, counts: Tokens): string {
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
function partBefore(kind: keyof typeof marks, answer: string): string | undefined {
  const mark = answer.indexOf(marks[kind]);
  if (mark < 0) return undefined;
  const lastEvent = answer.lastIndexOf("\n\n", mark);
  return answer.slice(0, lastEvent < 0 ? mark : lastEvent + 2);
}
