import { isEscaped } from "@rollcall/helpers";

export interface Envelope {
  jsonrpc: "2.0";
  id?: unknown;
  method?: string;
  params?: unknown;
  result?: unknown;
  error?: unknown;
}

/** One envelope, or a batch that holds at least one. */
export type Frame = Envelope | unknown[];

/** The version is required, because a JSON log line may well have an `id`, a `method` or an `error`. */
export function isEnvelope(value: unknown): value is Envelope {
  if (typeof value !== "object" || value === null) return false;
  const { jsonrpc, method, id } = value as Record<string, unknown>;
  if (jsonrpc !== "2.0") return false;
  if (id === undefined) return typeof method === "string";
  const isId = typeof id === "number" || typeof id === "string" || id === null;
  return isId && (typeof method === "string" || method === undefined);
}

export function parseFrame(text: string): Frame | undefined {
  try {
    const value: unknown = JSON.parse(text);
    return isEnvelope(value) || (Array.isArray(value) && value.some(isEnvelope)) ? value : undefined;
  } catch {
    return undefined;
  }
}

const ESCAPE = "\u001b";

/**
 * Takes apart a line that is no frame as a whole: frames, and the text that was glued to them, in order.
 * It reads backwards, since a frame ends its line whereas the text before it can be anything.
 */
export function recoverFrames<Parsed extends object>(
  line: string,
  parseFrame: (text: string) => Parsed | undefined,
): (Parsed | string)[] {
  const parts: (Parsed | string)[] = [];
  let rest = line;
  while (rest.lastIndexOf('"jsonrpc"') !== -1) {
    const end = endOfLastValue(rest);
    const suffix = rest.slice(end).trim();
    // A frame with words after it is being quoted by a log line.
    if (suffix !== "" && !suffix.startsWith(ESCAPE)) break;
    const start = startOfValue(rest, end);
    const frame = start === undefined ? undefined : parseFrame(rest.slice(start, end));
    if (!frame) break;
    parts.push(suffix, frame);
    rest = rest.slice(0, start);
  }
  parts.push(rest.trim());
  return parts.filter((part) => part !== "").reverse();
}

function endOfLastValue(text: string): number {
  const end = text.lastIndexOf("}") + 1;
  const batchEnd = /^\s*\]/.exec(text.slice(end));
  return end + (batchEnd?.[0].length ?? 0);
}

function startOfValue(text: string, end: number): number | undefined {
  let depth = 0;
  let inString = false;
  for (let index = end - 1; index >= 0; index--) {
    const character = text[index];
    if (character === '"' && !isEscaped(text, index)) inString = !inString;
    else if (inString) continue;
    else if (character === "}" || character === "]") depth++;
    else if ((character === "{" || character === "[") && --depth === 0) return index;
  }
  return undefined;
}
