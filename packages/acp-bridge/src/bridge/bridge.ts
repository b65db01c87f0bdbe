import type {
  AgentEvent,
  ConnectOptions,
  DeclaredCapabilities,
  PlanEntry,
  Sandbox,
} from "@rollcall/acp-client";
import type { RelayedAgent } from "@rollcall/acp-client/relay";
import type { ChildPeer, Peer } from "@rollcall/acp-transport";
import type { Fields } from "@rollcall/helpers";
import type { Sessions } from "./sessions.js";

/** What the two directions of one bridge share. */
export interface Bridge {
  readonly options: ConnectOptions;
  readonly declared: DeclaredCapabilities;
  readonly engine: ChildPeer;
  readonly editor: Peer;
  readonly sessions: Sessions;
  readonly sandbox: Sandbox | undefined;
  /** Set once the handshake is done. Until then frames pass unchanged. */
  agent?: RelayedAgent;
  editorSupports?: { forms: boolean; notices: boolean };
  /** Whether the engine sent `initialize` back. */
  echoed?: boolean;
}

const planStatuses = new Set(["pending", "in_progress", "completed"]);

export function sendUpdate({ editor }: Bridge, sessionId: unknown, update: Fields): void {
  editor.notify("session/update", { sessionId, update });
}

export function sendMode(bridge: Bridge, sessionId: unknown, currentModeId: string): void {
  sendUpdate(bridge, sessionId, { sessionUpdate: "current_mode_update", currentModeId });
}

/** Shows what a profile found in a vendor's frame, where plain ACP has a place for it. */
export function sendEvent(bridge: Bridge, sessionId: unknown, event: AgentEvent): void {
  const update = updateFor(bridge, event);
  if (update) sendUpdate(bridge, sessionId, update);
}

function updateFor({ engine, editorSupports }: Bridge, event: AgentEvent): Fields | undefined {
  switch (event.type) {
    case "text":
      return chunk("agent_message_chunk", event.text);
    case "thought":
      return chunk("agent_thought_chunk", event.text);
    case "plan":
      return { sessionUpdate: "plan", entries: event.entries.map(planEntry) };
    case "notice": {
      const title = engine.mask(event.text);
      // A thought is the one thing that every editor shows and none takes for the answer.
      if (!editorSupports?.notices) return chunk("agent_thought_chunk", `${title}\n`);
      return { sessionUpdate: "notice", severity: event.level, title };
    }
    default:
      return undefined;
  }
}

function chunk(sessionUpdate: string, text: string): Fields {
  return { sessionUpdate, content: { type: "text", text } };
}

/** A strict editor drops a whole plan for one status that ACP lacks, such as `cancelled`. */
function planEntry({ content, status, priority = "medium" }: PlanEntry): Fields {
  if (planStatuses.has(status)) return { content, status, priority };
  return { content: `${content} (${status})`, status: "pending", priority };
}
