import type { AgentEvent, AgentEventHandler } from "@rollcall/acp-client";
import { readConversation } from "../log/folder.js";
import type { LogWriter } from "../log/writer.js";
import { Recorder } from "../record/recorder.js";
import { maskFor } from "../record/secrets.js";
import { type Restored, restore } from "../restore/restore.js";
import type { ConversationSettings } from "../types/conversation.js";
import type { Launcher } from "./launcher.js";

/** A running agent, with the conversation's session open in it. */
export interface StartedAgent extends Restored {
  recorder: Recorder;
  /** Set when it was sent a replay and may not have kept it. Sending it again could double the history. */
  mustBeReplaced?: boolean;
}

export interface StartRequest {
  log: LogWriter;
  launcher: Launcher;
  /** The settings can change while the agent runs, and its handlers follow them. */
  currentSettings(this: void): ConversationSettings;
  replayLimit: number;
  /** Ends the agent, but only while it starts. */
  signal: AbortSignal | undefined;
  /** Gets what the agent does between turns, and never its replayed history. */
  onEvent: AgentEventHandler;
}

/** The session always has a handler, so it cannot know that a request was denied for lack of the caller's. */
export function withTrueDecider(event: AgentEvent, { onPermission }: ConversationSettings): AgentEvent {
  return event.type === "permission" && !onPermission ? { ...event, by: "policy" } : event;
}

export async function startAgent(request: StartRequest): Promise<StartedAgent> {
  const { log, launcher, currentSettings, replayLimit, signal, onEvent } = request;
  const settings = currentSettings();
  const { launch = {}, ...options } = settings;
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
  const abortStart = () => starting.abort();
  signal?.addEventListener("abort", abortStart);
  if (signal?.aborted) abortStart();
  const ending = launch.signal ? AbortSignal.any([launch.signal, starting.signal]) : starting.signal;
  const { turnCount, sessionId, released } = log.state;
  const readTurns = async () => (await readConversation(log.file)).turns;

  const restored = await restore({
    connect: () => launcher.start({ ...launch, signal: ending }),
    options: {
      ...options,
      onEvent: betweenTurns,
      onPermission: (asked, context) => currentSettings().onPermission?.(asked, context) ?? "deny",
      onQuestion: (asked, context) => currentSettings().onQuestion?.(asked, context),
    },
    history: turnCount > 0 ? { sessionId, released, readTurns } : undefined,
    replayLimit,
  }).finally(() => signal?.removeEventListener("abort", abortStart));

  const { session, continuation } = restored;
  const opened = {
    type: "session",
    engine: launcher.profile.id,
    via: continuation.via,
    id: session.id,
  } as const;
  recorder = new Recorder(log, maskFor(settings, launcher.profile), opened);
  return { ...restored, recorder };
}
