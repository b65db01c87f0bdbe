import type { Agent, Session, SessionOptions } from "@rollcall/acp-client";
import { isSlashCommand } from "@rollcall/acp-client/internal";
import { LoadedHistory } from "./loaded-history.js";
import type { RecentTurns } from "./recent-turns.js";

export interface History {
  /** The session that holds it, if one is known to. */
  sessionId: string | undefined;
  /** Whether that session's agent ended in order. One that was killed may not have stored its last turn. */
  released: boolean;
  /** The session has earlier turns, which `readTurns` does not give. */
  beganInAgent?: boolean;
  readTurns(): Promise<RecentTurns>;
}

/** Resolves with the session, or with the reason why this way cannot be used. */
type Reopen = (
  agent: Agent,
  id: string,
  options: SessionOptions,
  history: History,
) => Promise<Session | string>;

export const resume: Reopen = async (agent, id, options, { released, beganInAgent }) => {
  if (!agent.capabilities.resume) return "resume is not offered";
  if (!released && agent.capabilities.loadSession)
    return `${beganInAgent ? "" : "the agent was cut off, and "}only a load shows what it kept`;
  return agent.resumeSession(id, options);
};

export const load: Reopen = async (agent, id, options, history) => {
  if (!agent.capabilities.loadSession) return "load is not offered";
  const turns = history.released ? [] : (await history.readTurns()).turns;
  const lastTurn = turns.findLast(({ prompt }) => !isSlashCommand(prompt, []));
  let loaded: LoadedHistory | undefined = new LoadedHistory();
  const session = await agent.loadSession(id, {
    ...options,
    onEvent: (event) => (event.replay ? loaded?.add(event) : options.onEvent?.(event)),
  });
  const missing = !loaded.hasAnswer
    ? "any history"
    : lastTurn && !loaded.includesTurn(lastTurn) && "the last turn";
  // The listener lives as long as the session, and the history's text need not.
  loaded = undefined;
  if (!missing) return session;
  await session.close();
  return `load did not show ${missing}`;
};
