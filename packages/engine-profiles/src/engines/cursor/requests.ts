import type { PlanEntry, Question, VendorContext } from "@rollcall/acp-client";
import { listAt, textAt, valueAt } from "@rollcall/helpers";
import { askAboutPlan } from "../../questions/plan-review.js";

/** Cursor takes a result that is not nested for a cancel. */
function reply(outcome: string, details: object = {}): unknown {
  return { outcome: { outcome, ...details } };
}

export async function askQuestion(params: unknown, context: VendorContext): Promise<unknown> {
  const questions = listAt(params, "questions").map(readQuestion);
  const chosen = await context.ask({
    kind: "question",
    message: textAt(params, "title"),
    toolCallId: textAt(params, "toolCallId"),
    questions,
  });
  if (!chosen) return reply("skipped");
  const answers = questions.map(({ id }) => ({ questionId: id, selectedOptionIds: chosen[id] ?? [] }));
  return reply("answered", { answers });
}

function readQuestion(question: unknown, index: number): Question {
  return {
    id: textAt(question, "id") ?? `q${index}`,
    text: textAt(question, "prompt") ?? "",
    options: listAt(question, "options").flatMap((option) => {
      const id = textAt(option, "id");
      return id === undefined ? [] : [{ id, label: textAt(option, "label") ?? id }];
    }),
    multiple: valueAt(question, "allowMultiple") === true,
  };
}

export async function createPlan(params: unknown, context: VendorContext): Promise<unknown> {
  const plan = textAt(params, "plan") ?? "";
  // This request is the only copy of the plan, so it is shown whether or not anyone reviews it.
  context.emit({ type: "plan", entries: readTodos(params), markdown: plan, raw: params });
  const choice = await askAboutPlan(context, {
    plan,
    toolCallId: textAt(params, "toolCallId"),
    options: [
      { id: "approve", label: "Approve", approves: true },
      { id: "reject", label: "Reject" },
    ],
  });
  if (choice === undefined) return reply("cancelled");
  return reply(choice === "approve" ? "accepted" : "rejected");
}

/** A `plan` event is the whole list, which an update that merges into the last one is not. */
export function showTodos(params: unknown, context: VendorContext): void {
  if (valueAt(params, "merge") !== true)
    context.emit({ type: "plan", entries: readTodos(params), raw: params });
}

export function acceptTodos(params: unknown, context: VendorContext): unknown {
  context.emit({ type: "other", name: "cursor/update_todos", raw: params });
  showTodos(params, context);
  return reply("accepted", { todos: listAt(params, "todos") });
}

function readTodos(params: unknown): PlanEntry[] {
  return listAt(params, "todos").flatMap((todo) => {
    const content = textAt(todo, "content");
    return content === undefined ? [] : [{ content, status: textAt(todo, "status") ?? "pending" }];
  });
}

export function finishTask(params: unknown, context: VendorContext): unknown {
  context.emit({ type: "other", name: "cursor/task", raw: params });
  return reply("completed");
}

export function generateImage(params: unknown, context: VendorContext): unknown {
  context.emit({ type: "other", name: "cursor/generate_image", raw: params });
  const filePath = textAt(params, "filePath");
  return filePath
    ? reply("generated", { filePath })
    : reply("rejected", { reason: "This client makes no images" });
}
