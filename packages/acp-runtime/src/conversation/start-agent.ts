import type { AgentEvent, AgentEventHandler } from "@rollcall/acp-client";
import { onAbort } from "@rollcall/helpers";
import { readConversation } from "../log/folder.js";
import type { LogWriter } from "../log/writer.js";
import { type Restored, restore } from "../restore/restore.js";
import type { ConversationSettings } from "../types/conversation.js";
import type { Launcher } from "./launcher.js";

/** A running agent, with the conversation's session open in it. */
export interface StartedAgent extends Restored {
  /** Set when its session may not hold the history that the log has, so that the next prompt needs a new one. */
  mustBeReplaced?: boolean;
}

export interface StartRequest {
  log: LogWriter;
  launcher: Launcher;
  settings: ConversationSettings;
  replayLimit: number;
  /** Ends the agent, but only while it starts. */
  signal: AbortSignal | undefined;
  /** Gets what the agent does between turns, and never its replayed history. */
  onEvent: AgentEventHandler;
}

export async function startAgent(request: StartRequest): Promise<StartedAgent> {
  const { log, launcher, replayLimit, signal, onEvent } = request;
  const { launch = {}, holdRequests: _hold, answerTimeoutMs: _timeout, ...options } = request.settings;
  const starting = new AbortController();
  const stopListening = onAbort(signal, () => starting.abort());
  const ending = launch.signal ? AbortSignal.any([launch.signal, starting.signal]) : starting.signal;
  const { turnCount, clearedTurns, sessionId, released, beganInAgent, sessionCost } = log.state;
  const readTurns = async () => (await readConversation(log.file)).turns.slice(clearedTurns);

  return restore({
    connect: () => launcher.start({ ...launch, signal: ending }),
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
