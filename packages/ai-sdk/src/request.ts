import type { Attachment } from "@rollcall/acp-client";
import * as z from "zod/mini";

/** A fault of the client's, which it is told of. Any other error is the server's own, and is thrown. */
export class Refusal extends Error {
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

export interface PostedMessage {
  id: string;
  role: string;
  parts: { type: string; [field: string]: unknown }[];
}

export interface Posted {
  chatId: string;
  /** A prompt, or else a reply with the user's answers in it. The history is the log's, so no other message is read. */
  message: PostedMessage;
  regenerates: boolean;
  /** The message that is edited, regenerated or answered, where the client names one. */
  messageId?: string;
}

const id = z.string().check(z.regex(/^\S{1,200}$/));
const bodyShape = z.object({
  id,
  messages: z.array(z.looseObject({ id: z.string() })).check(z.minLength(1)),
  trigger: z.optional(z.enum(["submit-message", "regenerate-message"])),
  messageId: z.optional(id),
});
const messageShape = z.object({
  id,
  role: z.enum(["user", "assistant"]),
  parts: z.array(z.looseObject({ type: z.string() })),
});
const textShape = z.object({ text: z.string() });
const fileShape = z.object({ url: z.string(), mediaType: z.string(), filename: z.optional(z.string()) });

/** Reads what `DefaultChatTransport` posts. Other fields are the app's, and never reach the agent. */
export async function readPosted(request: Request, maxBytes: number): Promise<Posted> {
  // Another site's page can post text with the user's cookies, but not JSON.
  if (!/^application\/json\s*(;|$)/i.test(request.headers.get("content-type") ?? ""))
    throw new Refusal(415, "The content type must be application/json.");
  const { id: chatId, messages, trigger, messageId } = parse(bodyShape, await readJson(request, maxBytes));
  const message = parse(messageShape, messages.findLast(({ id }) => id === messageId) ?? messages.at(-1));
  return { chatId, message, regenerates: trigger === "regenerate-message", messageId };
}

async function readJson(request: Request, maxBytes: number): Promise<unknown> {
  let size = 0;
  const limit = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, controller) {
      size += chunk.length;
      if (size > maxBytes) throw new Refusal(413, `The request is larger than ${maxBytes} bytes.`);
      controller.enqueue(chunk);
    },
  });
  return new Response(request.body?.pipeThrough(limit)).json().catch((error: unknown) => {
    throw error instanceof Refusal ? error : new Refusal(400, "The request is not JSON.");
  });
}

function parse<Value>(shape: z.ZodMiniType<Value>, given: unknown): Value {
  const { data, error } = shape.safeParse(given);
  if (!error) return data;
  const fields = error.issues.map(({ path }) => path.join(".") || "the body");
  throw new Refusal(400, `The request is not what useChat sends. Look at: ${fields.join(", ")}.`);
}

export async function toPrompt(
  { parts }: PostedMessage,
  commands: readonly string[],
): Promise<{ text: string; attachments: Attachment[] }> {
  const texts: string[] = [];
  const attachments: Attachment[] = [];
  for (const part of parts) {
    if (part.type === "text") texts.push(parse(textShape, part).text);
    else if (part.type === "file") attachments.push(await toAttachment(parse(fileShape, part)));
    else if (part.type === "data-attachment")
      throw new Refusal(400, "The files of this message are not stored. Attach them again.");
    else throw new Refusal(400, `An agent cannot take a part of the type ${part.type}.`);
  }
  const text = texts.join("\n\n");
  if (text.trim() === "" && attachments.length === 0) throw new Refusal(400, "The message is empty.");
  // Commands such as /model and /yolo change the engine's settings. A path such as /etc/hosts is no command.
  const [, command] = /^\/\s*([^\s/]+)(?:\s|$)/.exec(text.trim()) ?? [];
  if (command !== undefined && !commands.includes(command))
    throw new Refusal(
      403,
      `The command /${command} is not allowed. To send it as text, start with another word.`,
    );
  return { text, attachments };
}

async function toAttachment({
  url,
  mediaType,
  filename = "file",
}: z.infer<typeof fileShape>): Promise<Attachment> {
  // Any other address would let a client read the server's files, or its network.
  if (!url.startsWith("data:"))
    throw new Refusal(400, `Send ${filename} as a data: URL. Links are not followed.`);
  const response = await fetch(url).catch(() => {
    throw new Refusal(400, `The data: URL of ${filename} is damaged.`);
  });
  const bytes = await response.arrayBuffer();
  const [type] = mediaType.split("/");
  if ((type === "image" && mediaType !== "image/svg+xml") || type === "audio")
    return { type, mimeType: mediaType, data: Buffer.from(bytes).toString("base64") };
  try {
    const text = new TextDecoder("utf-8", { fatal: true }).decode(bytes);
    return { type: "resource", uri: `attachment:${encodeURIComponent(filename)}`, text, mimeType: mediaType };
  } catch {
    throw new Refusal(415, `${filename} is not an image, a sound or UTF-8 text.`);
  }
}
