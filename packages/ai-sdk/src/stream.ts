import type { ConversationEvent } from "@rollcall/acp-runtime";
import { type ConversationView, reduceView } from "@rollcall/acp-runtime/view";
import { createUIMessageStreamResponse, type FinishReason, type UIMessageChunk } from "ai";
import { MessageWriter } from "./chunks.js";
import {
  type ChatConversation,
  type ChatMetadata,
  deliveredTurns,
  type Part,
  replyMessage,
  turnsOf,
} from "./messages.js";

export interface Reply {
  conversation: ChatConversation;
  /** It must hold the turn. */
  view: ConversationView;
  turnId: string;
  /** The parts that the client has of this message. */
  sent?: readonly Part[];
}

/** Proxies close a connection that is silent while a long command runs. */
const keepAliveMs = 15_000;

/** A cancelled turn gets `other`, since a page on version 6 rejects `interrupted`. */
const finishReasons: Readonly<Record<string, FinishReason>> = {
  running: "tool-calls",
  completed: "stop",
  denied: "stop",
  limit: "length",
};

/** Streams a turn until it ends or waits for the user. A client that leaves ends only the stream. */
export function streamReply(reply: Reply): Response {
  const left = new AbortController();
  const batches = chunksOf(reply, left.signal);
  const stream = new ReadableStream<UIMessageChunk>({
    async pull(controller) {
      const { done, value } = await batches.next();
      if (left.signal.aborted) return;
      if (done) controller.close();
      else for (const chunk of value) controller.enqueue(chunk);
    },
    async cancel() {
      left.abort();
      await batches.return();
    },
  });
  return createUIMessageStreamResponse({ stream, keepAliveMs });
}

/** No batch is empty, since a stream that gets nothing does not pull again. */
async function* chunksOf(reply: Reply, signal: AbortSignal): AsyncGenerator<UIMessageChunk[], void> {
  const { conversation, turnId, sent = [] } = reply;
  const writer = new MessageWriter(sent);
  yield [{ type: "start", messageId: turnId, messageMetadata: { outcome: "running", waitingFor: [] } }];
  for await (const view of follow(conversation, reply.view, signal)) {
    const turn = turnsOf(view).findLast(({ id }) => id === turnId);
    if (!turn) return yield [{ type: "error", errorText: "This answer was discarded for a new one." }];
    const { parts, metadata } = replyMessage(turn, view.pending);
    const chunks = writer.update(parts);
    if (turn.outcome !== "running") deliveredTurns.set(conversation, turnId);
    if (turn.outcome !== "running" || metadata.waitingFor.length > 0)
      return yield [...chunks, ...ending(metadata)];
    if (chunks.length > 0) yield chunks;
  }
  yield [{ type: "error", errorText: "The conversation was closed before this turn ended." }];
}

function ending(metadata: ChatMetadata): UIMessageChunk[] {
  const { outcome, error } = metadata;
  const errorText = outcome === "interrupted" ? "The turn was interrupted: its process ended." : error;
  if (errorText === undefined)
    return [{ type: "finish", finishReason: finishReasons[outcome] ?? "other", messageMetadata: metadata }];
  return [
    { type: "message-metadata", messageMetadata: metadata },
    { type: "error", errorText },
  ];
}

/** Gives the view as it changes. Events that arrive together are folded together, since each fold copies the turn. */
async function* follow(
  conversation: ChatConversation,
  first: ConversationView,
  signal: AbortSignal,
): AsyncGenerator<ConversationView, void> {
  let view = first;
  yield view;
  const events = conversation.events({ after: view.seq, signal })[Symbol.asyncIterator]();
  try {
    for (let next = events.next(); !(await next).done; ) {
      const batch: ConversationEvent[] = [];
      const pause = new Promise<undefined>((resolve) => setTimeout(() => resolve(undefined)));
      for (let read; (read = await Promise.race([pause, next])) && !read.done; next = events.next())
        batch.push(read.value);
      // A failure is thrown by the next round, which the reader may not stay for.
      next.catch(() => {});
      view = reduceView(view, batch);
      yield view;
    }
  } finally {
    await events.return?.();
  }
}
