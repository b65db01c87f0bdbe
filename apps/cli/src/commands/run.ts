import type { AgentEvent, Session, TurnResult } from "@rollcall/acp-client";
import type { ReachOptions } from "@rollcall/acp-runtime";
import { openSession } from "@rollcall/acp-runtime/session";
import { byteSizeOf, elapsedMs } from "@rollcall/helpers";
import { agentFlags, conversationFlags, ownerFlags, sessionFlags } from "../launch/flags.js";
import { readLaunch, withRecording } from "../launch/launch.js";
import { readSetup } from "../launch/setup.js";
import { masker } from "../output/channel.js";
import { type CommandSpec, formatFlag, type Invocation, strictFlag, timeoutFlag } from "../program/flags.js";
import type { Interrupts } from "../program/interrupts.js";
import { atTerminal } from "../prompts/at-terminal.js";
import type { Renderer } from "../render/renderer.js";
import { checkUseOfStdin, readPrompt, splitOperands, withAttachments } from "../run/prompt.js";
import { type RunFlags, type RunRequest, showTurn } from "../run/show.js";
import { asksForTask, taskFlags } from "../task/flags.js";

export const runCommand: CommandSpec = {
  name: "run",
  summary: "run one turn; - sends stdin as the prompt, or after it",
  operands: "[target] [prompt] [-]",
  takesArgv: true,
  flags: [
    formatFlag,
    {
      syntax: "--attach <file>",
      help: "send a file or a pipe with the prompt, or - for stdin",
      repeatable: true,
    },
    ...conversationFlags,
    ...ownerFlags,
    ...taskFlags,
    ...sessionFlags,
    strictFlag,
    ...agentFlags,
    timeoutFlag("give up after this long, start-up included"),
  ],
  examples: [
    'rollcall run demo "Hello"',
    'rollcall run kimi "Fix the failing test" --approve edits --allow "execute:npm test"',
    'git diff | rollcall run grok "Review this" -',
    'rollcall run claude "Fix the failing test" --approve all --until "npm test" --patch fix.patch',
    'rollcall run "Hello" -- my-agent --acp',
  ],
  // Imported from the start, since scripts call it in loops and every file adds to a start.
  load: async () => run,
};

async function run(invocation: Invocation<RunFlags>): Promise<number> {
  const { flags } = invocation;
  if (flags.detach) {
    return withRequest(invocation, new AbortController().signal, (await import("../run/detach.js")).detach);
  }
  // A task keeps its own time, which is stored with it and holds without this command.
  const timeout = flags.timeout && flags.timeout + (asksForTask(flags) ? 1 : 0);
  return showTurn({ ...flags, timeout }, (renderer, interrupts) =>
    withRequest(invocation, interrupts.cancel, (request) => runOnce(request, renderer, interrupts)),
  );
}

/** Reads the config, the prompt and the attachments, which last while `use` runs. */
async function withRequest<Result>(
  invocation: Invocation<RunFlags>,
  signal: AbortSignal,
  use: (request: RunRequest) => Promise<Result>,
): Promise<Result> {
  const { flags } = invocation;
  const setup = await readSetup(flags);
  const { name, ...source } = splitOperands(invocation, setup);
  const launch = await readLaunch(setup, name, invocation, {
    warmByDefault: setup.defaults.warm,
    isTask: asksForTask(flags),
  });
  checkUseOfStdin(source.readsStdin, flags, "put - after the prompt, or give --attach -");
  const prompt = await readPrompt(source, signal);
  return withAttachments(flags.attach ?? [], signal, (attachments) =>
    use({ ...launch, flags, prompt, attachments }),
  );
}

const mostLateBytes = 8 * 2 ** 20;
const mostNoiseReports = 5;
const longestNoise = 200;

/** Starts the agent, shows its turn or its task, and ends it. */
function runOnce(request: RunRequest, renderer: Renderer, interrupts: Interrupts): Promise<TurnResult> {
  const { handlers, event: onEvent } = atTerminal(renderer, {
    cwd: request.options.cwd,
    onInterrupt: interrupts.interrupt,
  });
  renderer.waiting(`Starting ${request.label}`);
  return withRecording(request.flags.record, async (tap) => {
    const options = { ...request.options, ...handlers, tap, onNoise: reportNoise(onEvent) };
    const run = asksForTask(request.flags) ? (await import("../task/run.js")).showTask : showPrompt;
    return run({ ...request, options }, { ...renderer, event: onEvent }, interrupts);
  });
}

async function showPrompt(
  request: RunRequest,
  renderer: Renderer,
  { cancel, kill }: Interrupts,
): Promise<TurnResult & { engine: string; durationMs: number }> {
  const { prompt, attachments, flags } = request;
  const startedAt = elapsedMs();
  const endAgent = new AbortController();
  let phase: "starting" | "turn" | "closing" = "starting";
  let lateBytes = 0;

  cancel.throwIfAborted();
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
    if (event.type !== "text") return renderer.event(event);
    // Such text is no part of the answer, but it is not dropped in silence.
    if (phase !== "closing") return renderer.event({ type: "notice", level: "info", text: event.text });
    return renderer.event({
      type: "notice",
      level: "warning",
      text: `Said after the turn had ended: ${event.text}`,
    });
  }

  const opened = await open(request, {
    ...request.options,
    signal: endAgent.signal,
    onEvent: onEventOutsideTurn,
  });
  try {
    phase = "turn";
    renderer.waiting("Working");
    // Only JSON repeats the answer at its end.
    const collect = flags.format === "json" || flags.format === "result";
    const turn = opened.session.prompt(prompt, {
      attachments,
      collect,
      signal: cancel,
      onEvent: renderer.event,
    });
    return { ...(await turn.result), engine: opened.engine, durationMs: Math.round(elapsedMs() - startedAt) };
  } finally {
    phase = "closing";
    await opened.close();
  }
}

async function open(
  { setup, session, stateDir, stored }: RunRequest,
  options: ReachOptions,
): Promise<{ session: Pick<Session, "prompt">; engine: string; close(): Promise<void> }> {
  if (session === undefined) return openSession({ ...options, setup });
  const conversation = await (await import("../conversations/choose.js"))
    .runtimeOf(setup, stateDir)
    .reach(session, options);
  try {
    // An owner starts its agent when the prompt's turn comes. A new conversation whose agent does not start is not kept.
    if (!stored || !("ownerPid" in conversation)) await conversation.start();
    return { session: conversation, engine: conversation.engine, close: () => conversation.close() };
  } catch (error) {
    await conversation.close({ keepQueue: true });
    throw error;
  }
}

/** Turns the first few lines that an agent prints among its frames into notices. */
function reportNoise(onEvent: (event: AgentEvent) => unknown): (line: string) => void {
  let reports = 0;
  return (line) => {
    if (!line.trim() || ++reports > mostNoiseReports) return;
    const sample = JSON.stringify(masker.mask(line).slice(0, longestNoise));
    onEvent({ type: "notice", level: "info", text: `Skipped output that is not ACP: ${sample}` });
  };
}
