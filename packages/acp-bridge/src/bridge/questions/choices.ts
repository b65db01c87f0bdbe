import type { Question, QuestionOption, QuestionRequest } from "@rollcall/acp-client";
import { type Fields, fieldsOf } from "@rollcall/helpers";
import type { Bridge } from "../bridge.js";
import { sendUpdate } from "../editor-updates.js";

interface Asking {
  sessionId: unknown;
  request: QuestionRequest;
  signal: AbortSignal;
}

const skip = { optionId: "skip", name: "Skip", kind: "reject_once" };
const done = { optionId: "done", name: "Done", kind: "allow_once" };

/** Asks by permission requests, which every editor answers: one for each question. */
export async function askByChoices(
  bridge: Bridge,
  asking: Asking,
): Promise<Record<string, string[]> | undefined> {
  const answers: [string, string[]][] = [];
  for (const question of asking.request.questions) {
    // Buttons take no free text.
    const chosen = question.options.length > 0 ? await askOne(bridge, asking, question) : [];
    if (chosen.length > 0) answers.push([question.id, chosen]);
    else if (!question.optional) return undefined;
  }
  return Object.fromEntries(answers);
}

/** The question is a tool call of its own, since the engine's may be unannounced, or be about several. */
async function askOne(bridge: Bridge, asking: Asking, question: Question): Promise<string[]> {
  const { sessionId, request, signal } = asking;
  if (signal.aborted) return [];
  const toolCall = callFor(request, question);
  sendUpdate(bridge, sessionId, { sessionUpdate: "tool_call", ...toolCall });

  let chosen: QuestionOption[] = [];
  do {
    const offered = question.options.filter((option) => !chosen.includes(option));
    const options = buttonsFor(request, offered, chosen.length > 0);
    const params = { sessionId, toolCall, options };
    const asked = bridge.editor.request("session/request_permission", params, { signal });
    const picked = selectedOption(await asked.catch(() => undefined));
    if (picked === done.optionId) break;
    const option = offered.find((_, index) => picked === buttonId(index));
    chosen = option ? [...chosen, option] : [];
  } while (question.multiple && chosen.length > 0 && chosen.length < question.options.length);

  const status = chosen.length > 0 ? "completed" : "failed";
  const { toolCallId } = toolCall;
  sendUpdate(bridge, sessionId, { sessionUpdate: "tool_call_update", toolCallId, status });
  return chosen.map(({ id }) => id);
}

function callFor({ kind, message, plan }: QuestionRequest, { text: title, options }: Question): Fields {
  const explained = options.flatMap(({ label, description }) =>
    description ? `- ${label}: ${description}` : [],
  );
  const text = [message, plan, explained.join("\n")].filter(Boolean).join("\n\n");
  return {
    toolCallId: `rollcall-${crypto.randomUUID()}`,
    title,
    kind: kind === "plan" ? "switch_mode" : "other",
    status: "pending",
    content: text ? [{ type: "content", content: { type: "text", text } }] : [],
  };
}

const buttonId = (index: number) => `option-${index}`;

/** Only an option that approves a plan is an "allow", so that an editor which refuses by kind refuses the plan. */
function buttonsFor(
  { kind }: QuestionRequest,
  options: readonly QuestionOption[],
  hasChosen: boolean,
): Fields[] {
  const buttons = options.map(({ label, approves }, index) => ({
    optionId: buttonId(index),
    name: label,
    kind: kind === "plan" && !approves ? "reject_once" : "allow_once",
  }));
  const canRefuse = buttons.some((button) => button.kind === skip.kind);
  return [...(hasChosen ? [done] : []), ...buttons, ...(canRefuse ? [] : [skip])];
}

export function selectedOption(response: unknown): unknown {
  const { outcome, optionId } = fieldsOf(fieldsOf(response).outcome);
  return outcome === "selected" ? optionId : undefined;
}
