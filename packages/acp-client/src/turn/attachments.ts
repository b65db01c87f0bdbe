import { basename, resolve } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import type { ContentBlock } from "@agentclientprotocol/sdk";
import { RollcallError } from "@rollcall/acp-transport";
import type { AgentContext } from "../agent/context.js";
import type { CapabilityName } from "../types/capabilities.js";
import type { Attachment } from "../types/turn.js";
import { contentsOf, mediaTypeOf, readAttached } from "./attached-file.js";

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
