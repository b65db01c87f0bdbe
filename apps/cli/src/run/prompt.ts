import { isUtf8 } from "node:buffer";
import { fstatSync } from "node:fs";
import { stat, writeFile } from "node:fs/promises";
import { basename, join, resolve } from "node:path";
import { type Attachment, RollcallError } from "@rollcall/acp-client";
import type { Setup } from "@rollcall/acp-host/setup";
import {
  createTemporaryFolder,
  messageOf,
  namesStdin,
  readBytes,
  type TemporaryFolder,
} from "@rollcall/helpers";
import { usageError, warn } from "../program/errors.js";
import type { Invocation } from "../program/flags.js";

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

/**
 * Checks the files of `--attach` before an agent has started or a conversation has stored the prompt.
 * Stdin and pipes are copied to files, which last while `use` runs.
 */
export async function withAttachments<Result>(
  paths: readonly string[],
  signal: AbortSignal,
  use: (attachments: Attachment[]) => Promise<Result>,
): Promise<Result> {
  const folders: TemporaryFolder[] = [];

  async function toFile(path: string): Promise<string> {
    if (!namesStdin(path)) {
      const found = await stat(path);
      if (found.size > maxInputMiB * 2 ** 20) throw new Error(`it is larger than ${maxInputMiB} MiB`);
      if (found.isFile()) return resolve(path);
      if (!found.isFIFO()) throw new Error("it is not a file or a pipe");
    }
    const bytes = await readBytes(path, maxInputMiB, signal);
    if (bytes.length === 0) warn(`${path} was empty, and is attached as an empty file.`);
    const folder = createTemporaryFolder("rollcall-attachment-");
    folders.push(folder);
    const copy = join(folder.path, namesStdin(path) ? "stdin" : basename(path));
    await writeFile(copy, bytes);
    return copy;
  }

  try {
    const attachments: Attachment[] = [];
    for (const typed of paths) {
      const source = typed === "-" ? "/dev/stdin" : typed;
      const path = await toFile(source).catch(({ code, message }: NodeJS.ErrnoException) => {
        const problem = code === "ENOENT" ? "there is no such file" : message;
        throw new RollcallError("invalid-option", `Cannot attach ${resolve(source)}: ${problem}`);
      });
      attachments.push({ type: "file", path });
    }
    return await use(attachments);
  } finally {
    await Promise.all(folders.map((folder) => folder.remove()));
  }
}
