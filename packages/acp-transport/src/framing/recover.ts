import { isEscaped } from "@rollcall/helpers";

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
