import type { Answers, QuestionRequest } from "@rollcall/acp-client";
import type { AgentScript } from "@rollcall/acp-testkit";
import { describe, expect, it } from "vitest";
import { cursor } from "../src/index.js";
import { answersTo, runTurn, scriptedEngine } from "./support/scripted-engine.js";

const todos = [{ id: "1", content: "Paint", status: "in_progress" }];
const options = [
  { id: "r", label: "Red" },
  { id: "b", label: "Blue" },
];

// None of Cursor's requests names a session.
const asking: AgentScript = {
  prompt: [
    {
      request: "cursor/ask_question",
      params: {
        toolCallId: "t1",
        title: "Paint",
        questions: [{ id: "colours", prompt: "Which colours?", options, allowMultiple: true }],
      },
    },
    { request: "cursor/create_plan", params: { toolCallId: "t2", plan: "# Plan", todos } },
    { say: "Done." },
  ],
};

describe("Cursor", () => {
  it("gets a person's answers, nested as it wants them", async () => {
    const { agent, scripted } = await scriptedEngine(cursor, asking);
    const asked: QuestionRequest[] = [];
    const verdicts = ["approve", "reject"];
    const session = await agent.newSession({
      onQuestion(request): Answers {
        asked.push(request);
        return request.kind === "plan" ? { plan: verdicts.splice(0, 1) } : { colours: ["Red", "b"] };
      },
    });
    await runTurn(session);
    expect(asked).toMatchObject([
      {
        kind: "question",
        message: "Paint",
        questions: [{ text: "Which colours?", options, multiple: true }],
      },
      { kind: "plan", plan: "# Plan", toolCallId: "t2" },
    ]);
    await runTurn(session);
    const answered = {
      outcome: "answered",
      answers: [{ questionId: "colours", selectedOptionIds: ["r", "b"] }],
    };
    expect(answersTo(scripted)).toEqual(
      [answered, { outcome: "accepted" }, answered, { outcome: "rejected" }].map((outcome) => ({ outcome })),
    );
  });

  it("is declined when no one is there, and its plan is not lost", async () => {
    const { agent, scripted } = await scriptedEngine(cursor, asking);
    const { events } = await runTurn(await agent.newSession({ approve: "all" }));
    expect(answersTo(scripted)).toEqual([
      { outcome: { outcome: "skipped" } },
      { outcome: { outcome: "cancelled" } },
    ]);
    expect(events.find(({ type }) => type === "plan")).toMatchObject({
      markdown: "# Plan",
      entries: [{ content: "Paint", status: "in_progress" }],
    });
  });

  it("is not left waiting on what its documentation calls notifications", async () => {
    const { agent, scripted } = await scriptedEngine(
      cursor,
      {
        prompt: [
          { request: "cursor/update_todos", params: { todos } },
          { notify: "cursor/update_todos", params: { todos } },
          { notify: "cursor/update_todos", params: { todos, merge: true } },
          { request: "cursor/task", params: { description: "Look around" } },
          { request: "cursor/generate_image", params: { description: "A heron" } },
          { say: "Done." },
        ],
      },
      { apiKey: "dummy-cursor-key" },
    );
    const { events } = await runTurn(await agent.newSession());
    expect(events.filter(({ type }) => type === "other")).toHaveLength(5);
    const plan = { entries: [{ content: "Paint" }] };
    expect(events.filter(({ type }) => type === "plan")).toMatchObject([plan, plan]);
    expect(answersTo(scripted)).toMatchObject(
      ["accepted", "completed", "rejected"].map((outcome) => ({ outcome: { outcome } })),
    );
    expect(scripted.launches()[0]?.env.CURSOR_API_KEY).toBe("dummy-cursor-key");
    expect(scripted.received("initialize")).toMatchObject([
      { params: { clientCapabilities: { _meta: { parameterizedModelPicker: true } } } },
    ]);
  });

  it("is never sent to its browser login", async () => {
    const { agent, scripted } = await scriptedEngine(cursor, {
      authMethods: [{ id: "cursor_login", name: "Cursor Login" }],
      on: { "session/new": [{ error: { code: -32000, message: "Authentication required" } }] },
    });
    await expect(agent.newSession()).rejects.toMatchObject({
      code: "auth-required",
      hint: expect.stringContaining("cursor-agent login"),
    });
    expect(scripted.received("authenticate")).toEqual([]);
  });
});
