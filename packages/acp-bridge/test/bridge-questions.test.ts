import type { Step } from "@rollcall/acp-testkit";
import { cursor, type EngineProfile, grok, kimi, qwen } from "@rollcall/engine-profiles";
import { describe, expect, it } from "vitest";
import { checkPayload } from "../../acp-verify/src/schema/audit.js";
import { type Answer, answersTo, bridged, pressing, sessionId } from "./support/editor.js";

const forms = { elicitation: { form: {} } };
const choices = (...labels: string[]) => labels.map((label) => ({ label }));
const questions = [
  { question: "Colour?", options: choices("Red", "Blue") },
  { question: "Sides?", options: choices("Left", "Top", "Right"), multiSelect: true },
];
const grokAsks = { request: "_x.ai/ask_user_question", params: { sessionId, questions } };
const grokPlans = { request: "_x.ai/exit_plan_mode", params: { sessionId, planContent: "# Paint" } };

/** Plays one turn, and holds all that the editor was sent to the protocol's schema. */
async function play(profile: EngineProfile, step: Step, answer: Answer, capabilities = {}) {
  const { editor, scripted } = bridged({ prompt: [step] }, { profile, answer });
  await editor.open(capabilities);
  expect((await editor.prompt()).result).toEqual({ stopReason: "end_turn" });
  for (const { id, method, params } of editor.frames) {
    if (method === undefined) continue;
    expect(checkPayload(1, method, id === undefined ? "Notification" : "Request", params)).toEqual({
      checked: true,
    });
  }
  return { editor, heard: answersTo(scripted)[0] };
}

describe("a vendor's questions", () => {
  it("become permission requests for a plain editor, one for each choice", async () => {
    const { editor, heard } = await play(grok, grokAsks, pressing("Blue", "Right", "Left", "Done"));
    expect(heard).toEqual({
      outcome: "accepted",
      answers: { "Colour?": ["Blue"], "Sides?": ["Right", "Left"] },
    });
    expect(editor.updates()).toMatchObject([
      { title: "Colour?" },
      { status: "completed" },
      { title: "Sides?" },
      { status: "completed" },
    ]);
  });

  it("become one form for an editor that has forms, with free text", async () => {
    const content = { q0: "Red", q0_text: "Teal", q1: ["Top", "no option"] };
    const { editor, heard } = await play(
      grok,
      grokAsks,
      () => ({ result: { action: "accept", content } }),
      forms,
    );
    expect(heard).toEqual({ outcome: "accepted", answers: { "Colour?": ["Teal"], "Sides?": ["Top"] } });
    expect(editor.received("elicitation/create")).toHaveLength(1);
  });

  it("fall back on permission requests when the editor has no forms after all", async () => {
    const press = pressing("Red", "Top", "Done");
    const answer: Answer = (frame) =>
      frame.method === "elicitation/create" ? { error: { code: -32601, message: "" } } : press(frame);
    expect((await play(grok, grokAsks, answer, forms)).heard).toMatchObject({ outcome: "accepted" });
  });

  it.each<[string, Answer, object]>([
    ["skipped", pressing("Red", "Skip"), {}],
    ["cancelled", pressing(), {}],
    ["answered with an error", () => ({ error: { code: -32603, message: "" } }), {}],
    ["answered with nonsense", () => ({ result: { outcome: { outcome: "selected", optionId: "x" } } }), {}],
    ["declined in a form", () => ({ result: { action: "decline" } }), forms],
    ["left half empty in a form", () => ({ result: { action: "accept", content: { q0: "Red" } } }), forms],
  ])("are declined when %s", async (_name, answer, capabilities) => {
    expect((await play(grok, grokAsks, answer, capabilities)).heard).toEqual({ outcome: "cancelled" });
  });

  it("are withdrawn when the turn is cancelled", async () => {
    const { editor, scripted } = bridged({ prompt: [grokAsks] }, { profile: grok });
    await editor.open();
    const turn = editor.prompt();
    const { id } = await editor.next("session/request_permission");
    editor.send({ method: "session/cancel", params: { sessionId } });
    expect((await turn).result).toEqual({ stopReason: "cancelled" });
    expect(editor.received("$/cancel_request")).toMatchObject([{ params: { requestId: id } }]);
    expect(answersTo(scripted)).toEqual([{ outcome: "cancelled" }]);
  });

  it("get their answers beside a permission's outcome, where the engine wants them there", async () => {
    const step = {
      permission: {
        toolCallId: "t",
        title: "Ask",
        rawInput: { questions },
        _meta: { toolName: "ask_user_question" },
      },
      options: [
        { optionId: "proceed_once", name: "Submit", kind: "allow_once" },
        { optionId: "cancel", name: "Cancel", kind: "reject_once" },
      ],
    };
    expect((await play(qwen, step, pressing("Blue", "Top", "Done"))).heard).toEqual({
      outcome: { outcome: "selected", optionId: "proceed_once" },
      answers: { 0: "Blue", 1: "Top" },
    });
  });
});

describe("a plan review", () => {
  it("shows the plan, and only its approval is an allow", async () => {
    const { editor, heard } = await play(grok, grokPlans, pressing("Approve"), forms);
    expect(heard).toEqual({ outcome: "approved" });
    expect(editor.received("session/request_permission")[0]?.params).toMatchObject({
      toolCall: { kind: "switch_mode", content: [{ content: { text: "# Paint" } }] },
      options: [{ kind: "allow_once" }, { kind: "reject_once" }, { kind: "reject_once" }],
    });
  });

  it("finds its session when the request names none, and shows the steps", async () => {
    const todos = [{ content: "Sand", status: "cancelled" }];
    const step = { request: "cursor/create_plan", params: { plan: "# Paint", todos } };
    const { editor, heard } = await play(cursor, step, pressing("Reject"));
    expect(heard).toEqual({ outcome: { outcome: "rejected" } });
    expect(editor.updates()[0]).toMatchObject({
      sessionUpdate: "plan",
      entries: [{ content: "Sand (cancelled)" }],
    });
  });

  it("passes as it is when it is a permission request, and the editor hears of the new mode", async () => {
    const options = [
      { optionId: "plan_approve", name: "Approve", kind: "allow_once" },
      { optionId: "plan_revise", name: "Revise", kind: "reject_once" },
    ];
    const step = { permission: { toolCallId: "t", title: "ExitPlanMode" }, options };
    const { editor, heard } = await play(kimi, step, pressing("Approve"));
    expect(heard).toEqual({ outcome: { outcome: "selected", optionId: "plan_approve" } });
    expect(editor.received("session/request_permission")[0]?.params?.options).toEqual(options);
    expect(editor.updates()).toEqual([{ sessionUpdate: "current_mode_update", currentModeId: "default" }]);
  });
});
