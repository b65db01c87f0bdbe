import type { DynamicToolUIPart, UIMessageChunk } from "ai";
import type { Part } from "./messages.js";

type TextPart = Extract<Part, { type: "text" | "reasoning" }>;

/** Keeps a client's copy of one message up to date, by sending what has changed. */
export class MessageWriter {
  #sent: readonly Part[];

  /** `parts` are those that the client has already. */
  constructor(parts: readonly Part[]) {
    this.#sent = parts;
  }

  /** The protocol can mostly only add to a message. After any other change, the message is sent again. */
  update(parts: readonly Part[]): UIMessageChunk[] {
    const changes = parts.map((part, index) => changeOf(this.#sent[index], part, String(index)));
    const canAdd = parts.length >= this.#sent.length && changes.every((chunks) => chunks !== undefined);
    if (!canAdd) {
      this.#sent = [];
      return [{ type: "reset-step" }, ...this.update(parts)];
    }
    this.#sent = parts.map((part, index) => withApproval(part, this.#sent[index]));
    return changes.flat();
  }
}

/** The client keeps its answer on the part, through every later state. */
function withApproval(part: Part, sent: Part | undefined): Part {
  if (part.type !== "dynamic-tool" || sent?.type !== "dynamic-tool" || !sent.approval) return part;
  if (part.state === "approval-requested") return part;
  const state = part.state === "input-available" ? sent.state : part.state;
  return { ...part, state, approval: sent.approval } as Part;
}

/** The chunks that turn one part into the other, or nothing if there are none. */
function changeOf(sent: Part | undefined, part: Part, id: string): UIMessageChunk[] | undefined {
  if (sent && sent.type !== part.type) return undefined;
  if (part.type === "text" || part.type === "reasoning")
    return textChange(sent as TextPart | undefined, part, id);
  if (part.type === "dynamic-tool") return callChange(sent as DynamicToolUIPart | undefined, part);
  if (sent && isSame(sent, part)) return [];
  // A data part with an id is replaced in place.
  return !sent || "id" in part ? [part as UIMessageChunk] : undefined;
}

function textChange(sent: TextPart | undefined, part: TextPart, id: string): UIMessageChunk[] | undefined {
  const { type, text, state } = part;
  if (sent && sent.state !== "streaming") return sent.text === text && state === "done" ? [] : undefined;
  if (sent && !text.startsWith(sent.text)) return undefined;
  const delta = text.slice(sent?.text.length);
  return [
    ...(sent ? [] : [{ type: `${type}-start`, id } as const]),
    ...(delta === "" ? [] : [{ type: `${type}-delta`, id, delta } as const]),
    ...(state === "done" ? [{ type: `${type}-end`, id } as const] : []),
  ];
}

function callChange(
  sent: DynamicToolUIPart | undefined,
  part: DynamicToolUIPart,
): UIMessageChunk[] | undefined {
  if (sent && (sent.toolCallId !== part.toolCallId || !agreesOnApproval(sent, part))) return undefined;
  const { toolCallId, toolName, title, input, toolMetadata, providerExecuted } = part;
  const isSameCall =
    sent !== undefined &&
    isSame(
      [sent.toolName, sent.title, sent.input, sent.toolMetadata],
      [toolName, title, input, toolMetadata],
    );
  const chunks: UIMessageChunk[] = [];
  const answered = part.state === "input-available" ? sent?.approval : undefined;
  if (isSameCall && (answered || isSame(outcomeOf(sent), outcomeOf(part)))) return chunks;

  if (!isSameCall || part.state === "input-available") {
    const call = { toolCallId, toolName, title, input, toolMetadata, providerExecuted };
    chunks.push({ type: "tool-input-available", dynamic: true, ...call });
  }
  if (answered) {
    const { id: approvalId, approved = false } = answered;
    chunks.push({ type: "tool-approval-response", approvalId, approved });
  }
  if (part.state === "approval-requested")
    chunks.push({ type: "tool-approval-request", toolCallId, approvalId: part.approval.id });
  if (part.state === "output-available")
    chunks.push({ type: "tool-output-available", toolCallId, output: part.output });
  if (part.state === "output-error")
    chunks.push({ type: "tool-output-error", toolCallId, errorText: part.errorText });
  if (part.state === "output-denied") {
    // The SDK's types require a refused approval on a denied call, also where the policy refused it.
    const approvalId = part.approval.id;
    if (!sent?.approval) {
      chunks.push({ type: "tool-approval-request", toolCallId, approvalId });
      chunks.push({ type: "tool-approval-response", approvalId, approved: false });
    }
    chunks.push({ type: "tool-output-denied", toolCallId });
  }
  return chunks;
}

/** It does not when the request was withdrawn, or someone else answered it first. */
function agreesOnApproval({ approval }: DynamicToolUIPart, part: DynamicToolUIPart): boolean {
  if (!approval || part.state === "approval-requested") return true;
  // The log has an answer a moment before it has the denial.
  if (part.state === "input-available") return approval.approved !== undefined;
  return approval.approved === (part.state !== "output-denied");
}

function outcomeOf(part: DynamicToolUIPart): unknown[] {
  return [part.state, part.output, part.errorText, part.state === "approval-requested" && part.approval.id];
}

/** Most values are the very same object, and are never turned into text. */
function isSame(a: unknown, b: unknown): boolean {
  if (Array.isArray(a) && Array.isArray(b))
    return a.length === b.length && a.every((value, index) => isSame(value, b[index]));
  return a === b || JSON.stringify(a) === JSON.stringify(b);
}
