// Shows a conversation that is at work: its state, its requests and its events.

import { TurnSummary } from "@rollcall/acp-client/ui";
import type { ConversationEvent, ConversationStatus, PendingRequest } from "@rollcall/acp-runtime";
import { jsonLine, stderr, stdout } from "../output/channel.js";
import { clip } from "../output/layout.js";
import { literal, plain, plainLine } from "../output/plain.js";
import { warn } from "../program/errors.js";
import { createRenderer } from "../render/create-renderer.js";
import type { Format } from "../render/renderer.js";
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

const interrupted = { code: "turn-interrupted", message: "The turn was interrupted: its process ended" };

/** Prints a conversation's events. JSON has each as it is, and the other formats show each turn as `run` does. */
export async function printEvents(
  name: string,
  events: AsyncIterable<ConversationEvent>,
  format: Format,
): Promise<void> {
  if (format === "json") {
    for await (const event of events) {
      stdout.write(jsonLine(event));
      await stdout.backlog();
    }
    return;
  }
  const renderer = await createRenderer(format);
  const aside = (lines: readonly string[]) => {
    renderer.pause();
    if (format === "text") stderr.writeLines(lines);
  };
  const fromUser = (mark: string, text: string) =>
    plain(text)
      .split("\n")
      .map((line) => `${stderr.style.cyan(mark)} ${stderr.style.bold(line)}`);
  const newSummary = () => new TurnSummary(format === "result");
  let summary = newSummary();
  const queued = new Set<string | undefined>();

  for await (const event of events) {
    switch (event.type) {
      case "turn-queued":
        queued.add(event.turnId);
        break;
      case "turn-started":
        queued.delete(event.turnId);
        renderer.end();
        summary = newSummary();
        aside(fromUser("›", event.text));
        break;
      case "turn-ended":
        // A prompt that leaves the queue does so in the middle of another's turn.
        if (queued.delete(event.turnId)) {
          renderer.pause();
          warn(`The queued prompt ${event.turnId} was not run: ${event.error?.message ?? event.outcome}`);
        } else if (event.error || event.outcome === "interrupted") {
          renderer.end();
          const { error = interrupted } = event;
          if (format === "result") stdout.write(jsonLine({ type: "error", ...error }));
          warn(error.message);
        } else renderer.end({ ...summary.result(event.outcome), usage: event.usage, ...event.result });
        break;
      case "steer":
        if (event.delivery === "injected") aside(fromUser("+", event.text));
        break;
      case "request":
        aside(requestLines(name, event.request, stderr));
        break;
      case "answer":
        aside([
          stderr.style.dim(
            plain(`· Request ${event.id}: ${typeof event.answer === "string" ? event.answer : event.by}`),
          ),
        ]);
        break;
      case "check-started":
        aside([stderr.style.dim("· Running the check")]);
        break;
      case "task-ended":
        aside([stderr.style.dim(plain(`· The task ${event.taskId} has ended: ${event.outcome}`))]);
        break;
      case "task-started":
      case "attempt-started":
      case "check-ended":
      case "retry-planned":
      case "cleared":
        break;
      default:
        summary.add(event);
        await renderer.event(event);
    }
  }
  renderer.end();
}
