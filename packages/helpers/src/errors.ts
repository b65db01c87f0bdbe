export type ErrorCode =
  | "not-installed"
  | "missing-interpreter"
  | "not-executable"
  | "missing-cwd"
  | "spawn-failed"
  | "exited"
  | "closed"
  | "aborted"
  | "timeout"
  | "protocol"
  | "frame-too-large"
  | "agent-error"
  | "auth-required"
  | "unsupported"
  | "invalid-option"
  | (string & {});

export interface ExitStatus {
  code: number | null;
  signal: string | null;
}

export interface ErrorDetails {
  /** The engine's label. */
  engine?: string;
  /** What to do about it. */
  hint?: string;
  /** The tail of the agent's stderr, credentials masked. */
  stderr?: string;
  exit?: ExitStatus;
  /** The JSON-RPC error behind this one. */
  rpc?: { code: number; method?: string; data?: unknown };
  /** Whether the same request may succeed later, as after a rate limit. Absent where that cannot be told. */
  retryable?: boolean;
  cause?: unknown;
}

/** Every failure that Rollcall reports. Branch on `code`; the message is for people. */
export class RollcallError extends Error {
  override name = "RollcallError";
  readonly code: ErrorCode;
  readonly engine: string | undefined;
  readonly hint: string | undefined;
  readonly stderr: string | undefined;
  readonly exit: ExitStatus | undefined;
  readonly rpc: ErrorDetails["rpc"];
  readonly retryable?: boolean | undefined;

  constructor(code: ErrorCode, message: string, details: ErrorDetails = {}) {
    super(message, details.cause === undefined ? undefined : { cause: details.cause });
    this.code = code;
    this.engine = details.engine;
    this.hint = details.hint;
    this.stderr = details.stderr;
    this.exit = details.exit;
    this.rpc = details.rpc;
    this.retryable = details.retryable;
  }

  toJSON(): { code: ErrorCode; message: string } & Omit<ErrorDetails, "cause"> {
    const { code, message, engine, hint, stderr, exit, rpc, retryable } = this;
    return { code, message, engine, hint, stderr, exit, rpc, retryable };
  }
}

/** A JSON-RPC error: a request rejects with one, and a handler throws one to choose its answer. */
export class RpcError extends RollcallError {
  override name = "RpcError";
  declare readonly rpc: NonNullable<ErrorDetails["rpc"]>;

  constructor(code: number, message: string, details: { data?: unknown; method?: string } = {}) {
    super("agent-error", message, { rpc: { code, ...details } });
  }
}

export function messageOf(thrown: unknown): string {
  if (thrown instanceof Error) return thrown.message;
  return Object(thrown) === thrown ? "Unknown error" : String(thrown);
}
