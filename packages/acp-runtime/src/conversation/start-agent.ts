import type { AgentEvent, AgentEventHandler } from "@rollcall/acp-client";
import { fieldNames, handlerNames } from "@rollcall/acp-host/spec/internal";
import { onAbort, pick } from "@rollcall/helpers";
import type { LogWriter } from "../log/writer.js";
import { readRecentTurns } from "../restore/recent-turns.js";
import { type Restored, restore } from "../restore/restore.js";
import type { ConversationSettings } from "../types/conversation.js";
import { type ConversationPlan, type Engines, launchAgent } from "./plan.js";

/** A running agent, with the conversation's session open in it. */
export interface StartedAgent extends Restored {
  /** Set when its session may not hold the history that the log has, so that the next prompt needs a new one. */
  mustBeReplaced?: boolean;
  /** Tells the folder that it started in from a later one of the same name. */
  folderId?: bigint;
}

export interface StartRequest {
  log: LogWriter;
  engines: Engines;
  plan: ConversationPlan;
  settings: ConversationSettings;
  replayLimit: number;
  /** Ends the agent, but only while it starts. */
  signal: AbortSignal | undefined;
  /** Gets what the agent does between turns, and never its replayed history. */
  onEvent: AgentEventHandler;
}

export async function startAgent(request: StartRequest): Promise<StartedAgent> {
  const { log, engines, plan, replayLimit, signal, onEvent } = request;
  const { launch = {} } = request.settings;
  const options = pick(request.settings, [...fieldNames("session"), ...handlerNames]);
  const starting = new AbortController();
  const stopListening = onAbort(signal, () => starting.abort());
  const ending = launch.signal ? AbortSignal.any([launch.signal, starting.signal]) : starting.signal;
  const { turnCount, clearedTurns, sessionId, released, beganInAgent, sessionCost } = log.state;
  const readTurns = () => readRecentTurns(log.file, replayLimit);

  return restore({
    connect: () => launchAgent(engines, plan, { ...launch, signal: ending }, onEvent),
    options: {
      ...options,
      ...(sessionCost && { costSoFar: sessionCost }),
      onEvent: (event: AgentEvent) => (event.replay ? undefined : onEvent(event)),
    },
    history:
      turnCount > clearedTurns || beganInAgent ? { sessionId, released, readTurns, beganInAgent } : undefined,
    replayLimit,
  }).finally(stopListening);
}
