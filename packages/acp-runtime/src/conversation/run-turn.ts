import type { AgentEvent, Attachment, RollcallError, Turn, TurnResult } from "@rollcall/acp-client";
import { asTurnError, isSlashCommand, type TurnStream, withoutPolicy } from "@rollcall/acp-client/internal";
import { toStoredError } from "@rollcall/acp-host/link/internal";
import type { EngineProfile } from "@rollcall/engine-profiles";
import type { EndRecord } from "../log/records.js";
import { agentKeptTurn } from "../log/state.js";
import type { Recorder } from "../record/recorder.js";
import { commandAloneNotice, unansweredCommandNotice } from "../restore/notice.js";
import type { OpenRequests } from "./open-requests.js";
import type { StartedAgent } from "./start-agent.js";
import type { Prompt } from "./stored-prompt.js";

export interface TurnRequest extends Prompt {
  id: string;
  stream: TurnStream;
  profile: EngineProfile;
  recorder: Recorder;
  requests: OpenRequests;
  /** Awaited between logging the prompt and sending it. */
  beforeSending(this: void): Promise<void> | undefined;
  onSent(this: void, turn: Turn): void;
}

/** Sends one prompt, with the history if the agent still lacks it. The prompt is in the log before the agent has it. */
export async function runTurn(started: StartedAgent, request: TurnRequest): Promise<TurnResult> {
  const { id, text, stream, profile, recorder, requests } = request;
  const { settings: _settings, ...options } = withoutPolicy(request.options);
  const { session } = started;
  const command = isSlashCommand(text, session.commands) ? commandName(text) : undefined;
  const isListed = session.commands.some(({ name }) => name === command);
  const clears =
    command !== undefined && (profile.clearCommands?.includes(command) ?? (command === "clear" && isListed));
  const replay = command === undefined ? started.replay : undefined;
  if (command !== undefined && !clears && started.replay !== undefined) {
    recorder.event(commandAloneNotice);
    await stream.push(commandAloneNotice);
  }
  const attachments = options.attachments?.length ? options.attachments.map(nameOf) : undefined;
  recorder.prompt({
    id,
    text,
    attachments,
    command: command === undefined ? undefined : true,
    model: session.model,
  });
  await request.beforeSending();

  let hasOutput = false;
  // A write that fails here stops the turn, so the agent does no work of which there is no record.
  const onEvent = (given: AgentEvent) => {
    const event = requests.correct(given);
    hasOutput ||= event.type !== "usage" && event.type !== "commands" && event.type !== "other";
    recorder.event(event);
    return stream.push(event);
  };
  const sent = session.prompt((replay ?? "") + text, { ...options, signal: stream.cancelled, onEvent });
  request.onSent(sent);
  const [settled] = await Promise.allSettled([sent.result]);
  const result = settled.status === "fulfilled" ? settled.value : undefined;
  const failure = settled.status === "rejected" ? asTurnError(settled.reason) : undefined;

  const completed = result?.outcome === "completed";
  if (replay !== undefined) {
    started.replay = undefined;
    started.mustBeReplaced = !result || !agentKeptTurn(result.outcome);
  }
  // The agent goes on in a session whose id it never tells, and the old id would bring the old history back.
  if (clears && completed) started.mustBeReplaced = true;

  try {
    if (command !== undefined && completed && !clears && !isListed && !hasOutput) {
      await onEvent(unansweredCommandNotice(profile.label, command));
    }
    // When the caller's `onEvent` has thrown, the agent's turn only shows the cancel that followed.
    await recorder.end(toEnding(result ?? failure?.partial, stream.failure ?? failure), {
      cleared: clears && completed,
    });
  } catch (writeError) {
    throw asTurnError(writeError, result ?? failure?.partial);
  }
  if (!result) throw failure;
  return result;
}

/** The text and the calls are left out, since the turn's other records hold them. */
function toEnding(
  result: TurnResult | undefined,
  error: RollcallError | undefined,
): Omit<EndRecord, "type" | "at"> {
  const {
    outcome,
    usage,
    text: _text,
    finalText: _finalText,
    toolCalls: _calls,
    denied: _denied,
    ...rest
  } = { ...result };
  return {
    outcome: error || !outcome ? "failed" : outcome,
    usage,
    error: error && toStoredError(error),
    result: rest,
  };
}

function commandName(text: string): string {
  return text.trim().slice(1).split(/\s/, 1).join("");
}

function nameOf(attachment: Attachment): string {
  if (attachment.type === "file") return attachment.path;
  // A `data:` URI is the contents.
  return "uri" in attachment ? attachment.uri.replace(/^(data:[^,]*),.*/s, "$1") : attachment.mimeType;
}
