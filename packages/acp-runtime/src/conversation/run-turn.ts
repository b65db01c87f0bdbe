import type { AgentEvent, PromptOptions, TurnResult } from "@rollcall/acp-client";
import { asTurnError, isSlashCommand, type TurnStream } from "@rollcall/acp-client/internal";
import { isKept } from "../log/state.js";
import { commandAloneNotice } from "../restore/notice.js";
import type { Child } from "./child.js";

export interface TurnRequest {
  text: string;
  options: PromptOptions;
  turn: TurnStream;
}

/** Sends one prompt, with the history if that is owed. The prompt is in the log before the agent has it. */
export async function runTurn(child: Child, { text, options, turn }: TurnRequest): Promise<TurnResult> {
  const { session, recorder } = child;
  const command = isSlashCommand(text, session.commands);
  const replay = command ? undefined : child.replay;
  if (command && child.replay !== undefined) await turn.push(commandAloneNotice);
  recorder.prompt({ text, attachments: options.attachments ?? [], command });

  // A write that fails here stops the turn, so the agent does no work of which there is no record.
  const onEvent = (event: AgentEvent) => {
    recorder.event(event);
    return turn.push(event);
  };
  const sent = session.prompt((replay ?? "") + text, { ...options, signal: turn.cancelled, onEvent });
  const [settled] = await Promise.allSettled([sent.result]);
  const result = settled.status === "fulfilled" ? settled.value : undefined;
  const failure = settled.status === "rejected" ? asTurnError(settled.reason) : undefined;

  if (replay !== undefined) {
    child.replay = undefined;
    child.inDoubt = !result || !isKept(result.outcome);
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
