import type { RollcallError } from "@rollcall/acp-client";
import type { PendingRequest, RequestAnswer } from "@rollcall/acp-runtime";
import type { ConversationView } from "@rollcall/acp-runtime/view";
import * as z from "zod/mini";
import {
  type ChatConversation,
  type ChatTurn,
  deliveredTurns,
  keyOf,
  originOf,
  type Part,
  readMessages,
  readView,
  turnsOf,
} from "./messages.js";
import { type Posted, Refusal, readPosted, toPrompt } from "./request.js";
import { type Reply, streamReply } from "./stream.js";

export interface ChatHandlerOptions {
  /**
   * Gives the conversation that this request may use, or nothing to refuse it with 403. It is called for every request.
   * The client chooses `chatId`, so check who owns it, or put the user's id in the name. The body has been read.
   */
  open(
    chatId: string,
    request: Request,
  ): ChatConversation | undefined | Promise<ChatConversation | undefined>;
  /** The agent's slash commands that a client may send, such as `compact`. Default: none, since some change settings. */
  commands?: readonly string[];
  /** Default: 32 MB. */
  maxBodyBytes?: number;
}

const optionsShape = z.strictObject({
  open: z.custom((value) => typeof value === "function"),
  commands: z.optional(z.array(z.string())),
  maxBodyBytes: z.optional(z.number().check(z.positive())),
});

/**
 * Serves `useChat` under any path: `POST` sends a message or an answer, `GET …/ID/stream` resumes,
 * `DELETE …/ID/stream` stops the agent, and `GET …/ID/messages` gives the stored messages.
 */
export function createChatHandler(options: ChatHandlerOptions): (request: Request) => Promise<Response> {
  const { error } = optionsShape.safeParse(options);
  if (error) {
    const names = error.issues.flatMap((issue) => ("keys" in issue ? issue.keys : issue.path));
    throw new TypeError(`These options of createChatHandler are unknown or wrong: ${names.join(", ")}`);
  }
  return (request) =>
    respond(request, options).catch((error: unknown) => {
      if (!(error instanceof Refusal)) throw error;
      return new Response(error.message, { status: error.status });
    });
}

async function respond(request: Request, options: ChatHandlerOptions): Promise<Response> {
  const { commands = [], maxBodyBytes = 32_000_000 } = options;
  const open = async (chatId: string) => {
    // An app can put such an id into a name or a path as it is.
    if (!/^[A-Za-z0-9_-]{1,64}$/.test(chatId))
      throw new Refusal(400, "A chat's id must be 1 to 64 letters, digits, dashes or underscores.");
    const conversation = await (async () => options.open(chatId, request))().catch(
      refuse({ "invalid-name": 400 }),
    );
    if (!conversation) throw new Refusal(403, "You may not use this chat.");
    return conversation;
  };

  if (request.method === "POST") {
    const posted = await readPosted(request, maxBodyBytes);
    const conversation = await open(posted.chatId);
    const isPrompt = posted.message.role === "user";
    return streamReply(
      await (isPrompt ? send(conversation, posted, commands) : answer(conversation, posted)),
    );
  }
  const [chatId = "", resource] = new URL(request.url).pathname.split("/").slice(-2);
  switch (`${request.method} ${resource}`) {
    case "GET messages":
      return Response.json(await readMessages(await open(chatId)), {
        headers: { "cache-control": "no-store" },
      });
    case "GET stream": {
      const conversation = await open(chatId);
      const view = await readView(conversation);
      const turn = unfinishedTurn(view) ?? view.turns.at(-1);
      if (!turn || turn.id === deliveredTurns.get(conversation)) return new Response(null, { status: 204 });
      return streamReply({ conversation, view, turnId: turn.id });
    }
    case "DELETE stream":
      await (await open(chatId)).cancel();
      return new Response(null, { status: 204 });
    default:
      throw new Refusal(404, "There is no such route.");
  }
}

async function send(
  conversation: ChatConversation,
  posted: Posted,
  commands: readonly string[],
): Promise<Reply> {
  const { text, attachments } = await toPrompt(posted.message, commands);
  const messageId = posted.message.id;
  const digest = await crypto.subtle.digest("SHA-256", Buffer.from(JSON.stringify([text, attachments])));
  const hash = Buffer.from(digest).toString("hex");
  const before = await readView(conversation);
  const earlier = turnsOf(before).findLast((turn) => originOf(turn).messageId === messageId);
  if (earlier && !discards(posted, earlier, hash)) {
    if (originOf(earlier).hash === hash) return { conversation, view: before, turnId: earlier.id };
    throw new Refusal(409, `The chat has another version of the message ${messageId}. Load it again.`);
  }
  // Queued behind a turn that nobody watches, it could wait for an approval that nobody sees.
  if (unfinishedTurn(before))
    throw new Refusal(
      409,
      "The agent has not finished the message before this one. Answer it or stop it first.",
    );

  const replaces = earlier?.id;
  const key = keyOf({ messageId, hash, replaces });
  const turnId = await conversation
    .prompt(text, { key, replaces, attachments, holdRequests: true, collect: false })
    .stored()
    .catch(refuse({ "turn-not-replaceable": 409, "queue-full": 429 }));
  return { conversation, view: await readView(conversation), turnId };
}

/** Whether the client asks for a new answer in place of this one. If not, it has sent the same request again. */
function discards({ message, messageId, regenerates }: Posted, turn: ChatTurn, hash: string): boolean {
  const origin = originOf(turn);
  if (!regenerates) return messageId === message.id && hash !== origin.hash;
  const isRegenerating = turn.outcome === "running" && origin.replaces !== undefined;
  return messageId === turn.id || (!isRegenerating && (messageId ?? message.id) === message.id);
}

async function answer(conversation: ChatConversation, { message }: Posted): Promise<Reply> {
  const before = await readView(conversation);
  const turnId = message.id;
  if (!turnsOf(before).some(({ id }) => id === turnId))
    throw new Refusal(404, `This chat has no message ${turnId}.`);
  const sent = message.parts as Part[];
  for (const request of before.pending.filter((each) => each.turnId === turnId)) {
    const given = sent.map((part) => answerIn(part, request)).find((each) => each !== undefined);
    if (given === undefined) continue;
    await conversation.answer(request.id, given).catch((error: RollcallError) => {
      // Someone else was first, and the stream shows what they chose.
      if (error.code !== "request-not-found") refuse({ "invalid-option": 400 })(error);
    });
  }
  // Text that another stream began cannot be added to, so it is sent again.
  const isCut = sent.some((part) => "state" in part && part.state === "streaming");
  return {
    conversation,
    view: await readView(conversation),
    turnId,
    sent: isCut ? [{ type: "step-start" }] : sent,
  };
}

function answerIn(part: Part, request: PendingRequest): RequestAnswer | undefined {
  if (part.type !== "dynamic-tool") return undefined;
  if (request.kind === "permission") {
    if (part.state !== "approval-responded" || part.approval?.id !== request.id) return undefined;
    const approved: unknown = part.approval.approved;
    return approved === true ? "allow" : "deny";
  }
  if (part.toolCallId !== request.id) return undefined;
  if (part.state === "output-available") return (part.output ?? "deny") as RequestAnswer;
  return part.state === "output-error" ? "deny" : undefined;
}

function unfinishedTurn(view: ConversationView): ChatTurn | undefined {
  return turnsOf(view).find(({ outcome }) => outcome === "running");
}

/** Tells the client of errors with these codes, with these statuses. */
function refuse(statuses: Readonly<Record<string, number>>): (error: unknown) => never {
  return (error) => {
    const { code = "", message, hint } = error as Partial<RollcallError>;
    const status = statuses[code];
    throw status === undefined ? error : new Refusal(status, [message, hint].filter(Boolean).join("\n"));
  };
}
