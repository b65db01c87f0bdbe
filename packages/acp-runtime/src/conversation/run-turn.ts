import type { AgentEvent, PromptOptions, TurnResult } from "@rollcall/acp-client";
import { asTurnError, isSlashCommand, type TurnStream } from "@rollcall/acp-client/internal";
import { agentKeptTurn } from "../log/state.js";
import { commandAloneNotice } from "../restore/notice.js";
import type { ConversationSettings } from "../types/conversation.js";
import { type StartedAgent, withTrueDecider } from "./start-agent.js";

export interface TurnRequest {
  text: string;
  options: PromptOptions;
  turn: TurnStream;
  settings: ConversationSettings;
}

/** Sends one prompt, with the history if the agent still lacks it. The prompt is in the log before the agent has it. */
export async function runTurn(
  started: StartedAgent,
  { text, options, turn, settings }: TurnRequest,
): Promise<TurnResult> {
  const { session, recorder } = started;
  const command = isSlashCommand(text, session.commands);
  const replay = command ? undefined : started.replay;
  if (command && started.replay !== undefined) await turn.push(commandAloneNotice);
  recorder.prompt({ text, attachments: options.attachments ?? [], command });

  // A write that fails here stops the turn, so the agent does no work of which there is no record.
  const onEvent = (event: AgentEvent) => {
    recorder.event(event);
    return turn.push(withTrueDecider(event, settings));
  };
  const sent = session.prompt((replay ?? "") + text, { ...options, signal: turn.cancelled, onEvent });
  const [settled] = await Promise.allSettled([sent.result]);
  const result = settled.status === "fulfilled" ? settled.value : undefined;
  const failure = settled.status === "rejected" ? asTurnError(settled.reason) : undefined;

  if (replay !== undefined) {
    started.replay = undefined;
    started.mustBeReplaced = !result || !agentKeptTurn(result.outcome);
  }

  // When the caller's `onEvent` has thrown, the agent's turn only shows the cancel that followed.
  const cause = turn.failure ?? failure;
  const error = cause && { code: cause.code, message: cause.message };
  await recorder
    .end({ outcome: result && !cause ? result.outcome : "failed", usage: result?.usage, error })
    .catch((writeError: unknown) => {
      throw asTurnError(writeError, result ?? failure?.partial);
    });
  if (!result) throw failure;
  return result;
}
