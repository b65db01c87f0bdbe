import {
  type Agent,
  type AgentEvent,
  RollcallError,
  type Session,
  type SessionOptions,
} from "@rollcall/acp-client";
import { isSlashCommand } from "@rollcall/acp-client/internal";
import { agentKeptTurn } from "../log/state.js";
import type { Continuation } from "../types/conversation.js";
import type { StoredTurn } from "../types/stored.js";
import type { RecentTurns } from "./recent-turns.js";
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

interface History {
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

const resume: Reopen = async (agent, id, options, { released, beganInAgent }) => {
  if (!agent.capabilities.resume) return "resume is not offered";
  if (!released && agent.capabilities.loadSession)
    return `${beganInAgent ? "" : "the agent was cut off, and "}only a load shows what it kept`;
  return agent.resumeSession(id, options);
};

const load: Reopen = async (agent, id, options, history) => {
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

const sampleLength = 40;

/** What an agent replays in a load, as evidence of what it remembers. */
class LoadedHistory {
  /** Some agents replay a preamble of their own as a user's message, even of a session that they have lost. */
  hasAnswer = false;
  readonly #texts: string[] = [];

  add(event: AgentEvent): void {
    if (event.type === "user" || event.type === "text") this.#texts.push(event.text);
    this.hasAnswer ||= event.type === "text" || event.type === "thought" || event.type === "tool";
  }

  /** Whether it has this turn's prompt, and after that the end of its answer, if the turn got that far. */
  includesTurn({ prompt, entries, outcome }: StoredTurn): boolean {
    const shown = withoutSpace(this.#texts.join(""));
    const asked = shown.indexOf(sampleOf(prompt));
    const answer = agentKeptTurn(outcome) ? entries.findLast(({ type }) => type === "text") : undefined;
    return asked !== -1 && shown.includes(answer && "text" in answer ? sampleOf(answer.text) : "", asked);
  }
}

/** The end of a text, after any credential that the log has masked. */
function sampleOf(text: string): string {
  return withoutSpace(text.split("***").findLast((part) => part.trim()) ?? "").slice(-sampleLength);
}

function withoutSpace(text: string): string {
  return text.replace(/\s+/g, "");
}
