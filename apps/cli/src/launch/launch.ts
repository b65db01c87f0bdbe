import type { Host } from "@rollcall/acp-host";
import { planSession, type SessionPlan, type Setup } from "@rollcall/acp-host/setup";
import type { StoredConversation } from "@rollcall/acp-runtime";
import { maskSecretsOf } from "../output/secret.js";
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
  record: string | undefined;
}

/** A plan whose host is ready. */
export interface Launch extends LaunchPlan {
  host: Host;
}

export async function planLaunch(
  setup: Setup,
  name: string | undefined,
  { flags, argv }: Invocation<SessionFlags>,
): Promise<LaunchPlan> {
  const stored =
    flags.session === undefined
      ? undefined
      : await (await import("../conversations/stored.js")).findStored(setup, flags.session);
  const hostName = flags.host ?? stored?.host;
  const engine = chooseTarget(setup, { name, argv, host: hostName }, stored);
  const earlier = stored?.engine === engine.id ? stored.settings : undefined;
  // A conversation's own sandbox takes the place of the config's, and the flags add to it.
  const defaults = { ...setup.defaults, sandbox: stored?.settings.sandbox ?? setup.defaults.sandbox };
  const request = { ...toRequest({ ...flags, host: hostName }), engine };
  const session = await planSession({ ...setup, defaults }, request, earlier);
  for (const warning of session.warnings) warn(warning);
  maskSecretsOf(session);
  return { ...session, setup, hostName, stored, record: flags.record };
}

/** Keeps the transcript and the host open while `use` runs. */
export async function withHost<Result>(
  plan: LaunchPlan,
  use: (launch: Launch) => Promise<Result>,
  interrupts?: Interrupts,
): Promise<Result> {
  const recording = startRecording(plan.record);
  const host = await reachHost(plan.setup, plan.hostName, interrupts);
  try {
    return await use({ ...plan, host, engineOptions: { ...plan.engineOptions, tap: recording.tap } });
  } finally {
    await host.close();
    await recording.close();
  }
}
