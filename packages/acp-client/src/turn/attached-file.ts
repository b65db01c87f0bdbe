import { isUtf8 } from "node:buffer";
import { readFile, stat } from "node:fs/promises";
import { pathToFileURL } from "node:url";
import { RollcallError } from "@rollcall/acp-transport";
import { messageOf } from "@rollcall/helpers";
import type { Attachment } from "../types/turn.js";

const largestFileMiB = 32;

export async function readAttached(path: string): Promise<Buffer> {
  try {
    const file = await stat(path);
    if (!file.isFile()) throw new Error("it is not a file");
    if (file.size > largestFileMiB * 2 ** 20) throw new Error(`it is larger than ${largestFileMiB} MiB`);
    return await readFile(path);
  } catch (cause) {
    throw new RollcallError("invalid-option", `Cannot attach ${path}: ${messageOf(cause)}.`, { cause });
  }
}

export function contentsOf(path: string, bytes: Buffer): Attachment | undefined {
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
export function mediaTypeOf(bytes: Buffer, name = ""): string | undefined {
  const head = bytes.toString("latin1", 0, 16);
  const found =
    formats.find(([, , start]) => start.test(head)) ??
    formats.find(([, extensions]) => extensions.test(name));
  return found?.[0];
}
