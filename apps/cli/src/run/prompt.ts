import { addAbortSignal } from "node:stream";
import type { Setup } from "@rollcall/acp-host/setup";
import { usageError } from "../program/exit-codes.js";

const maxPromptBytes = 32 * 1024 * 1024;
/** The look-up ignores punctuation, but `/review` is a prompt even beside an engine called review. */
const nameLike = /^[\w .-]{1,64}$/;
const form = 'Write rollcall run TARGET "PROMPT", or - for a prompt on stdin.';

/** Tells the engine's name from the prompt. One operand is the prompt, unless it names an engine. */
export function splitOperands(
  { operands, argv }: { operands: string[]; argv: string[] },
  setup: Setup,
): { name?: string; prompt: string } {
  const [first, second] = operands;
  if (second !== undefined) return { name: first, prompt: second };
  if (first === undefined) throw usageError("There is no prompt", form);
  if (namesEngine(setup, first)) {
    // Else `run ENGINE -- make it faster` would start make.
    const why = argv.length > 0 ? ": what follows -- is a command to start, and never a prompt" : "";
    throw usageError(`There is no prompt for ${first}${why}`, form);
  }
  return { prompt: first };
}

/** By any spelling that works as a target. */
function namesEngine(setup: Setup, operand: string): boolean {
  if (setup.engines.some(({ id }) => id === operand)) return true;
  try {
    return nameLike.test(operand) && Boolean(setup.engine(operand));
  } catch {
    return false;
  }
}

/** The prompt itself, or stdin for `-`. */
export async function readPrompt(operand: string, signal: AbortSignal): Promise<string> {
  const prompt = operand === "-" ? await readStdin(signal) : operand;
  if (!prompt.trim()) throw usageError("The prompt is empty");
  return prompt;
}

async function readStdin(signal: AbortSignal): Promise<string> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of addAbortSignal(signal, process.stdin) as AsyncIterable<Buffer>) {
    size += chunk.length;
    if (size > maxPromptBytes)
      throw usageError("The prompt on stdin is over 32 MiB", "Name the file in the prompt.");
    chunks.push(chunk);
  }
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(Buffer.concat(chunks));
  } catch {
    throw usageError("The prompt on stdin is not UTF-8 text", "Send any other file with --attach.");
  }
}
