import { setTimeout as sleep } from "node:timers/promises";
import type { CreateElicitationResponse, RequestPermissionResponse } from "@agentclientprotocol/sdk";
import { type Fields, textOf } from "@rollcall/helpers";
import * as z from "zod/mini";
import { askQuestion } from "../questions/ask-question.js";
import { textsIn } from "../tools/call-state.js";
import { withAbsolutePaths } from "../tools/describe-call.js";
import type { TrackedCall } from "../tools/tool-calls.js";
import type { DisguisedQuestion, PermissionReading, PermissionWire } from "../types/dialect.js";
import { each, maybe } from "../wire/lenient.js";
import type { GatedScope, Ruling } from "./gate.js";

const longestInputWaitMs = 3000;

const optionList = each(z.object({ optionId: z.string(), name: maybe(z.string()), kind: z.string() }));

function response(optionId: string | undefined): RequestPermissionResponse {
  return { outcome: optionId === undefined ? { outcome: "cancelled" } : { outcome: "selected", optionId } };
}

/** Several ways to say "yes, once" are the choices of a question, which no policy may answer. */
function readChoices({ call, options, texts }: PermissionWire): DisguisedQuestion | undefined {
  const choices = options.filter((option) => option.kind === "allow_once");
  if (choices.length < 2) return undefined;
  // A plain "Allow" for an action is an approval, beside which an agent may offer to change its mode too.
  const isAction = call.mcp !== undefined || !["other", "think", "switch_mode"].includes(call.kind);
  if (isAction && /^allow(?: once)?$/i.test(choices[0]?.label ?? "")) return undefined;
  const text = texts.join("\n") || call.title;
  const question = { id: "choice", text, options: choices.map(({ id, label }) => ({ id, label })) };
  return {
    question: { kind: "question", questions: [question], toolCallId: call.id },
    decline: firstOption(options, "reject_once"),
  };
}

async function answerQuestion(
  session: GatedScope,
  reading: DisguisedQuestion,
  signal: AbortSignal,
): Promise<RequestPermissionResponse> {
  const signals = [signal, ...session.withdrawals];
  const answers = await askQuestion(session, reading.question, signal);
  if (!answers) return response(signals.some((each) => each?.aborted) ? undefined : reading.decline);
  if (!reading.respond) return response(Object.values(answers).flat()[0]);
  const { optionId, fields, mode } = reading.respond(answers);
  if (mode !== undefined) session.feed.reportMode(mode);
  return { ...fields, ...response(optionId) };
}

export function readPermissionRequest(
  { feed, context }: Pick<GatedScope, "feed" | "context">,
  params: Fields,
): { described: TrackedCall; options: PermissionWire["options"]; reading: PermissionReading | undefined } {
  const subject = context.protocol.permissionSubject(params);
  const described = feed.tools.preview(subject, feed.ownerOf(params.sessionId));
  const options = optionList.parse(params.options).map(({ optionId, name, kind }) => ({
    id: optionId,
    label: name ?? optionId,
    kind,
  }));
  const wire: PermissionWire = {
    call: described.call,
    options,
    texts: [textOf(params.description) ?? [], textsIn(subject.content)].flat(),
    // Listed on demand, since there can be thousands and few dialects look.
    get openCalls() {
      return feed.tools.open().filter((call) => call.id !== described.call.id);
    },
  };
  return { described, options, reading: context.link.dialect.readPermission?.(wire) ?? readChoices(wire) };
}

/** The update that starts the call is already on its way, and has the command's folder. */
async function waitForInput(
  { feed, context }: GatedScope,
  params: Fields,
  signal: AbortSignal,
): Promise<void> {
  const subject = context.protocol.permissionSubject(params);
  const deadline = Date.now() + longestInputWaitMs;
  while (feed.tools.statusOf(subject) === "pending" && Date.now() < deadline && !signal.aborted)
    await sleep(5);
}

/** Puts a form to the policy, if the dialect takes it for a permission request. Otherwise it resolves with nothing. */
export async function answerPermissionForm(
  { feed, gate, context, cwd }: GatedScope,
  params: Fields,
  signal: AbortSignal,
): Promise<CreateElicitationResponse | undefined> {
  const read = () => context.link.dialect.readPermissionForm?.(params, feed.tools.open());
  const deadline = Date.now() + longestInputWaitMs;
  let form = read();
  // The form can overtake the update that announces its call.
  while (form && !feed.tools.has(form.call.id) && Date.now() < deadline && !signal.aborted) {
    await sleep(5);
    form = read();
  }
  if (!form) return undefined;

  const call = withAbsolutePaths(form.call, cwd);
  const ruling = await gate.decide(call, params, signal);
  gate.record(call, ruling, params);
  if (ruling.decision === "cancelled") return { action: "cancel" };
  return { action: "accept", content: ruling.decision === "deny" ? form.deny : form.allow };
}

export async function answerPermission(
  session: GatedScope,
  params: Fields,
  signal: AbortSignal,
): Promise<RequestPermissionResponse> {
  const { feed, gate } = session;
  if (session.context.link.dialect.asksBeforeInput) await waitForInput(session, params, signal);
  const { described, options, reading } = readPermissionRequest(session, params);
  if (reading && "question" in reading) return answerQuestion(session, reading, signal);

  const call = reading ? withAbsolutePaths(reading.call, session.cwd) : described.call;
  if (call.id === described.call.id) feed.reportTool(feed.tools.keep({ ...described, call }), params);
  const { optionId, ruling } = chooseOption(options, await gate.decide(call, params, signal));
  gate.record(call, ruling, params);
  return response(optionId);
}

type Options = PermissionWire["options"];

function firstOption(options: Options, kind: string): string | undefined {
  return options.find((option) => option.kind === kind)?.id;
}

/**
 * By kind alone. The agent's own "always" is never chosen, because it would stop asking about more than was allowed.
 * With no option that fits, the answer is `cancelled`.
 */
function chooseOption(options: Options, ruling: Ruling): { optionId?: string; ruling: Ruling } {
  if (ruling.decision === "cancelled") return { ruling };
  if (ruling.decision === "deny") return { optionId: firstOption(options, "reject_once"), ruling };
  const once = firstOption(options, "allow_once");
  if (once !== undefined) return { optionId: once, ruling };
  return { ruling: { ...ruling, decision: "deny", reason: "the agent offers no way to allow it just once" } };
}
