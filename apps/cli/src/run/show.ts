import { type Attachment, RollcallError, TurnError, type TurnResult } from "@rollcall/acp-client";
import type { SessionFlags } from "../launch/flags.js";
import type { Launch } from "../launch/launch.js";
import { jsonLine, stderr, stdout } from "../output/channel.js";
import { exitCodeForResult, exitCodes } from "../program/errors.js";
import { type Interrupts, watchInterrupts } from "../program/interrupts.js";
import { createRenderer } from "../render/create-renderer.js";
import { warnOfUnapproved } from "../render/explain.js";
import type { Format, Renderer } from "../render/renderer.js";
import type { TaskFlags } from "../task/flags.js";

export interface ShowFlags {
  format?: Format;
  cwd?: string;
  schema?: string;
  timeout?: number;
  strict?: boolean;
}

export interface RunFlags extends SessionFlags, TaskFlags, ShowFlags {
  attach?: string[];
}

export interface RunRequest extends Launch {
  flags: RunFlags;
  prompt: string;
  attachments: Attachment[];
}

/** Shows a turn or a task in the format that was asked for, and gives its exit code. */
export async function showTurn(
  flags: ShowFlags,
  work: (renderer: Renderer, interrupts: Interrupts) => Promise<TurnResult>,
): Promise<number> {
  const { format = "text", cwd, timeout, schema } = flags;
  const renderer = await createRenderer(format, { cwd, typed: schema !== undefined });
  const interrupts = watchInterrupts();
  const deadline = timeout ? startDeadline(timeout, interrupts) : undefined;
  let result: TurnResult | undefined;
  try {
    result = await work(renderer, interrupts);
    interrupts.cancel.throwIfAborted();
    renderer.end(result);
    return exitCodeForResult(result, flags);
  } catch (error) {
    renderer.end();
    const partial = error instanceof TurnError ? error.partial : result;
    if (partial) warnOfUnapproved(partial);
    // Whatever failed after an interruption failed because of it.
    const { aborted, reason } = interrupts.cancel;
    throw aborted ? Object.assign(reason as RollcallError, { partial }) : error;
  } finally {
    clearTimeout(deadline);
    interrupts.release();
  }
}

/** Prints the id of what goes on in the background. */
export function reportDetached(format: Format | undefined, id: string, json: object, advice: string): number {
  stdout.write(format === "json" || format === "result" ? jsonLine(json) : `${id}\n`);
  if ((format ?? "text") === "text") stderr.write(stderr.style.dim(`${advice}\n`));
  return exitCodes.ok;
}

/** `performance.now()` counts from the start of this process, which the limit includes. */
function startDeadline(seconds: number, { interrupt }: Interrupts): NodeJS.Timeout {
  const expire = () =>
    interrupt(new RollcallError("timeout", `The turn did not end within ${seconds} s (--timeout)`));
  return setTimeout(expire, Math.max(0, seconds * 1000 - performance.now()));
}
