import type { PermissionReading, PermissionWire, Question, ToolCall } from "@rollcall/acp-client";
import { listAt, textAt, valueAt } from "@rollcall/helpers";
import { planFromPermission } from "../../questions/plan-permission.js";

const proceed = "proceed_once";

export function readQwenPermission(request: PermissionWire): PermissionReading | undefined {
  const { name, input } = request.call;
  if (name === "ask_user_question") return readQuestions(request.call);
  if (name !== "exit_plan_mode") return undefined;
  return planFromPermission(request, { plan: textAt(input, "plan"), approve: proceed });
}

/** The request's one way to say yes is "Submit". The answers travel beside it, as text by each question's index. */
function readQuestions({ id, input }: ToolCall): PermissionReading {
  return {
    question: { kind: "question", toolCallId: id, questions: listAt(input, "questions").map(readQuestion) },
    decline: "cancel",
    respond(answers) {
      const texts = Object.entries(answers).map(([index, chosen]) => [index, chosen.join(", ")]);
      return { optionId: proceed, fields: { answers: Object.fromEntries(texts) } };
    },
  };
}

function readQuestion(question: unknown, index: number): Question {
  const options = listAt(question, "options").flatMap((option) => {
    const label = textAt(option, "label");
    return label ? [{ id: label, label, description: textAt(option, "description") }] : [];
  });
  return {
    id: String(index),
    text: textAt(question, "question") ?? "",
    options,
    multiple: valueAt(question, "multiSelect") === true,
    freeText: true,
  };
}
