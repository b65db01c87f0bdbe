import { type Agent, RollcallError, type Session, type SessionOptions } from "@rollcall/acp-client";
import type { Continuation } from "../types/conversation.js";
import type { StoredTurn } from "../types/stored.js";
import { Evidence } from "./evidence.js";
import { renderReplay } from "./replay.js";
import { isSlashCommand } from "./slash-command.js";

export interface History {
  /** The session that holds it, if one is known to. */
  sessionId: string | undefined;
  /** Whether that session's agent ended in order. One that was killed may not have stored its last turn. */
  released: boolean;
  readTurns(): Promise<readonly StoredTurn[]>;
}

export interface RestoreRequest {
  connect(this: void): Promise<Agent>;
  options: SessionOptions;
  /** Absent for a new conversation. */
  history: History | undefined;
  replayLimit: number;
}

export interface Restored {
  agent: Agent;
  session: Session;
  continuation: Continuation;
  /** The history that the session has yet to be told. */
  replay?: string;
}

type Way = "resume" | "load";

/** Failures that another way would meet too, and that must not cost the conversation its session. */
const finalCodes = new Set(["aborted", "auth-required", "invalid-option", "missing-cwd"]);

/** Starts an agent, and gives it the history: by resume, else by load, else by replay. */
export async function restore({ connect, options, history, replayLimit }: RestoreRequest): Promise<Restored> {
  const reasons: string[] = [];
  let agent = await connect();
  try {
    if (!history)
      return { agent, session: await agent.newSession(options), continuation: { via: "new", reasons } };
    const { sessionId } = history;
    if (sessionId === undefined) reasons.push("no session of this engine is known to hold the history");
    else {
      for (const via of ["resume", "load"] as const) {
        const obstacle = obstacleTo(via, agent, history);
        if (obstacle) {
          reasons.push(obstacle);
          continue;
        }
        try {
          const opening =
            via === "load"
              ? load(agent, sessionId, options, history)
              : agent.resumeSession(sessionId, options);
          return { agent, session: await opening, continuation: { via, reasons } };
        } catch (error) {
          if (!(error instanceof RollcallError) || finalCodes.has(error.code)) throw error;
          reasons.push(`${via} failed: ${error.message}`);
          if (error.code === "agent-error") continue;
          // It died, hangs, or broke the protocol.
          await agent.kill();
          agent = await connect();
        }
      }
    }
    const { text, cut } = renderReplay(await history.readTurns(), replayLimit);
    const session = await agent.newSession(options);
    return { agent, session, continuation: { via: "replay", reasons, cut }, replay: text };
  } catch (error) {
    await agent.kill();
    throw error;
  }
}

function obstacleTo(way: Way, { capabilities }: Agent, { released }: History): string | undefined {
  if (!(way === "load" ? capabilities.loadSession : capabilities.resume)) return `${way} is not offered`;
  const needsCheck = way === "resume" && !released && capabilities.loadSession;
  return needsCheck ? "the agent was cut off, and only a load shows what it kept" : undefined;
}

async function load(agent: Agent, id: string, options: SessionOptions, history: History): Promise<Session> {
  const turns = history.released ? [] : await history.readTurns();
  const lastTurn = turns.findLast(({ prompt }) => !isSlashCommand(prompt, []));
  let evidence: Evidence | undefined = new Evidence();
  const session = await agent.loadSession(id, {
    ...options,
    onEvent: (event) => (event.replay ? evidence?.add(event) : options.onEvent?.(event)),
  });
  const lacks = !evidence.answered ? "any history" : lastTurn && !evidence.shows(lastTurn) && "the last turn";
  evidence = undefined;
  if (!lacks) return session;
  await session.close();
  throw new RollcallError("agent-error", `the agent did not show ${lacks}`);
}
