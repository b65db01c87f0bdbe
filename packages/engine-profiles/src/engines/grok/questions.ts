import type { Question, VendorContext } from "@rollcall/acp-client";
import { listAt, textAt, valueAt } from "@rollcall/helpers";
import { askAboutPlan } from "../../questions/plan-review.js";

export async function askUserQuestion(params: unknown, context: VendorContext): Promise<unknown> {
  const questions = listAt(params, "questions").map(readQuestion);
  const answers = await context.ask({
    kind: "question",
    toolCallId: textAt(params, "toolCallId"),
    questions,
  });
  if (!answers) return { outcome: "cancelled" };
  const byText = questions.map(({ id, text }) => [text, answers[id] ?? []]);
  return { outcome: "accepted", answers: Object.fromEntries(byText) };
}

function readQuestion(question: unknown, index: number): Question {
  return {
    id: `q${index}`,
    text: textAt(question, "question") ?? "",
    options: listAt(question, "options").flatMap((option) => {
      const label = textAt(option, "label");
      return label === undefined ? [] : [{ id: label, label, description: textAt(option, "description") }];
    }),
    multiple: valueAt(question, "multiSelect") === true,
    freeText: true,
  };
}

/** Grok's `cancelled` means "revise it": plan mode stays on. */
export async function exitPlanMode(params: unknown, context: VendorContext): Promise<unknown> {
  const choice = await askAboutPlan(context, {
    plan: textAt(params, "planContent") ?? "",
    toolCallId: textAt(params, "toolCallId"),
    options: [
      { id: "approve", label: "Approve", approves: true },
      { id: "revise", label: "Revise" },
      { id: "reject", label: "Reject and leave plan mode" },
    ],
  });
  if (choice === "approve") return { outcome: "approved" };
  return { outcome: choice === "reject" ? "abandoned" : "cancelled" };
}
