import { RollcallError } from "@rollcall/acp-transport";
import { refuseUnknownOptions } from "@rollcall/helpers";
import type { SlashCommand } from "../types/events.js";
import type { PromptOptions } from "../types/turn.js";

const promptOptionNames: Record<keyof PromptOptions, true> = {
  attachments: true,
  signal: true,
  onEvent: true,
  collect: true,
  outputSchema: true,
};

export function checkPrompt(text: string, options: PromptOptions): void {
  refuseUnknownOptions(options, promptOptionNames, "this prompt");
  const { attachments = [] } = options;
  if (typeof text === "string" && (text !== "" || attachments.length > 0)) return;
  throw new RollcallError("invalid-option", "A prompt needs some text or an attachment.");
}

/**
 * Whether a prompt is a slash command, which must be sent with nothing ahead of it and may get no answer.
 * `/tmp is full` is none when the agent lists its commands. `/clear` alone is one, since agents do not list them all.
 */
export function isSlashCommand(text: string, offered: readonly SlashCommand[]): boolean {
  const [, name, rest] = /^\/([\w:.-]+)(\s.*)?$/s.exec(text.trim()) ?? [];
  if (name === undefined) return false;
  return rest === undefined || offered.length === 0 || offered.some((command) => command.name === name);
}
