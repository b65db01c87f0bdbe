import { type Agent, RollcallError, type Session, type SessionOptions } from "@rollcall/acp-client";
import type { Continuation } from "../types/conversation.js";
import type { Replay } from "./replay.js";

export interface RestoreRequest {
  connect(): Promise<Agent>;
  options: SessionOptions;
  /** Absent for a new conversation. */
  history?: { sessionId: string | undefined; replay(): Promise<Replay> };
}

export interface Restored {
  agent: Agent;
  session: Session;
  continuation: Continuation;
  /** The history that the session has yet to be told. */
  replay?: string;
}

const ways = [
  { via: "resume", capability: "resume", open: resume },
  { via: "load", capability: "loadSession", open: load },
] as const;

/** Failures that another way would meet too, and that must not cost the conversation its session. */
const finalCodes = new Set(["aborted", "auth-required", "invalid-option", "missing-cwd"]);

/** Starts an agent, and gives it the history: by resume, else by load, else by replay. */
export async function restore({ connect, options, history }: RestoreRequest): Promise<Restored> {
  const reasons: string[] = [];
  let agent = await connect();
  try {
    for (const { via, capability, open } of ways) {
      if (history?.sessionId === undefined) break;
      if (!agent.capabilities[capability]) {
        reasons.push(`${via} is not offered`);
        continue;
      }
      try {
        return {
          agent,
          session: await open(agent, history.sessionId, options),
          continuation: { via, reasons },
        };
      } catch (error) {
        if (!(error instanceof RollcallError) || finalCodes.has(error.code)) throw error;
        reasons.push(`${via} failed: ${error.message}`);
        if (error.code === "agent-error") continue;
        // It died, hangs, or broke the protocol.
        await agent.kill();
        agent = await connect();
      }
    }
    const session = await agent.newSession(options);
    if (!history) return { agent, session, continuation: { via: "new", reasons } };
    if (history.sessionId === undefined)
      reasons.push("no session of this engine is known to hold the history");
    const { text, cut } = await history.replay();
    return { agent, session, continuation: { via: "replay", reasons, cut }, replay: text };
  } catch (error) {
    await agent.kill();
    throw error;
  }
}

function resume(agent: Agent, id: string, options: SessionOptions): Promise<Session> {
  return agent.resumeSession(id, options);
}

async function load(agent: Agent, id: string, options: SessionOptions): Promise<Session> {
  const session = await agent.loadSession(id, options);
  if (session.replayed > 0) return session;
  await session.close();
  throw new RollcallError("agent-error", "the agent showed no history");
}
