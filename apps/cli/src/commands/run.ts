import { RollcallError, type TurnResult } from "@rollcall/acp-client";
import type { SessionFlags } from "../launch/flags.js";
import { planLaunch, withChosenConversation, withHost } from "../launch/launch.js";
import { readSetup } from "../launch/setup.js";
import { usageError, type WithPartial } from "../program/errors.js";
import { exitCodeForResult } from "../program/exit-codes.js";
import { type Interrupts, watchInterrupts } from "../program/interrupts.js";
import type { Invocation } from "../program/types.js";
import { createRenderer } from "../render/create-renderer.js";
import type { Format, Renderer } from "../render/renderer.js";
import { warnOfUnapproved } from "../render/unapproved.js";
import { withAttachments } from "../run/attachments.js";
import { oneTurn } from "../run/one-turn.js";
import { chooseOpener } from "../run/open.js";
import { readPrompt, splitOperands } from "../run/prompt.js";
import { checkUseOfStdin } from "../run/stdin.js";
import { givenTaskFlag, type TaskFlags } from "../task/flags.js";

export interface RunFlags extends SessionFlags, TaskFlags {
  format?: Format;
  attach?: string[];
  timeout?: number;
  strict?: boolean;
}

export async function run(invocation: Invocation<RunFlags>): Promise<number> {
  const taskFlag = givenTaskFlag(invocation.flags);
  if (taskFlag && invocation.flags.detach) {
    throw usageError(
      `${taskFlag} cannot go with --detach, since this command is what would see to it`,
      "Use --warm, and put the command in the background.",
    );
  }
  if (invocation.flags.detach) return (await import("../conversations/owner/detach.js")).detach(invocation);
  return showTurn(invocation.flags, (renderer, interrupts) => runTurn(invocation, renderer, interrupts));
}

/** Shows a turn in the format that was asked for, and gives its exit code. */
export async function showTurn(
  flags: RunFlags,
  work: (renderer: Renderer, interrupts: Interrupts) => Promise<TurnResult>,
): Promise<number> {
  const { format = "text", cwd, timeout, schema } = flags;
  const renderer = await createRenderer(format, { cwd, typed: schema !== undefined });
  const interrupts = watchInterrupts();
  const deadline = timeout ? startDeadline(timeout, interrupts) : undefined;
  try {
    const result = await work(renderer, interrupts);
    renderer.end(result);
    return exitCodeForResult(result, flags);
  } catch (error) {
    renderer.end();
    const { partial } = error as WithPartial;
    if (partial) warnOfUnapproved(partial);
    // Whatever failed after an interruption failed because of it.
    const { aborted, reason } = interrupts.cancel;
    throw aborted ? Object.assign(reason as Error, { partial }) : error;
  } finally {
    clearTimeout(deadline);
    interrupts.release();
  }
}

async function runTurn(given: Invocation<RunFlags>, renderer: Renderer, interrupts: Interrupts) {
  const setup = await readSetup(given.flags);
  const { name, ...source } = splitOperands(given, setup);
  const invocation = await withChosenConversation(setup, name, given);
  const { flags } = invocation;
  const plan = await planLaunch(setup, name, invocation);
  checkUseOfStdin(source.readsStdin, flags, "put - after the prompt, or give --attach -");
  const prompt = await readPrompt(source, interrupts.cancel);
  const open = await chooseOpener(flags);
  return withAttachments(flags.attach ?? [], interrupts.cancel, async (attachments) => {
    // Only JSON repeats the answer at its end.
    const promptOptions = { attachments, collect: flags.format === "json" || flags.format === "result" };
    const turn = { prompt, promptOptions, open, renderer, interrupts };
    const tasks = givenTaskFlag(flags) ? await import("../task/prepare.js") : undefined;
    const task = await tasks?.prepareRunTask(flags, { ...plan, ...turn }, interrupts.cancel);
    const running = withHost(plan, (launch) => oneTurn({ ...launch, ...turn, task }), interrupts);
    return running.finally(() => task?.close());
  });
}

/** `performance.now()` counts from the start of this process, which the limit includes. */
function startDeadline(seconds: number, { interrupt }: Interrupts): NodeJS.Timeout {
  const expire = () =>
    interrupt(new RollcallError("timeout", `The turn did not end within ${seconds} s (--timeout)`));
  return setTimeout(expire, Math.max(0, seconds * 1000 - performance.now()));
}
