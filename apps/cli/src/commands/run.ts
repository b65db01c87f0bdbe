import { RollcallError } from "@rollcall/acp-client";
import { type EngineFlags, engineOptions } from "../launch/engine-options.js";
import { openMachine } from "../launch/machine.js";
import { startRecording } from "../launch/recording.js";
import { type SessionFlags, sessionOptions } from "../launch/session-options.js";
import { readSetup } from "../launch/setup.js";
import { chooseEngine } from "../launch/target.js";
import { exitCodes, type WithPartial } from "../program/exit-codes.js";
import { type Interrupts, watchInterrupts } from "../program/interrupts.js";
import type { Invocation } from "../program/types.js";
import { createRenderer, type Format, type Renderer } from "../render/renderer.js";
import { findAttachments } from "../run/attachments.js";
import { oneTurn } from "../run/one-turn.js";
import { openFresh } from "../run/open.js";
import { readPrompt, splitOperands } from "../run/prompt.js";

interface RunFlags extends EngineFlags, SessionFlags {
  format?: Format;
  attach?: string[];
  session?: string;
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
  const { flags, argv } = invocation;
  const setup = await readSetup(flags);
  const { name, prompt } = splitOperands(invocation, setup);
  const conversation =
    flags.session === undefined
      ? undefined
      : await (await import("../conversations/for-run.js")).planConversation(
          setup,
          flags.session,
          { name, argv },
          flags,
        );
  const engine =
    conversation?.engine ?? chooseEngine(setup, { name, argv, remote: flags.host !== undefined });
  const plan = {
    engine,
    engineOptions: engineOptions(engine, flags, setup),
    sessionOptions: await sessionOptions(flags, setup),
    prompt: await readPrompt(prompt, interrupts.cancel),
    promptOptions: {
      attachments: flags.attach && (await findAttachments(flags.attach)),
      // Only JSON repeats the answer at its end.
      collect: flags.format === "json",
    },
    open: conversation?.open ?? openFresh,
  };

  const recording = startRecording(flags.record);
  plan.engineOptions.tap = recording.tap;
  const machine = await openMachine(setup, conversation?.host ?? flags.host, interrupts);
  try {
    interrupts.cancel.throwIfAborted();
    return await oneTurn({ ...plan, machine, renderer, interrupts });
  } finally {
    await machine.close();
    await recording.close();
  }
}

/** `performance.now()` counts from the start of this process, which the limit includes. */
function startDeadline(seconds: number, { interrupt }: Interrupts): NodeJS.Timeout {
  const expire = () =>
    interrupt(new RollcallError("timeout", `The turn did not end within ${seconds} s (--timeout)`));
  return setTimeout(expire, Math.max(0, seconds * 1000 - performance.now()));
}
