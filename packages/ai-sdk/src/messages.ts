import type { PlanEntry, ToolCall, TurnUsage } from "@rollcall/acp-client";
import type { Conversation, PendingRequest, QueuedPrompt, StoredEntry } from "@rollcall/acp-runtime";
import {
  type ConversationView,
  callStatus,
  emptyView,
  reduceView,
  type TurnView,
} from "@rollcall/acp-runtime/view";
import type { DynamicToolUIPart, UIMessage } from "ai";

/** A conversation that this process has open, or has joined. */
export type ChatConversation = Pick<Conversation, "prompt" | "events" | "answer" | "cancel">;

export interface ChatMetadata {
  /** The turn's outcome, or `running` until it has one. */
  outcome: string;
  /** The `toolCallId` of each part that waits for an approval or an answer. */
  waitingFor: string[];
  usage?: TurnUsage;
  error?: string;
}

/** The parts `data-plan`, `data-notice`, `data-answer` and `data-attachment`. */
export type ChatData = {
  plan: { entries: readonly PlanEntry[]; markdown?: string };
  notice: { level: string; text: string };
  /** A question that is no longer open. `answers` is absent if it was declined. */
  answer: { text: string; answers?: readonly string[] };
  /** A file of an earlier prompt, whose contents are not stored. */
  attachment: { name: string };
};

export type ChatMessage = UIMessage<ChatMetadata, ChatData>;
export type Part = ChatMessage["parts"][number];

/** A prompt's turn, whether it has started or not. */
export type ChatTurn = Omit<TurnView, "subagents">;

export const questionTool = "question";

/** Each conversation's last turn that a client was given to its end. Until then, resuming sends it even if it has ended. */
export const deliveredTurns: WeakMap<object, string> = new WeakMap();

/** The stored messages of a conversation, for `useChat`'s `messages`. */
export async function readMessages(conversation: Pick<ChatConversation, "events">): Promise<ChatMessage[]> {
  const view = await readView(conversation);
  const last = view.turns.at(-1);
  if (last && last.outcome !== "running") deliveredTurns.set(conversation, last.id);
  return turnsOf(view).flatMap((turn) => [promptMessage(turn), replyMessage(turn, view.pending)]);
}

/**
 * For `useChat`'s `sendAutomaticallyWhen`: whether the user has answered something that the agent waits for.
 * The SDK's own tests wait until every call has ended, which an agent's other calls may not do before this one.
 */
export function hasAnswer({ messages }: { messages: readonly UIMessage[] }): boolean {
  return messages.some(({ metadata, parts }) =>
    (metadata as ChatMetadata | undefined)?.waitingFor?.some((id) =>
      parts.some(
        (part) =>
          part.type === "dynamic-tool" &&
          part.toolCallId === id &&
          ["approval-responded", "output-available", "output-error"].includes(part.state),
      ),
    ),
  );
}

export async function readView(conversation: Pick<ChatConversation, "events">): Promise<ConversationView> {
  const events = [];
  for await (const event of conversation.events({ until: "now" })) events.push(event);
  return reduceView(emptyView, events);
}

export function turnsOf({ turns, queue }: ConversationView): ChatTurn[] {
  return [...turns, ...queue.map(unstartedTurn)];
}

function unstartedTurn({ id, key, text: prompt }: QueuedPrompt): ChatTurn {
  return { id, key, prompt, attachments: [], notices: [], entries: [], denied: [], outcome: "running" };
}

/** What a prompt's key says. A message runs once, and once more in place of each turn that is discarded. */
export interface Origin {
  messageId: string;
  /** Of its text and files, which the log does not hold as they were sent. */
  hash?: string;
  replaces?: string;
}

export function keyOf({ messageId, hash, replaces }: Origin): string {
  return ["message", messageId, hash, replaces].join(" ").trimEnd();
}

/** A prompt that came another way gets a made-up id. */
export function originOf({ id, key = "" }: ChatTurn): Origin {
  const [, messageId = `${id}-prompt`, hash, replaces] = /^message (\S+) (\S+)(?: (\S+))?$/.exec(key) ?? [];
  return { messageId, hash, replaces };
}

function promptMessage(turn: ChatTurn): ChatMessage {
  const files = turn.attachments.map((name): Part => ({ type: "data-attachment", data: { name } }));
  return {
    id: originOf(turn).messageId,
    role: "user",
    parts: [...files, { type: "text", text: turn.prompt }],
  };
}

/** The one place where a turn becomes parts. A stream sends the differences between two of these. */
export function replyMessage(
  turn: ChatTurn,
  allPending: readonly PendingRequest[],
): ChatMessage & { metadata: ChatMetadata } {
  const { id, outcome, usage, error } = turn;
  const pending = allPending.filter(({ turnId }) => turnId === id);
  const approvals = new Map<string, DynamicToolUIPart>();
  const questions: DynamicToolUIPart[] = [];
  for (const request of pending) {
    if (request.kind === "question") questions.push(questionPart(request));
    else if (!approvals.has(request.call.id)) approvals.set(request.call.id, approvalPart(request));
  }
  const waitingFor = [...approvals.values(), ...questions].map(({ toolCallId }) => toolCallId);

  // A subagent's calls do not end the message that the main agent is writing.
  const last = turn.entries.findLast((entry) => entry.type !== "tool" || !entry.call.subagent);
  const growing = outcome === "running" && pending.length === 0 ? last : undefined;
  const entries = turn.entries.flatMap((entry) => {
    const approval = entry.type === "tool" && approvals.get(entry.call.id);
    if (!approval) return entryPart(turn, entry, entry === growing) ?? [];
    approvals.delete(approval.toolCallId);
    return approval;
  });
  const notices = turn.notices.map((data): Part => ({ type: "data-notice", data }));
  return {
    id,
    role: "assistant",
    metadata: { outcome, waitingFor, ...(usage && { usage }), ...(error && { error: error.message }) },
    parts: [...notices, ...entries, ...approvals.values(), ...questions],
  };
}

function entryPart(turn: ChatTurn, entry: StoredEntry, isGrowing: boolean): Part | undefined {
  const state = isGrowing ? "streaming" : "done";
  switch (entry.type) {
    case "text":
      return { type: "text", text: entry.text, state };
    case "thought":
      return { type: "reasoning", text: entry.text, state };
    case "tool":
      return callPart(entry.call, callStatus(turn, entry.call));
    case "plan":
      return { type: "data-plan", id: "plan", data: { entries: entry.entries, markdown: entry.markdown } };
    case "question":
      return { type: "data-answer", data: { text: entry.text, answers: entry.answers } };
    case "notice":
      return { type: "data-notice", data: { level: entry.level, text: entry.text } };
    default:
      return undefined;
  }
}

function callPart(call: ToolCall, status: string): DynamicToolUIPart {
  const part = describeCall(call);
  switch (status) {
    case "pending":
    case "in_progress":
      return { ...part, state: "input-available" };
    case "completed":
      return { ...part, state: "output-available", output: call.output ?? "" };
    case "denied":
      return { ...part, state: "output-denied", approval: { id: `${call.id}-denied`, approved: false } };
    default:
      return { ...part, state: "output-error", errorText: call.output || `The call ended as ${status}.` };
  }
}

function approvalPart({ id, call }: Extract<PendingRequest, { kind: "permission" }>): DynamicToolUIPart {
  return { ...describeCall(call), state: "approval-requested", approval: { id } };
}

/** The client answers it, as it would run a tool of its own. */
function questionPart({ id, question }: Extract<PendingRequest, { kind: "question" }>): DynamicToolUIPart {
  return {
    type: "dynamic-tool",
    toolName: questionTool,
    toolCallId: id,
    state: "input-available",
    input: question,
  };
}

/** The view keeps a call's identity, so with this a call that has not changed is compared at no cost. */
const detailsOfCalls = new WeakMap<ToolCall, object>();

function describeCall(call: ToolCall) {
  const { id, name, title, input = {}, kind, command, cwd, env, mcp, paths, diffs, subagent } = call;
  const details = detailsOfCalls.get(call) ?? { kind, command, cwd, env, mcp, paths, diffs, subagent };
  detailsOfCalls.set(call, details);
  return {
    type: "dynamic-tool" as const,
    // An agent's own tool of that name must not look like a question that is open.
    toolName: name === questionTool ? `${name}-call` : (name ?? kind),
    toolCallId: id,
    title,
    input,
    providerExecuted: true,
    toolMetadata: details as DynamicToolUIPart["toolMetadata"],
  };
}
