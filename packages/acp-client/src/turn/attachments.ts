import { isUtf8 } from "node:buffer";
import { readFile, stat } from "node:fs/promises";
import { basename, extname, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import type { ContentBlock } from "@agentclientprotocol/sdk";
import { RollcallError } from "@rollcall/acp-transport";
import { lookUp, messageOf } from "@rollcall/acp-transport/internal";
import type { AgentContext } from "../agent/context.js";
import type { CapabilityName } from "../types/capabilities.js";
import type { Attachment } from "../types/turn.js";

const largestFileMiB = 32;

// The formats that model providers take.
const mediaTypes: Record<string, string> = {
  ".png": "image/png",
  ".jpg": "image/jpeg",
  ".jpeg": "image/jpeg",
  ".gif": "image/gif",
  ".webp": "image/webp",
  ".wav": "audio/wav",
  ".mp3": "audio/mpeg",
  ".ogg": "audio/ogg",
  ".flac": "audio/flac",
  ".m4a": "audio/mp4",
};

async function readAttached(path: string): Promise<Buffer> {
  try {
    const file = await stat(path);
    if (!file.isFile()) throw new Error("it is not a file");
    if (file.size > largestFileMiB * 2 ** 20) throw new Error(`it is larger than ${largestFileMiB} MiB`);
    return await readFile(path);
  } catch (cause) {
    throw new RollcallError("invalid-option", `Cannot attach ${path}: ${messageOf(cause)}.`, { cause });
  }
}

async function fromFile(path: string, embeds: boolean): Promise<Attachment> {
  const bytes = await readAttached(path);
  const mimeType = lookUp(mediaTypes, extname(path).toLowerCase());
  if (mimeType)
    return {
      type: mimeType.startsWith("image") ? "image" : "audio",
      mimeType,
      data: bytes.toString("base64"),
    };
  const uri = pathToFileURL(path).href;
  return embeds && isUtf8(bytes)
    ? { type: "resource", uri, text: new TextDecoder().decode(bytes) }
    : { type: "link", uri, name: basename(path) };
}

export async function attachmentBlock(
  attachment: Attachment,
  cwd: string,
  context: AgentContext,
): Promise<ContentBlock> {
  const needs = (capability: CapabilityName, what: string) => {
    if (!context.capabilities[capability])
      throw context.link.refusal("unsupported", `does not take ${what}.`);
  };
  switch (attachment.type) {
    case "file": {
      const read = await fromFile(resolve(cwd, attachment.path), context.capabilities.embeddedContext);
      return attachmentBlock(read, cwd, context);
    }
    case "image":
    case "audio":
      if (attachment.type === "image") needs("promptImage", "images");
      else needs("promptAudio", "audio");
      return { type: attachment.type, data: attachment.data, mimeType: attachment.mimeType };
    case "resource":
      needs("embeddedContext", "embedded resources");
      return {
        type: "resource",
        resource: { uri: attachment.uri, text: attachment.text, mimeType: attachment.mimeType },
      };
    case "link":
      return {
        type: "resource_link",
        uri: attachment.uri,
        name: attachment.name ?? basename(attachment.uri),
      };
    default:
      throw new RollcallError(
        "invalid-option",
        "An attachment's type is file, image, audio, resource or link.",
      );
  }
}
