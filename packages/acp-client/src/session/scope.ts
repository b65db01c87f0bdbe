import type { AgentContext } from "../agent/context.js";
import type { Approve } from "../types/permissions.js";
import type { SessionOptions } from "../types/session.js";
import type { SessionFeed } from "./feed.js";

/** What is needed to answer an agent's request in one session. */
export interface SessionScope {
  readonly cwd: string;
  /** The workspace first, then the further directories. */
  readonly roots: readonly string[];
  readonly context: AgentContext;
  readonly feed: SessionFeed;
  readonly approve: Approve;
  readonly options: Pick<SessionOptions, "onPermission" | "onQuestion" | "mcpServers">;
  /** The signals that withdraw whatever the agent asks at this moment. */
  readonly withdrawals: readonly (AbortSignal | undefined)[];
}
