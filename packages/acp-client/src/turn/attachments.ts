import { isUtf8 } from "node:buffer";
import { readFile, stat } from "node:fs/promises";
import { basename, resolve } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import type { ContentBlock } from "@agentclientprotocol/sdk";
import { RollcallError } from "@rollcall/acp-transport";
import { messageOf } from "@rollcall/helpers";
import type { AgentContext } from "../agent/context.js";
import type { CapabilityName } from "../types/capabilities.js";
import type { Attachment } from "../types/turn.js";

const largestFileMiB = 32;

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

function contentsOf(path: string, bytes: Buffer): Attachment | undefined {
  const mimeType = mediaTypeOf(bytes, path) ?? "";
  const [type] = mimeType.split("/");
  if (type === "image" || type === "audio") return { type, mimeType, data: bytes.toString("base64") };
  if (mimeType || !isUtf8(bytes)) return undefined;
  return { type: "resource", uri: pathToFileURL(path).href, text: new TextDecoder().decode(bytes) };
}

/** Reads a file now, as an image, a sound or text. Any other file gives nothing, and can only be attached by its path. */
export async function readAttachment(path: string): Promise<Attachment | undefined> {
  return contentsOf(path, await readAttached(path));
}

async function fileBlock(path: string, context: AgentContext): Promise<ContentBlock> {
  const bytes = await readAttached(path);
  const mimeType = mediaTypeOf(bytes, path);
  const uri = pathToFileURL(path).href;
  if (mimeType === "application/pdf" && context.link.dialect.embedsPdf) {
    return { type: "resource", resource: { uri, mimeType, blob: bytes.toString("base64") } };
  }
  const contents = mimeType || context.capabilities.embeddedContext ? contentsOf(path, bytes) : undefined;
  if (contents) return attachmentBlock(contents, path, context);
  const readable = (await context.confined?.sandbox.share?.(path)) ?? path;
  return attachmentBlock(
    { type: "link", uri: pathToFileURL(readable).href, name: basename(path) },
    path,
    context,
  );
}

/** Providers refuse an image whose type is not that of its bytes. */
function trueType({ type, data, mimeType }: { type: string; data: string; mimeType: string }): string {
  const found = mediaTypeOf(Buffer.from(data.slice(0, 24), "base64"));
  return found?.startsWith(type) ? found : mimeType;
}

function linkFor(uri: string, { link }: AgentContext): string {
  return link.dialect.takesLinksAsPaths && uri.startsWith("file:///") ? `file://${fileURLToPath(uri)}` : uri;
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
    case "file":
      return fileBlock(resolve(cwd, attachment.path), context);
    case "image":
    case "audio":
      if (attachment.type === "image") needs("promptImage", "images");
      else needs("promptAudio", "audio");
      return { type: attachment.type, data: attachment.data, mimeType: trueType(attachment) };
    case "resource":
      needs("embeddedContext", "embedded resources");
      if (context.link.dialect.dropsResourceText)
        return {
          type: "text",
          text: `\n\n<attachment uri=${JSON.stringify(attachment.uri)}>\n${attachment.text}\n</attachment>`,
        };
      return {
        type: "resource",
        resource: { uri: attachment.uri, text: attachment.text, mimeType: attachment.mimeType },
      };
    case "link":
      return {
        type: "resource_link",
        uri: linkFor(attachment.uri, context),
        name: attachment.name ?? basename(attachment.uri),
      };
    default:
      throw new RollcallError(
        "invalid-option",
        "An attachment's type is file, image, audio, resource or link.",
      );
  }
}

// The formats that model providers take, and how a file of each begins.
const formats: readonly [mimeType: string, extensions: RegExp, start: RegExp][] = [
  ["image/png", /\.png$/i, /^\x89PNG\r\n/],
  ["image/jpeg", /\.jpe?g$/i, /^\xff\xd8\xff/],
  ["image/gif", /\.gif$/i, /^GIF8[79]a/],
  ["image/webp", /\.webp$/i, /^RIFF.{4}WEBP/s],
  ["audio/wav", /\.wav$/i, /^RIFF.{4}WAVE/s],
  ["audio/mpeg", /\.mp3$/i, /^(?:ID3[\x02-\x04]|\xff[\xf2\xf3\xfa\xfb])/],
  ["audio/ogg", /\.ogg$/i, /^OggS\0/],
  ["audio/flac", /\.flac$/i, /^fLaC[\0\x80]/],
  ["audio/mp4", /\.m4a$/i, /^.{4}ftypM4A/s],
  ["application/pdf", /\.pdf$/i, /^%PDF-\d/],
];

/** The type that the bytes show, and else the one that the file's name claims. */
function mediaTypeOf(bytes: Buffer, name = ""): string | undefined {
  const head = bytes.toString("latin1", 0, 16);
  const found =
    formats.find(([, , start]) => start.test(head)) ??
    formats.find(([, extensions]) => extensions.test(name));
  return found?.[0];
}
