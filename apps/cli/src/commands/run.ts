import { RollcallError } from "@rollcall/acp-client";
import type { SessionFlags } from "../launch/flags.js";
import { planLaunch, withHost } from "../launch/launch.js";
import { readSetup } from "../launch/setup.js";
import { exitCodes, type WithPartial } from "../program/exit-codes.js";
import { type Interrupts, watchInterrupts } from "../program/interrupts.js";
import type { Invocation } from "../program/types.js";
import { createRenderer } from "../render/create-renderer.js";
import type { Format, Renderer } from "../render/renderer.js";
import { findAttachments } from "../run/attachments.js";
import { oneTurn } from "../run/one-turn.js";
import { chooseOpener } from "../run/open.js";
import { readPrompt, splitOperands } from "../run/prompt.js";

interface RunFlags extends SessionFlags {
  format?: Format;
  attach?: string[];
  timeout?: number;
}

export async function run(invocation: Invocation<RunFlags>): Promise<number> {
  const { format = "text", cwd, timeout } = invocation.flags;
  const renderer = await createRenderer(format, { cwd });
  const interrupts = watchInterrupts();
  const deadline = timeout ? startDeadline(timeout, interrupts) : undefined;
  try {
    const result = await runTurn(invocation, renderer, interrupts);
    renderer.end(result);
    return result.outcome === "completed" ? exitCodes.ok : exitCodes.otherOutcome;
  } catch (error) {
    renderer.end();
    // Whatever failed after an interruption failed because of it.
    const { aborted, reason } = interrupts.cancel;
    throw aborted ? Object.assign(reason as Error, { partial: (error as WithPartial).partial }) : error;
  } finally {
    clearTimeout(deadline);
    interrupts.release();
  }
}

async function runTurn(invocation: Invocation<RunFlags>, renderer: Renderer, interrupts: Interrupts) {
  const { flags } = invocation;
  const setup = await readSetup(flags);
  const { name, prompt } = splitOperands(invocation, setup);
  const plan = await planLaunch(setup, name, invocation);
  const turn = {
    prompt: await readPrompt(prompt, interrupts.cancel),
    promptOptions: {
      attachments: flags.attach && (await findAttachments(flags.attach)),
      // Only JSON repeats the answer at its end.
      collect: flags.format === "json",
    },
    open: await chooseOpener(flags),
  };
  return withHost(plan, (launch) => oneTurn({ ...launch, ...turn, renderer, interrupts }), interrupts);
}

/** `performance.now()` counts from the start of this process, which the limit includes. */
function startDeadline(seconds: number, { interrupt }: Interrupts): NodeJS.Timeout {
  const expire = () =>
    interrupt(new RollcallError("timeout", `The turn did not end within ${seconds} s (--timeout)`));
  return setTimeout(expire, Math.max(0, seconds * 1000 - performance.now()));
}
