import {
  type Agent,
  type AgentEvent,
  type AgentEventHandler,
  RollcallError,
  type Session,
  type SessionOptions,
} from "@rollcall/acp-client";
import { isSlashCommand } from "@rollcall/acp-client/internal";
import { fieldNames, handlerNames } from "@rollcall/acp-host/spec/internal";
import { onAbort, pick } from "@rollcall/helpers";
import { guardReads } from "../agent.js";
import { agentKeptTurn } from "../log/state.js";
import type { LogWriter } from "../log/writer.js";
import type { Continuation, ConversationSettings } from "../types/conversation.js";
import type { StoredTurn } from "../types/events.js";
import { type ConversationPlan, type Engines, launchAgent } from "./plan.js";
import { readRecentTurns, renderReplay } from "./replay.js";

export interface StartRequest {
  log: LogWriter;
  engines: Engines;
  plan: ConversationPlan;
  replayLimit: number;
}

/** A running agent, with the conversation's session open in it. */
export interface StartedAgent {
  agent: Agent;
  session: Session;
  continuation: Continuation;
  /** The history as text, until a prompt has carried it to the agent. */
  replay?: string;
  /** Set when its session may not hold the history that the log has, so that the next prompt needs a new one. */
  mustBeReplaced?: boolean;
  /** Tells the folder that it started in from a later one of the same name. */
  folderId?: bigint;
  /** The patterns of the files that its policy denied reading at its start. */
  denied?: readonly string[];
}

/** Every way of restoring would fail with these too, so they are no reason to give up the agent's session. */
const finalCodes = new Set(["aborted", "auth-required", "invalid-option", "missing-cwd"]);

/**
 * Starts an agent, and gives it the history: by resume, else by load, else by replay. The signal ends the agent, but
 * only while it starts. `onEvent` gets what the agent does between turns, and never its replayed history.
 */
export async function startAgent(
  { log, engines, plan, replayLimit }: StartRequest,
  { launch = {}, ...settings }: ConversationSettings,
  signal: AbortSignal | undefined,
  onEvent: AgentEventHandler,
): Promise<StartedAgent> {
  const { turnCount, clearedTurns, sessionId, released, beganInAgent, sessionCost } = log.state;
  const options: SessionOptions = {
    ...pick(settings, [...fieldNames("session"), ...handlerNames]),
    ...(sessionCost && { costSoFar: sessionCost }),
    onEvent: (event) => (event.replay ? undefined : onEvent(event)),
  };
  const starting = new AbortController();
  const ending = launch.signal ? AbortSignal.any([launch.signal, starting.signal]) : starting.signal;
  const connect = () =>
    launchAgent(engines, plan, { ...guardReads(launch, options), signal: ending }, onEvent);
  const stopListening = onAbort(signal, () => starting.abort());
  const reasons: string[] = [];
  let agent = await connect().catch((error: unknown) => {
    stopListening();
    throw error;
  });

  async function recover(via: string, error: unknown): Promise<string> {
    if (!(error instanceof RollcallError) || finalCodes.has(error.code)) throw error;
    if (error.code !== "agent-error") {
      // It died, hangs, or broke the protocol.
      await agent.kill();
      agent = await connect();
    }
    return `${via} failed: ${error.message}`;
  }

  // Each of these two resolves with the session, or with the reason why its way cannot be used.
  async function resume(id: string): Promise<Session | string> {
    if (!agent.capabilities.resume) return "resume is not offered";
    // An agent that was killed may not have stored its last turn.
    if (!released && agent.capabilities.loadSession)
      return `${beganInAgent ? "" : "the agent was cut off, and "}only a load shows what it kept`;
    return agent.resumeSession(id, options);
  }

  async function load(id: string): Promise<Session | string> {
    if (!agent.capabilities.loadSession) return "load is not offered";
    const turns = released ? [] : (await readRecentTurns(log.file, replayLimit)).turns;
    return loadAndCheck(agent, id, options, turns);
  }

  async function reopen(id: string): Promise<StartedAgent | undefined> {
    for (const [via, open] of Object.entries({ resume, load })) {
      const opened = await open(id).catch((error: unknown) => recover(via, error));
      if (typeof opened !== "string") return { agent, session: opened, continuation: { via, reasons } };
      reasons.push(opened);
    }
    return undefined;
  }

  async function replay(): Promise<StartedAgent> {
    if (reasons.length === 0) reasons.push("no session of this engine is known to hold the history");
    const { turns, omitted } = await readRecentTurns(log.file, replayLimit);
    if (beganInAgent && turns.length === 0) {
      const hint = "The id must be one of this engine's sessions, in this folder.";
      throw new RollcallError(
        "conversation-not-found",
        `The agent cannot pick up the session ${sessionId}: ${reasons.at(-1)}`,
        { hint },
      );
    }
    if (beganInAgent) reasons.push("what was said in the agent's own program is not in the replay");
    const { text, cut } = renderReplay(turns, replayLimit, omitted);
    const session = await agent.newSession(options);
    return { agent, session, continuation: { via: "replay", reasons, cut }, replay: text };
  }

  try {
    if (turnCount <= clearedTurns && !beganInAgent)
      return { agent, session: await agent.newSession(options), continuation: { via: "new", reasons } };
    const reopened = sessionId === undefined ? undefined : await reopen(sessionId);
    return reopened ?? (await replay());
  } catch (error) {
    await agent.kill();
    throw error;
  } finally {
    stopListening();
  }
}

/** Keeps the loaded session only if the agent shows some history, and the last of these `turns`. */
async function loadAndCheck(
  agent: Agent,
  id: string,
  options: SessionOptions,
  turns: readonly StoredTurn[],
): Promise<Session | string> {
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
}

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
