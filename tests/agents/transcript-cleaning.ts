import { dirname } from "node:path";
import type { Tap } from "@rollcall/acp-client";

/** Progress that no profile reads. */
const chatter =
  /"method":"_x\.ai\/(queue|sessions|mcp|session\/setup|models|settings|announcements)|"sessionUpdate":"(available_commands_update|tool_call_delta_chunk|pending_interaction|interaction_resolved|response_\w+)"/;

/** Fields that name the machine, or are bulk. */
const droppedKeys = new Set(["hostname", "agentId", "agentInstanceId", "availableCommands", "terminal-auth"]);

function withoutNoise(key: string, value: unknown): unknown {
  const isEventStamp = key === "_meta" && typeof value === "object" && value !== null && "eventId" in value;
  return isEventStamp || droppedKeys.has(key) ? undefined : value;
}

/** A transcript fit to commit: no times, and `/lab` for the folder in which it was recorded. */
export function cleanTranscript(entries: readonly Parameters<Tap>[0][], root: string): string {
  return entries
    .map(({ dir, frame }) => `${JSON.stringify({ dir, frame }, withoutNoise)}\n`)
    .map((line) => line.replaceAll(root, "/lab").replaceAll(encodeURIComponent(root), "%2Flab"))
    .filter((line) => !chatter.test(line) && !line.includes(`"${dirname(root)}/`)) // A snapshot can end mid-path.
    .join("");
}
