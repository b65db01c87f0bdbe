import type { AgentEvent } from "@rollcall/acp-client";
import type { Continuation } from "../types/conversation.js";
import { describeCut } from "./replay.js";

/** Says how a conversation came back. A replay is a warning, since text holds less than the agent's own session. */
export function continuationNotice(name: string, continuation: Continuation): AgentEvent {
  const { via, reasons, cut } = continuation;
  const why = reasons.length > 0 ? ` (${reasons.join("; ")})` : "";
  const loss = cut ? `. The history was cut to fit: ${describeCut(cut)}` : "";
  const level = via === "replay" ? "warning" : "info";
  const text = `Continuing ${name} by ${via}${why}${loss}`;
  // JSON leaves `raw` out.
  return Object.assign({ type: "notice" as const, level, text, raw: continuation }, { continuation });
}

export const commandAloneNotice: AgentEvent = {
  type: "notice",
  level: "warning",
  text: "This command goes to the agent alone. The history follows with the next prompt that is no command",
};

/** Some agents ignore a command that they do not know, which would look like success. */
export function unansweredCommandNotice(label: string, command: string): AgentEvent {
  const text = `${label} does not list /${command} and gave no answer to it, so it may have done nothing`;
  return { type: "notice", level: "warning", text };
}
