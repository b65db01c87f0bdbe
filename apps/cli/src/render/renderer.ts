import type { AgentEvent, TurnResult } from "@rollcall/acp-client";

export type Format = "text" | "quiet" | "json" | "result";

/** Shows turns, one after another. */
export interface Renderer {
  /** Shows that we are waiting, at a terminal, until there is something else to show. */
  waiting(activity: string): void;
  /** A promise that it returns means that our reader is behind. Return it to the turn, to hold the agent. */
  event(this: void, event: AgentEvent): Promise<void> | undefined;
  /** Finishes the line and stops any animation, so that something else can write. */
  pause(): void;
  /** Ends a turn. Without a result the turn failed, which the caller reports. */
  end(result?: TurnResult): void;
}
