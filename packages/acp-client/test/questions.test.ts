import { describe, expect, it, vi } from "vitest";
import type { QuestionHandler } from "../src/index.js";
import { play } from "./support/rig.js";
import { ask, option } from "./support/steps.js";

describe("several ways to allow once", () => {
  const options = [option("allow_once", "red"), option("allow_once", "blue"), option("reject_once", "skip")];
  const prompt = [
    { permission: { toolCallId: "t", title: "Which colour?" }, options },
    { say: "{{answer}}" },
  ];

  it("are an approval when the first is a plain Allow for an action", async () => {
    const permission = { toolCallId: "t", title: "Run", kind: "execute", rawInput: { command: "ls" } };
    const plain = { kind: "allow_once", optionId: "once", name: "Allow" };
    const asks = [{ permission, options: [plain, ...options] }, { say: "{{answer}}" }];
    expect((await play({ prompt: asks }, { approve: "all" })).result.text).toBe("once");
  });

  it("are a question", async () => {
    const onQuestion = vi.fn<QuestionHandler>(() => ({ choice: "blue" }));
    expect((await play({ prompt }, { onQuestion })).result.text).toBe("blue");
    expect(onQuestion.mock.calls[0]?.[0].questions).toMatchObject([
      { text: "Which colour?", options: [{ id: "red" }, { id: "blue" }] },
    ]);
  });

  it("are answered by no policy and no permission handler", async () => {
    expect((await play({ prompt }, { approve: "all", onPermission: () => "allow" })).result.text).toBe(
      "skip",
    );
  });

  it("are declined, with a notice, for an answer that is no option", async () => {
    const { result, events } = await play({ prompt }, { onQuestion: () => ({ choice: "green" }) });
    expect(result.text).toBe("skip");
    expect(events[0]).toMatchObject({
      type: "notice",
      text: expect.stringContaining('"green" is no option'),
    });
  });
});

describe("a form", () => {
  const properties = {
    name: { type: "string", title: "Name" },
    count: { type: "integer", title: "How many" },
    sure: { type: "boolean", title: "Sure" },
    tags: {
      type: "array",
      items: {
        anyOf: [
          { const: "a", title: "Alpha" },
          { const: "b", title: "Beta" },
        ],
      },
    },
    note: { type: "string" },
  };
  const requestedSchema = { type: "object", properties, required: ["name", "count"] };
  const prompt = [ask("elicitation/create", { mode: "form", message: "Tell me", requestedSchema })];

  it("is a list of questions, whose answers get their types", async () => {
    const onQuestion = () => ({ name: "x", count: "3", sure: "Yes", tags: ["Alpha", "b"] });
    const { answers } = await play({ prompt }, { onQuestion });
    const content = { name: "x", count: 3, sure: true, tags: ["a", "b"] };
    expect(answers()[0]?.result).toEqual({ action: "accept", content });
  });

  it.for([
    ["with no handler", undefined],
    ["without a required answer", () => ({ name: "x" })],
    ["for text in place of a number", () => ({ name: "x", count: "many" })],
  ] as [string, QuestionHandler?][])("is declined %s", async ([, onQuestion]) => {
    expect((await play({ prompt }, { onQuestion })).answers()[0]?.result).toEqual({ action: "decline" });
  });

  it("that is a link to open is declined, and shown", async () => {
    const params = { mode: "url", url: "https://example.com/", message: "Open", elicitationId: "e" };
    const { answers, events } = await play(
      { prompt: [ask("elicitation/create", params)] },
      { onQuestion: () => ({}) },
    );
    expect(answers()[0]?.result).toEqual({ action: "decline" });
    expect(events).toMatchObject([{ type: "other", raw: params }]);
  });
});
