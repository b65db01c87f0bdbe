import {
  type AgentEvent,
  type PromptOptions,
  RollcallError,
  TurnError,
  type TurnResult,
} from "@rollcall/acp-client";
import { messageOf } from "@rollcall/acp-transport/internal";
import { isKept } from "../log/state.js";
import { commandAloneNotice } from "../restore/notice.js";
import { isSlashCommand } from "../restore/slash-command.js";
import type { Child } from "./child.js";
import { nothingSaid, type PendingTurn } from "./pending-turn.js";

export interface TurnRequest {
  text: string;
  options: PromptOptions;
  turn: PendingTurn;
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

  const error = failure && { code: failure.code, message: failure.message };
  await recorder
    .end({ outcome: result?.outcome ?? "failed", usage: result?.usage, error })
    .catch((cause: unknown) => {
      throw asTurnError(cause, result ?? failure?.partial);
    });
  if (!result) throw failure;
  return result;
}

export function asTurnError(cause: unknown, partial: TurnResult = nothingSaid): TurnError {
  if (cause instanceof TurnError) return cause;
  const message = messageOf(cause);
  const failure =
    cause instanceof RollcallError ? cause : new RollcallError("handler-failed", message, { cause });
  return new TurnError(failure, { ...partial, outcome: "unknown" });
}
