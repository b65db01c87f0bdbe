import type { Setup } from "@rollcall/acp-host/setup";
import type { ConversationSummary, ReachOptions } from "@rollcall/acp-runtime";
import { recordTranscript } from "@rollcall/acp-transport";
import { usageError } from "../program/errors.js";
import type { Invocation } from "../program/flags.js";
import { type SessionFlags, toSpec } from "./flags.js";
import { chooseTarget } from "./setup.js";

/** What the flags of `run` and `chat` ask for. */
export interface Launch {
  setup: Setup;
  options: ReachOptions;
  /** Names the engine in messages. */
  label: string;
  /** The conversation's name, if it has one. */
  session?: string;
  /** The state folder that has its log. */
  stateDir?: string;
  /** That conversation, if it exists already. */
  stored?: ConversationSummary;
}

export async function readLaunch(
  setup: Setup,
  name: string | undefined,
  invocation: Invocation<SessionFlags>,
  { warmByDefault = false, isTask = false }: { warmByDefault?: boolean; isTask?: boolean } = {},
): Promise<Launch> {
  const { flags, argv } = invocation;
  const { detach, warmFor, record } = flags;
  if (flags.answerTimeout !== undefined && !detach) throw usageError("--answer-timeout goes with --detach");
  if (detach && flags.warm === false) throw usageError("Give either --detach or --no-warm");
  const wantsOwner = detach ?? flags.warm ?? (warmFor === undefined ? undefined : true);
  if ((flags.session ?? flags.continue ?? flags.resume) === undefined) {
    if (detach && !isTask)
      throw usageError(
        "--detach needs --session NAME",
        "A task needs none: give --until, --worktree or --timeout.",
      );
    if (flags.warm || warmFor !== undefined) throw usageError("--warm needs --session NAME");
    if (detach && record !== undefined) throw usageError("--record does not work through an owner process");
    const engine = chooseTarget(setup, { name, argv, host: flags.host });
    return { setup, label: engine.label, options: { ...toSpec(flags), engine } };
  }

  const { chooseConversation } = await import("../conversations/choose.js");
  const warm = wantsOwner ?? (warmByDefault && record === undefined);
  const { resume, ...chosen } = await chooseConversation(setup, name, invocation, warm);
  const { stored } = chosen;
  const host = flags.host ?? stored?.host;
  const engine =
    stored && name === undefined && argv.length === 0 ? undefined : chooseTarget(setup, { name, argv, host });
  const options = {
    ...toSpec({ ...flags, host }),
    engine,
    resume,
    warm,
    warmForMs: warmFor && warmFor * 1000,
  };
  return { setup, label: engine?.label ?? String(stored?.engine), options, ...chosen };
}

/** Keeps the transcript of `--record` open while `use` runs. */
export async function withRecording<Result>(
  file: string | undefined,
  use: (tap: ReachOptions["tap"]) => Promise<Result>,
): Promise<Result> {
  const recording = file === undefined ? undefined : recordTranscript(file);
  return use(recording?.tap).finally(() => recording?.close());
}
