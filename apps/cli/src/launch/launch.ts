import type { Host } from "@rollcall/acp-host";
import { planSession, type SessionPlan, type Setup } from "@rollcall/acp-host/setup";
import type { StoredConversation } from "@rollcall/acp-runtime";
import type { OwnerPlan, Purpose } from "../conversations/owner/types.js";
import { maskSecretsOf } from "../output/secret.js";
import { usageError } from "../program/errors.js";
import type { Interrupts } from "../program/interrupts.js";
import { warn } from "../program/report.js";
import type { Invocation } from "../program/types.js";
import { type SessionFlags, toRequest } from "./flags.js";
import { reachHost } from "./host.js";
import { startRecording } from "./recording.js";
import { chooseTarget } from "./target.js";

/** All that `run` and `chat` decide before anything starts. */
export interface LaunchPlan extends SessionPlan {
  setup: Setup;
  hostName: string | undefined;
  /** The conversation that `--session` names, if it exists already. */
  stored: StoredConversation | undefined;
  /** Set when that conversation runs in an owner process. */
  owner?: OwnerPlan;
  record: string | undefined;
  /** The agent's own session that a new conversation picks up. */
  resume: string | undefined;
}

/** A plan whose host is ready. */
export interface Launch extends LaunchPlan {
  host: Host;
}

/** Puts `--session` in place of `--continue`, and beside `--resume`. */
export async function withChosenConversation<Flags extends SessionFlags>(
  setup: Setup,
  name: string | undefined,
  invocation: Invocation<Flags>,
): Promise<Invocation<Flags>> {
  const { flags } = invocation;
  if (!flags.continue && flags.resume === undefined) return invocation;
  const { chooseConversation } = await import("../conversations/choose.js");
  return { ...invocation, flags: { ...flags, ...(await chooseConversation(setup, name, invocation)) } };
}

export async function planLaunch(
  setup: Setup,
  name: string | undefined,
  { flags, argv }: Invocation<SessionFlags>,
  purpose: Purpose = "run",
): Promise<LaunchPlan> {
  const { stored, owner } = await findConversation(
    setup,
    { operands: name === undefined ? [] : [name], flags, argv },
    purpose,
  );
  const hostName = flags.host ?? stored?.host;
  const engine = owner?.ownersEngine ?? chooseTarget(setup, { name, argv, host: hostName }, stored);
  const earlier = stored?.engine === engine.id ? stored.settings : undefined;
  // A conversation's own sandbox takes the place of the config's, and the flags add to it.
  const defaults = { ...setup.defaults, sandbox: stored?.settings.sandbox ?? setup.defaults.sandbox };
  const request = { ...toRequest({ ...flags, host: hostName }), engine };
  const session = await planSession({ ...setup, defaults }, request, earlier);
  for (const warning of session.warnings) warn(warning);
  maskSecretsOf(session);
  return {
    ...session,
    setup,
    hostName,
    stored,
    owner,
    record: flags.record,
    resume: stored ? undefined : flags.resume,
  };
}

async function findConversation(
  setup: Setup,
  invocation: Invocation<SessionFlags>,
  purpose: Purpose,
): Promise<Pick<LaunchPlan, "stored" | "owner">> {
  const { session, warm, warmFor, answerTimeout, detach } = invocation.flags;
  if (answerTimeout !== undefined && !detach) throw usageError("--answer-timeout goes with --detach");
  if (session !== undefined) {
    return (await import("../conversations/plan.js")).planConversation(setup, session, invocation, purpose);
  }
  if (warm || warmFor !== undefined)
    throw usageError(`${detach ? "--detach" : "--warm"} needs --session NAME`);
  return { stored: undefined };
}

/** Keeps the transcript and the host open while `use` runs. An owner process reaches the host itself. */
export async function withHost<Result>(
  plan: LaunchPlan,
  use: (launch: Launch) => Promise<Result>,
  interrupts?: Interrupts,
): Promise<Result> {
  const recording = startRecording(plan.record);
  const host = await reachHost(plan.setup, plan.owner ? undefined : plan.hostName, interrupts);
  try {
    return await use({ ...plan, host, engineOptions: { ...plan.engineOptions, tap: recording.tap } });
  } finally {
    await host.close();
    await recording.close();
  }
}
