import type { SlashCommand } from "@rollcall/acp-client";

/** An agent knows a command only at the very start of a prompt. `/tmp is full` is none, if the agent lists its own. */
export function isSlashCommand(text: string, offered: readonly SlashCommand[]): boolean {
  const [, name, rest] = /^\/([\w:.-]+)(\s.*)?$/s.exec(text.trim()) ?? [];
  if (name === undefined) return false;
  return rest === undefined || offered.length === 0 || offered.some((command) => command.name === name);
}
