import type { PermissionReading, PermissionWire, ToolCall } from "@rollcall/acp-client";
import { questionFromPermission } from "../../questions/from-permission.js";
import { planReview } from "../../questions/plan-review.js";

/** A longer command is cut short in a request's summary. */
const longestWholeCommand = 50;

const stayInPlanMode = "plan_revise";

export function readPermission(request: PermissionWire): PermissionReading | undefined {
  const { call, options, texts } = request;
  const firstOption = options[0]?.id ?? "";
  if (firstOption.startsWith("plan_")) return readPlanReview(request);
  if (/^q\d+_/.test(firstOption)) return questionFromPermission(request, texts.join("\n"));
  if (call.input !== undefined) return undefined;
  return { call: { ...call, ...readSummary(call.title, texts.at(-1) ?? "") } };
}

/** With no answer the request is cancelled, which leaves plan mode on. */
function readPlanReview({ call, options, texts }: PermissionWire): PermissionReading {
  return {
    question: planReview({
      plan: (texts[0] ?? "").replace(/^Plan saved to: .*\n\n/, ""),
      toolCallId: call.id,
      options: options.map(({ id, label, kind }) => ({ id, label, approves: kind === "allow_once" })),
    }),
    // Kimi leaves plan mode without a word.
    respond({ plan: [optionId = stayInPlanMode] = [] }) {
      return { optionId, mode: optionId === stayInPlanMode ? "plan" : "default" };
    },
  };
}

/** Kimi announces no call of a subagent, or of a turn that it starts itself: the summary is all. */
function readSummary(name: string, summary: string): Partial<ToolCall> {
  const title = summary.replace(/^Requesting approval to /, "");
  const subject = /^(?:Running:|Starting background:|Writing|Editing|Reading) (.+)$/s.exec(title)?.[1];
  if (subject === undefined) return { name };
  if (name === "Bash") {
    return {
      name,
      title,
      kind: "execute",
      ...(subject.length <= longestWholeCommand && { command: subject }),
    };
  }
  if (name === "Write" || name === "Edit") return { name, title, kind: "edit", paths: [subject] };
  return name === "Read" ? { name, title, kind: "read", paths: [subject] } : { name };
}
