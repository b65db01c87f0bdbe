import { afterAll, describe, expect, it } from "vitest";
import { findPosition, startModel } from "../src/model/scripted-model.js";

const model = await startModel(["first", "second"]);
afterAll(() => model.close());

const names = ["look", "touch"];
const apis = {
  "chat-completions": (content: string) => ({
    path: "/v1/chat/completions",
    body: {
      model: "first",
      stream: true,
      messages: [{ role: "user", content }],
      tools: names.map((name) => ({ type: "function", function: { name } })),
    },
  }),
  responses: (content: string) => ({
    path: "/v1/responses",
    body: {
      model: "first",
      stream: true,
      input: [{ role: "user", content }],
      tools: names.map((name) => ({ type: "function", name })),
    },
  }),
  messages: (content: string) => ({
    path: "/v1/messages?beta=true",
    body: {
      model: "first",
      stream: true,
      max_tokens: 100,
      messages: [{ role: "user", content }],
      tools: names.map((name) => ({ name, input_schema: {} })),
    },
  }),
  gemini: (text: string) => ({
    path: "/v1beta/models/first:streamGenerateContent?alt=sse",
    body: {
      contents: [{ role: "user", parts: [{ text }] }],
      tools: [{ functionDeclarations: names.map((name) => ({ name })) }],
    },
  }),
};

function post({ path, body }: { path: string; body: unknown }): Promise<Response> {
  return fetch(model.origin + path, { method: "POST", body: JSON.stringify(body) });
}

describe.each(Object.entries(apis))("the %s API", (_name, request) => {
  it("calls the scripted tool, and keeps the raw request", async () => {
    const script = model.script({ tool: { name: "look", input: { at: "sky" } } });
    const sent = request(script.prompt);
    expect(await (await post(sent)).text()).toMatch(/look[\s\S]*sky/);
    expect(script.requests).toMatchObject([
      { model: "first", tools: names, body: JSON.stringify(sent.body) },
    ]);
  });

  it("fails with the scripted status", async () => {
    expect((await post(request(model.script({ status: 401 }).prompt))).status).toBe(401);
  });

  it("stalls after the scripted text", async () => {
    const reader = (await post(request(model.script({ stall: "so far" }).prompt))).body?.getReader();
    const received = Buffer.from((await reader?.read())?.value ?? []).toString();
    expect(received).toContain("so far");
    expect(received).not.toMatch(/rollcall-stall|\[DONE]|STOP|message_stop|response\.completed/);
    await reader?.cancel();
  });
});

it("answers a side request without using up the step", async () => {
  const { prompt } = model.script({ tool: { name: "look", input: {} } });
  const main = apis["chat-completions"](prompt);
  expect(await (await post({ ...main, body: { ...main.body, tools: [] } })).text()).toContain("Done.");
  expect(await (await post(main)).text()).toContain("look");
});

it("gives a tool's namespace a field of its own in the Responses API", async () => {
  const { prompt } = model.script({ tool: { name: "outer.look", input: {} } });
  expect(await (await post(apis.responses(prompt))).text()).toContain('"namespace":"outer","name":"look"');
});

it("lists its models", async () => {
  const list: unknown = await (await fetch(`${model.origin}/v1/models`)).json();
  expect(list).toMatchObject({ data: [{ id: "first" }, { id: "second" }] });
});

it("counts only the tool calls of the newest turn", () => {
  const call = { id: "1", type: "function", function: { name: "look", arguments: "{}" } } as const;
  const position = findPosition([
    { role: "user", content: "rollcall-turn-00000001" },
    { role: "assistant", content: null, tool_calls: [call] },
    { role: "user", content: "rollcall-turn-00000002" },
    { role: "tool", content: "cancelled" },
    { role: "assistant", content: null, tool_calls: [call] },
    { role: "tool", content: "blue" },
    { role: "user", content: "a reminder about rollcall-turn-00000002" },
  ]);
  expect(position).toEqual({ marker: "rollcall-turn-00000002", step: 1, toolResults: ["blue"] });
});
