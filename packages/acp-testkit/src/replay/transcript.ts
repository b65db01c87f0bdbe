import { readFileSync } from "node:fs";
import type { Frame } from "../server/types.js";

export interface Entry {
  line: number;
  /** `in` is from the agent to the client. */
  dir: "in" | "out";
  frame: Frame;
}

export function readTranscript(file: string): Entry[] {
  const lines = new TextDecoder().decode(readFileSync(file)).split("\n");
  return lines.flatMap((text, index) => (text.trim() ? [readEntry(text, index + 1)] : []));
}

function readEntry(text: string, line: number): Entry {
  try {
    const { dir, frame } = JSON.parse(text);
    if ((dir === "in" || dir === "out") && frame instanceof Object) return { line, dir, frame };
  } catch {
    // Reported below, with its line.
  }
  throw new Error(`line ${line} is not of the form {"dir":"in"|"out","frame":{...}}`);
}
