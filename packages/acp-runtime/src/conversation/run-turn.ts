import type { AgentEvent, Attachment, RollcallError, Turn, TurnResult } from "@rollcall/acp-client";
import {
  asTurnError,
  isSlashCommand,
  type TurnStream,
  unsentResult,
  withoutPolicy,
} from "@rollcall/acp-client/internal";
import { toStoredError } from "@rollcall/acp-host/link/internal";
import type { EngineProfile } from "@rollcall/engine-profiles";
import { omit } from "@rollcall/helpers";
import type { EndRecord } from "../log/records.js";
import { agentKeptTurn } from "../log/state.js";
import type { LogWriter } from "../log/writer.js";
import type { ConversationSettings } from "../types/conversation.js";
import type { AgentManager } from "./agent-manager.js";
import type { StartedAgent } from "./start-agent.js";
import { forgetAttachments, type Prompt } from "./stored-prompt.js";

export interface TurnContext {
  log: LogWriter;
  profile: EngineProfile;
  agents: AgentManager;
}

/** A prompt that is in the log, and whose turn has not ended. */
export interface AcceptedPrompt extends Prompt {
  id: string;
  stream: TurnStream;
  /** The conversation's settings once this prompt's own are applied, if it has any. */
  settings?: ConversationSettings;
  /** Someone was told that it is on disk. */
  acknowledged: boolean;
  /** The agent's own turn, once the prompt is sent. */
  sent?: Turn;
}

/** Gets an agent that has the prompt's settings, and runs the turn under the prompt's policy. */
export async function runTurn(context: TurnContext, prompt: AcceptedPrompt): Promise<TurnResult> {
  const { agents } = context;
  const { options, stream } = prompt;
  agents.setTurnPolicy(options);
  try {
    const started = await agents
      .ensureWith(options.settings, stream.cancelled, (notice) => stream.push(notice))
      .catch((error: unknown) => {
        if (!stream.cancelled.aborted) throw error;
      });
    if (!started || stream.cancelled.aborted) return unsentResult();
    agents.storeSettings();
    const result = await send(context, started, prompt);
    agents.forgetMovedChoices(started.session);
    agents.storeSettings();
    return result;
  } finally {
    agents.dropTurnHandlers();
  }
}

/** Sends one prompt, with the history if the agent still lacks it. The prompt is in the log before the agent has it. */
async function send(
  { log, profile, agents }: TurnContext,
  started: StartedAgent,
  prompt: AcceptedPrompt,
): Promise<TurnResult> {
  const { recorder, requests } = agents;
  const { id, text, stream } = prompt;
  const { settings: _settings, ...options } = withoutPolicy(prompt.options);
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
  if (attachments) forgetAttachments(log.file, id);
  // After a power cut, the log must not show as queued what the agent has already run.
  if (prompt.acknowledged) await log.sync();

  let hasOutput = false;
  // A write that fails here stops the turn, so the agent does no work of which there is no record.
  const onEvent = (given: AgentEvent) => {
    const event = requests.correct(given);
    hasOutput ||= event.type !== "usage" && event.type !== "commands" && event.type !== "other";
    recorder.event(event);
    return stream.push(event);
  };
  const sent = session.prompt((replay ?? "") + text, { ...options, signal: stream.cancelled, onEvent });
  prompt.sent = sent;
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
  const { outcome, usage, ...rest } = { ...result };
  return {
    outcome: error || !outcome ? "failed" : outcome,
    usage,
    error: error && toStoredError(error),
    result: omit(rest, ["text", "finalText", "toolCalls", "denied"]),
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

const commandAloneNotice: AgentEvent = {
  type: "notice",
  level: "warning",
  text: "This command goes to the agent alone. The history follows with the next prompt that is no command",
};

/** Some agents ignore a command that they do not know, which would look like success. */
function unansweredCommandNotice(label: string, command: string): AgentEvent {
  const text = `${label} does not list /${command} and gave no answer to it, so it may have done nothing`;
  return { type: "notice", level: "warning", text };
}
