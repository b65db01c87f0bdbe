import type { ToolUse } from "@rollcall/engine-profiles/recipes";

/** One request for a completion, in the same shape for every API. */
export interface ModelRequest {
  /** Counts from 1 over the model's life. */
  serial: number;
  path: string;
  headers: Readonly<Record<string, string | string[] | undefined>>;
  /** As it was sent. */
  body: string;
  model: string;
  /** The names of the tools on offer. */
  tools: readonly string[];
  /** What the tools of the current turn have answered so far. */
  toolResults: readonly string[];
  /** Whether the agent is still waiting for the end of the answer. */
  isOpen(): boolean;
}

/** What the model counts for a request. `cached` is a part of `input`, and `thought` a part of `output`. */
export interface Tokens {
  input: number;
  cached: number;
  output: number;
  thought: number;
}

export type Reply =
  | { text: string; thought?: string; tokens?: Tokens }
  /** `id` is the id of the call. Default: a new one. */
  | { tool: ToolUse; id?: string; tokens?: Tokens }
  /** Streams this text, then holds the connection open until the agent drops it. */
  | { stall: string }
  /** Streams this text, then breaks the connection, or with `quietly` closes it as if the answer were whole. */
  | { cut: string; quietly?: boolean }
  /** Fails with this HTTP status. `type` is the provider's name for the error. */
  | { status: number; message?: string; type?: string; retryAfterSeconds?: number };

export type Step = Reply | ((request: ModelRequest) => Reply);

/** What the model does in one turn. */
export interface Script {
  /** Must be part of the turn's prompt. */
  readonly prompt: string;
  /** Every request made for this turn, an agent's side requests (for a title, say) among them. */
  readonly requests: readonly ModelRequest[];
}
