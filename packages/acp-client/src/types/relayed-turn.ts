import type { DisguisedQuestion } from "./dialect.js";
import type { AgentEvent } from "./events.js";

/** Another client's prompt. The caller shows it what the agent sends meanwhile. */
export interface RelayedTurn {
  /** As the dialect's `promptMeta` got it. */
  readonly id: string;
  /** The agent's response, or one made from its completion signal. A turn that failed in silence rejects. */
  readonly response: Promise<unknown>;
  /** Fires when the turn is cancelled or over. */
  readonly withdrawn: AbortSignal;
  /** Takes the `update` of a `session/update`. */
  read(update: unknown): void;
  /** The question that the params of a permission request really are, if they are one. */
  readQuestion(params: unknown): DisguisedQuestion | undefined;
  /** Takes an event that the dialect made. */
  push(event: AgentEvent): void;
  endSoon(stopReason: string): void;
  /** Lets it end with no output, as when it shares its session with another prompt. */
  allowEmpty(): void;
  /** Notes that `session/cancel` was sent. */
  cancelled(): void;
}
