import type { ConversationStatus, PendingRequest } from "@rollcall/acp-runtime";
import { clip } from "../output/layout.js";
import { literal, plainLine } from "../output/plain.js";
import { describeCall, describeChanges, type Page } from "../render/tool.js";

export function statusLines(
  { name, state, pid, turn, task, pending, queue }: ConversationStatus,
  page: Page,
): string[] {
  const { bold, dim } = page.style;
  const facts = [
    state,
    task && `task ${task.id} ${task.outcome}`,
    turn && `turn ${turn.id} ${turn.outcome}`,
    pid !== undefined && `process ${pid}`,
  ];
  const queued = queue.map(
    ({ id, text }) =>
      `  ${dim(plainLine(id))}  ${clip(plainLine(text), Math.min(page.columns, 120) - id.length - 4)}`,
  );
  const howToRun = state === "stopped" ? [dim(`To run them: rollcall sessions start ${name}`)] : [];
  return [
    `${bold(name)}: ${plainLine(facts.filter(Boolean).join(" · "))}`,
    ...pending.flatMap((request) => ["", ...requestLines(name, request, page)]),
    ...(queue.length > 0 ? ["", "Queued:", ...queued, ...howToRun] : []),
  ];
}

/** All of the request, since a person approves what they see. The agent's text never starts at the margin. */
export function requestLines(name: string, request: PendingRequest, page: Page): string[] {
  const { yellow, dim } = page.style;
  const id = plainLine(request.id);
  const [body, answers] =
    request.kind === "permission" ? describePermission(request, page) : describeQuestion(request);
  return [
    `${yellow("?")} Request ${id} waits for an answer`,
    ...body.map((line) => `  ${line}`),
    dim(`To answer: rollcall sessions answer ${name} ${id} ${answers}`),
  ];
}

function describePermission(
  { call, canAlways }: Extract<PendingRequest, { kind: "permission" }>,
  page: Page,
): [string[], string] {
  const lines = [...describeCall(call, page), ...describeChanges(call, page, Number.POSITIVE_INFINITY).lines];
  return [lines, canAlways ? "allow|always|deny" : "allow|deny"];
}

function describeQuestion({ question }: Extract<PendingRequest, { kind: "question" }>): [string[], string] {
  const { message, plan, questions } = question;
  const several = questions.length > 1;
  const asked = questions.flatMap(({ id, text, options }) => [
    several ? `${id}: ${text}` : text,
    ...options.map(({ label }) => `- ${label}`),
  ]);
  const lines = [message, plan, ...asked].flatMap((text) => (text ? literal(text).split("\n") : []));
  return [lines, `${several ? `'{"ID":"TEXT",…}'` : "TEXT"}|${question.kind === "plan" ? "allow|" : ""}deny`];
}
