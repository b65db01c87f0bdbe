import type { AgentEvent, PromptOptions, TurnResult } from "@rollcall/acp-client";
import type { PreparedTask } from "@rollcall/acp-task/internal";
import { byteSizeOf, elapsedMs } from "@rollcall/helpers";
import type { Launch } from "../launch/launch.js";
import type { WithPartial } from "../program/errors.js";
import type { Interrupts } from "../program/interrupts.js";
import { atTerminal } from "../prompts/at-terminal.js";
import type { Renderer } from "../render/renderer.js";
import { reportNoise } from "./noise.js";
import type { Promptable } from "./open.js";

const mostLateBytes = 8 * 2 ** 20;

export interface TurnPlan extends Launch {
  open(this: void, launch: Launch): Promise<Promptable>;
  prompt: string;
  promptOptions: PromptOptions;
  /** Takes the place of the plain turn, when a flag asks for one. */
  task?: PreparedTask<unknown>;
  renderer: Renderer;
  interrupts: Interrupts;
}

/** Starts the agent, shows its turn, and ends it. An interruption rejects, with as much as there was. */
export async function oneTurn(plan: TurnPlan): Promise<TurnResult> {
  const { engine, engineOptions, sessionOptions, renderer } = plan;
  const { cancel, kill, interrupt } = plan.interrupts;
  const { handlers, event: onEvent } = atTerminal(renderer, {
    cwd: engineOptions.cwd,
    onInterrupt: interrupt,
  });
  const startedAt = elapsedMs();
  const endAgent = new AbortController();
  let phase: "starting" | "turn" | "closing" = "starting";
  let lateBytes = 0;

  kill.addEventListener("abort", () => endAgent.abort());
  cancel.addEventListener("abort", () => {
    if (phase === "turn") renderer.waiting("Cancelling; Ctrl-C again ends the agent");
    else endAgent.abort();
  });

  function onEventOutsideTurn(event: AgentEvent) {
    if (event.replay) return undefined;
    // Nothing holds back an agent that is being closed, so one that floods is ended at once.
    if (phase === "closing") lateBytes += byteSizeOf(event);
    if (lateBytes > mostLateBytes) endAgent.abort();
    if (event.type !== "text") return onEvent(event);
    // Such text is no part of the answer, but it is not dropped in silence.
    if (phase !== "closing") return onEvent({ type: "notice", level: "info", text: event.text });
    return onEvent({
      type: "notice",
      level: "warning",
      text: `Said after the turn had ended: ${event.text}`,
    });
  }

  function onRetry() {
    renderer.end();
    renderer.waiting("Working");
  }

  renderer.waiting(`Starting ${engine.label}`);
  const session = await plan.open({
    ...plan,
    engineOptions: { ...engineOptions, signal: endAgent.signal, onNoise: reportNoise(onEvent) },
    sessionOptions: {
      ...sessionOptions,
      ...plan.task?.sessionOptions,
      ...handlers,
      onEvent: onEventOutsideTurn,
    },
  });

  try {
    phase = "turn";
    renderer.waiting("Working");
    const turn = await (plan.task?.run(session, { onEvent, onRetry }) ??
      session.prompt(plan.prompt, { ...plan.promptOptions, signal: cancel, onEvent }).result);
    const model = session.model ?? engineOptions.endpoint?.model;
    const result = {
      ...turn,
      engine: engine.id,
      model,
      durationMs: Math.round(elapsedMs() - startedAt),
    };
    if (cancel.aborted) throw Object.assign(cancel.reason as WithPartial, { partial: result });
    return result;
  } finally {
    phase = "closing";
    await session.close();
  }
}
