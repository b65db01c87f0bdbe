import { setTimeout as sleep } from "node:timers/promises";
import {
  type Agent,
  type Choice,
  type ConnectOptions,
  connect,
  RollcallError,
  type Session,
  type Tap,
} from "@rollcall/acp-client";
import { isFields, lookUp, textAt, valueAt } from "@rollcall/helpers";
import { type Reachable, reachable, type Unreachable, unreachable } from "./probe-agent.js";

interface SessionFindings {
  /** `ok` means that a session opened. Some agents check a key only at the first prompt. */
  login: "ok" | "needed" | "unknown" | (string & {});
  /** Why no session opened. */
  error?: { code: string; message: string; hint?: string };
  model?: string;
  models: readonly Choice[];
  mode?: string;
  modes: readonly Choice[];
  effort?: string;
  efforts: readonly Choice[];
}

export type Inspection = (Reachable & SessionFindings) | Unreachable;

const statusLimitMs = 15_000;

/** The protocol's own answer, from an agent that has `auth/status`. Nothing means that it cannot tell. */
async function askIfLoggedOut(agent: Agent): Promise<boolean | undefined> {
  const signal = AbortSignal.timeout(statusLimitMs);
  const state = textAt(await agent.request("auth/status", {}, { signal }).catch(() => undefined), "state");
  return lookUp({ unauthenticated: true, authenticated: false, not_required: false }, state ?? "");
}

function hasAuthStatus({ raw }: Agent): boolean {
  return ["agentCapabilities", "capabilities"].some((key) => isFields(valueAt(raw, key, "auth", "status")));
}

async function lookAtSession(
  agent: Agent,
  isLoggedOut: (session: Session) => Promise<boolean | undefined>,
): Promise<SessionFindings> {
  try {
    const session = await agent.newSession({ approve: "none" });
    const { id, model, models, mode, modes, effort, efforts } = session;
    const loggedOut = await isLoggedOut(session);
    const login = loggedOut === undefined ? "unknown" : loggedOut ? "needed" : "ok";
    // Else each inspection would leave an empty session in the user's history.
    if (agent.capabilities.delete) await agent.deleteSession(id).catch(() => {});
    return { login, model, models, mode, modes, effort, efforts };
  } catch (error) {
    const { code, message, hint } =
      error instanceof RollcallError ? error : new RollcallError("agent-error", String(error));
    const login = code === "auth-required" ? "needed" : "unknown";
    // A refused login explains itself. The cause of anything else is often on stderr alone.
    const told = login === "needed" ? message : unreachable(error).reason;
    return { login, error: { code, message: told, hint }, models: [], modes: [], efforts: [] };
  }
}

/** The probe's answer, and what a new session shows. It never prompts, and never throws. */
export async function inspectAgent(options: ConnectOptions): Promise<Inspection> {
  const startedAt = performance.now();
  try {
    const { tap, notified } = watchNotifications(options.tap);
    const agent = await connect({ ...options, tap });
    const { isLoggedOut: hook = () => false } = options.dialect ?? {};
    const isLoggedOut = async (session: Session) =>
      hasAuthStatus(agent) ? askIfLoggedOut(agent) : hook(session, notified);
    const inspection = { ...reachable(agent, startedAt), ...(await lookAtSession(agent, isLoggedOut)) };
    await agent.close();
    return inspection;
  } catch (error) {
    return unreachable(error);
  }
}

/** An agent may take some seconds to find out who is logged in. */
const patienceMs = 6000;

/** A tap that keeps the agent's latest notification of each method, and a way to wait for one. */
function watchNotifications(callersTap: Tap | undefined): {
  tap: Tap;
  notified: (method: string) => Promise<unknown>;
} {
  const latest = new Map<string | undefined, unknown>();
  return {
    tap(entry) {
      if (entry.dir === "in") latest.set(textAt(entry.frame, "method"), valueAt(entry.frame, "params"));
      return callersTap?.(entry);
    },
    async notified(method) {
      const deadline = performance.now() + patienceMs;
      while (!latest.has(method) && performance.now() < deadline) await sleep(20);
      return latest.get(method);
    },
  };
}
