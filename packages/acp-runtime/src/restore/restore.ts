import { type Agent, RollcallError, type Session, type SessionOptions } from "@rollcall/acp-client";
import type { Continuation } from "../types/conversation.js";
import { type History, load, resume } from "./reopen.js";
import { renderReplay } from "./replay.js";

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
  /** The history as text, until a prompt has carried it to the agent. */
  replay?: string;
}

/** Every way of restoring would fail with these too, so they are no reason to give up the agent's session. */
const finalCodes = new Set(["aborted", "auth-required", "invalid-option", "missing-cwd"]);

/** Starts an agent, and gives it the history: by resume, else by load, else by replay. */
export async function restore({ connect, options, history, replayLimit }: RestoreRequest): Promise<Restored> {
  const reasons: string[] = [];
  let agent = await connect();

  async function recover(via: string, error: unknown): Promise<string> {
    if (!(error instanceof RollcallError) || finalCodes.has(error.code)) throw error;
    if (error.code !== "agent-error") {
      // It died, hangs, or broke the protocol.
      await agent.kill();
      agent = await connect();
    }
    return `${via} failed: ${error.message}`;
  }

  async function reopen(id: string, past: History): Promise<Restored | undefined> {
    for (const [via, open] of Object.entries({ resume, load })) {
      const opened = await open(agent, id, options, past).catch((error: unknown) => recover(via, error));
      if (typeof opened !== "string") return { agent, session: opened, continuation: { via, reasons } };
      reasons.push(opened);
    }
    return undefined;
  }

  async function replay(past: History): Promise<Restored> {
    if (reasons.length === 0) reasons.push("no session of this engine is known to hold the history");
    const { turns, omitted } = await past.readTurns();
    if (past.beganInAgent && turns.length === 0) {
      const hint = "The id must be one of this engine's sessions, in this folder.";
      throw new RollcallError(
        "conversation-not-found",
        `The agent cannot pick up the session ${past.sessionId}: ${reasons.at(-1)}`,
        { hint },
      );
    }
    if (past.beganInAgent) reasons.push("what was said in the agent's own program is not in the replay");
    const { text, cut } = renderReplay(turns, replayLimit, omitted);
    const session = await agent.newSession(options);
    return { agent, session, continuation: { via: "replay", reasons, cut }, replay: text };
  }

  try {
    if (!history)
      return { agent, session: await agent.newSession(options), continuation: { via: "new", reasons } };
    const reopened = history.sessionId === undefined ? undefined : await reopen(history.sessionId, history);
    return reopened ?? (await replay(history));
  } catch (error) {
    await agent.kill();
    throw error;
  }
}
