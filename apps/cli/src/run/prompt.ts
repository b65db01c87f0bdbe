import { isUtf8 } from "node:buffer";
import { fstatSync } from "node:fs";
import type { Setup } from "@rollcall/acp-host/setup";
import { messageOf, namesStdin, readBytes } from "@rollcall/helpers";
import { usageError } from "../program/errors.js";
import { warn } from "../program/report.js";
import type { Invocation } from "../program/types.js";

export const maxInputMiB = 32;
/** The look-up ignores punctuation, but `/review` is a prompt even beside an engine called review. */
const nameLike = /^[\w .-]{1,64}$/;
const form = 'Write rollcall run TARGET "PROMPT", or - for a prompt on stdin.';

export interface PromptSource {
  /** The prompt as it was typed. There is none when stdin is all of it. */
  typed?: string;
  readsStdin: boolean;
}

/** Tells the engine's name from the prompt. One operand is the prompt, unless it names an engine. */
export function splitOperands(
  { operands, argv, flags }: Invocation<{ host?: string }>,
  setup: Setup,
): PromptSource & { name?: string } {
  const [first, second, third] = operands;
  if (third !== undefined) {
    if (third === "-" && second !== "-") return { name: first, typed: second, readsStdin: true };
    throw usageError("Too many arguments for run", `Put quotes around text with spaces. ${form}`);
  }
  if (first !== undefined && second === "-") {
    return { [readsAsPrompt(setup, first, { argv, flags }) ? "typed" : "name"]: first, readsStdin: true };
  }
  if (second !== undefined) return { name: first, typed: second, readsStdin: false };
  if (first === undefined) throw usageError("There is no prompt", form);
  if (namesEngine(setup, first)) {
    // Else `run ENGINE -- make it faster` would start make.
    const why = argv.length > 0 ? ": what follows -- is a command to start, and never a prompt" : "";
    throw usageError(`There is no prompt for ${first}${why}`, form);
  }
  return first === "-" ? { readsStdin: true } : { typed: first, readsStdin: false };
}

/** For an operand that could be either. A single word is taken for an engine, so that a mistyped name is an error. */
export function readsAsPrompt(
  setup: Setup,
  operand: string,
  { argv, flags }: Pick<Invocation<{ host?: string }>, "argv" | "flags">,
): boolean {
  return (
    (argv.length > 0 || (/\s/.test(operand) && flags.host === undefined)) && !namesEngine(setup, operand)
  );
}

/** By any spelling that works as a target. */
export function namesEngine(setup: Setup, operand: string): boolean {
  if (setup.engines.some(({ id }) => id === operand) || /^wss?:\/\/\S+$/i.test(operand)) return true;
  try {
    return nameLike.test(operand) && Boolean(setup.engine(operand));
  } catch {
    return false;
  }
}

/** What was typed, and then stdin if `-` asked for it. */
export async function readPrompt({ typed, readsStdin }: PromptSource, signal: AbortSignal): Promise<string> {
  const parts = [typed, readsStdin ? await readStdin(signal) : undefined];
  const prompt = parts.filter((part) => part?.trim()).join("\n\n");
  if (!prompt) throw usageError("The prompt is empty");
  if (readsStdin && prompt === typed) warn("Stdin was empty, so the prompt is sent alone.");
  return prompt;
}

async function readStdin(signal: AbortSignal): Promise<string> {
  const bytes = await readBytes("/dev/stdin", maxInputMiB, signal).catch((error: unknown) => {
    const hint = error instanceof RangeError ? "Name the file in the prompt." : undefined;
    throw usageError(`Cannot read the prompt on stdin: ${messageOf(error)}`, hint);
  });
  if (isUtf8(bytes)) return new TextDecoder().decode(bytes);
  throw usageError("The prompt on stdin is not UTF-8 text", "Send any other data with --attach -.");
}

/**
 * Stdin is read only when asked, since scripts call `run` inside `while read` loops. It can be read once,
 * and the user is told when it seems to hold something that will not be sent.
 */
export function checkUseOfStdin(forPrompt: boolean, flags: object, howToSend: string): void {
  const usesOfStdin = ([flag, value]: [string, unknown]) =>
    [value]
      .flat()
      .filter(
        (path) => typeof path === "string" && (namesStdin(path) || (flag === "attach" && path === "-")),
      );
  const readers = Object.entries(flags).flatMap(usesOfStdin).length + (forPrompt ? 1 : 0);
  if (readers > 1) throw usageError("Stdin is asked for twice, and can be read only once");
  if (readers === 0 && seemsToHoldInput()) warn(`stdin was not sent. To send it, ${howToSend}`);
}

/** A socket does not count, because that is what Node gives a child whether or not it has anything to say. */
function seemsToHoldInput(): boolean {
  try {
    const stdin = fstatSync(0);
    return stdin.isFIFO() || (stdin.isFile() && stdin.size > 0);
  } catch {
    return false;
  }
}
