import type { AgentEvent, AgentEventHandler } from "@rollcall/acp-client";
import { readConversation } from "../log/folder.js";
import type { LogWriter } from "../log/writer.js";
import { Recorder } from "../record/recorder.js";
import { maskFor } from "../record/secrets.js";
import { type Restored, restore } from "../restore/restore.js";
import type { ConversationSettings } from "../types/conversation.js";
import type { Launcher } from "./launcher.js";

/** A running agent, with the conversation's session open in it. */
export interface Child extends Restored {
  recorder: Recorder;
  /** It was sent a replay, and nothing shows that it kept it. A second might double it, so it is replaced. */
  inDoubt?: boolean;
}

export interface ChildRequest {
  log: LogWriter;
  launcher: Launcher;
  settings: ConversationSettings;
  replayLimit: number;
  /** Ends the agent, but only while it starts. */
  signal: AbortSignal | undefined;
  /** Gets what the agent does between turns, and never its replayed history. */
  onEvent: AgentEventHandler;
}

export async function startChild(request: ChildRequest): Promise<Child> {
  const { log, launcher, replayLimit, signal, onEvent } = request;
  const { launch = {}, ...options } = request.settings;
  let recorder: Recorder | undefined;

  const betweenTurns = (event: AgentEvent) => {
    if (event.replay) return undefined;
    try {
      recorder?.event(event);
    } catch (error) {
      onEvent({ type: "notice", level: "error", text: (error as Error).message, raw: error });
    }
    return onEvent(event);
  };

  const starting = new AbortController();
  const giveUp = () => starting.abort();
  signal?.addEventListener("abort", giveUp);
  if (signal?.aborted) giveUp();
  const ending = launch.signal ? AbortSignal.any([launch.signal, starting.signal]) : starting.signal;
  const { turnCount, sessionId, released } = log.state;
  const readTurns = async () => (await readConversation(log.file)).turns;

  const restored = await restore({
    connect: () => launcher.start({ ...launch, signal: ending }),
    options: { ...options, onEvent: betweenTurns },
    history: turnCount > 0 ? { sessionId, released, readTurns } : undefined,
    replayLimit,
  }).finally(() => signal?.removeEventListener("abort", giveUp));

  const { session, continuation } = restored;
  const opened = {
    type: "session",
    engine: launcher.profile.id,
    via: continuation.via,
    id: session.id,
  } as const;
  recorder = new Recorder(log, maskFor(request.settings), opened);
  return { ...restored, recorder };
}
