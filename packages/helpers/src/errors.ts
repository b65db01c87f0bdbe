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

/** What to do about an error: fix the call, allow more time, get the agent to start, or log in. */
export type ErrorKind = "usage" | "timeout" | "unreachable" | "login" | "aborted" | "failed" | (string & {});

/** Any other code is of the kind `failed`. */
const codesOfKind: Readonly<Record<string, readonly ErrorCode[]>> = {
  usage: [
    "usage",
    "unsupported",
    "invalid-option",
    "invalid-config",
    "invalid-engine",
    "invalid-baseline",
    "invalid-report",
    "invalid-recipe",
    "invalid-source",
    "invalid-ref",
    "invalid-name",
    "baseline-too-new",
    "engine-exists",
    "unknown-engine",
    "unknown-host",
    "plugin-failed",
    "missing-cwd",
    "conversation-not-found",
    "conversation-exists",
    "conversation-mismatch",
    "request-not-found",
    "turn-not-found",
    "task-not-found",
    "task-ambiguous",
  ],
  timeout: ["timeout"],
  unreachable: [
    "not-installed",
    "missing-interpreter",
    "not-executable",
    "spawn-failed",
    "sandbox-unavailable",
    "state-unwritable",
    "host-unreachable",
    "host-version",
  ],
  login: ["auth-required"],
  aborted: ["aborted"],
};

function kindOfCode(code: ErrorCode): ErrorKind {
  return Object.keys(codesOfKind).find((kind) => codesOfKind[kind]?.includes(code)) ?? "failed";
}

/** Why a model's provider turned a request away. A spent `quota` does not pass with a short wait. */
export type FailureReason = "rate-limit" | "overloaded" | "quota" | (string & {});

export interface ExitStatus {
  code: number | null;
  signal: string | null;
}

export interface ErrorDetails {
  /** Default: the kind of its code. */
  kind?: ErrorKind;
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
  reason?: FailureReason;
  /** How long to wait from the time of the failure, where the provider said so. For a quota, until it is reset. */
  retryAfterMs?: number;
  cause?: unknown;
}

/** Every failure that Rollcall reports. Branch on `code`; the message is for people. */
export class RollcallError extends Error {
  override name = "RollcallError";
  readonly code: ErrorCode;
  readonly kind: ErrorKind;
  readonly engine: string | undefined;
  readonly hint: string | undefined;
  readonly stderr: string | undefined;
  readonly exit: ExitStatus | undefined;
  readonly rpc: ErrorDetails["rpc"];
  readonly retryable?: boolean | undefined;
  readonly reason?: FailureReason | undefined;
  readonly retryAfterMs?: number | undefined;

  constructor(code: ErrorCode, message: string, details: ErrorDetails = {}) {
    super(message, details.cause === undefined ? undefined : { cause: details.cause });
    this.code = code;
    this.kind = details.kind ?? kindOfCode(code);
    this.engine = details.engine;
    this.hint = details.hint;
    this.stderr = details.stderr;
    this.exit = details.exit;
    this.rpc = details.rpc;
    this.retryable = details.retryable;
    this.reason = details.reason;
    this.retryAfterMs = details.retryAfterMs;
  }

  toJSON(): { code: ErrorCode; kind: ErrorKind; message: string } & Omit<ErrorDetails, "cause"> {
    const { code, kind, message, engine, hint, stderr, exit, rpc, retryable, reason, retryAfterMs } = this;
    return { code, kind, message, engine, hint, stderr, exit, rpc, retryable, reason, retryAfterMs };
  }
}

export const rpcCodes = {
  authRequired: -32000,
  resourceNotFound: -32002,
  quotaExceeded: -32003,
  overloaded: -32004,
  parseError: -32700,
  invalidRequest: -32600,
  methodNotFound: -32601,
  invalidParams: -32602,
  internalError: -32603,
  cancelled: -32800,
} as const;

/** A JSON-RPC error: a request rejects with one, and a handler throws one to choose its answer. */
export class RpcError extends RollcallError {
  override name = "RpcError";
  declare readonly rpc: NonNullable<ErrorDetails["rpc"]>;

  constructor(code: number, message: string, details: { data?: unknown; method?: string } = {}) {
    super("agent-error", message, { rpc: { code, ...details } });
  }
}

export function methodNotFound(method: string): RpcError {
  return new RpcError(rpcCodes.methodNotFound, `Method not found: ${method}`);
}

/** Before the handshake has ended, a failure such as `exited` means that the agent cannot be reached. */
export function throwAsStartFailure(error: unknown): never {
  if (!(error instanceof RollcallError) || error.kind !== "failed") throw error;
  throw new RollcallError(error.code, error.message, {
    ...error.toJSON(),
    kind: "unreachable",
    cause: error.cause,
  });
}

export function messageOf(thrown: unknown): string {
  if (thrown instanceof Error) return thrown.message;
  return Object(thrown) === thrown ? "Unknown error" : String(thrown);
}

/** Parts of the code are loaded when they are first needed. After an upgrade, a process that runs on cannot find its own. */
export function asUpgradeError(thrown: unknown): RollcallError | undefined {
  const { code, message } = Object(thrown) as Partial<NodeJS.ErrnoException>;
  if (code !== "ERR_MODULE_NOT_FOUND" || !/-[A-Z\d]{8}\.js' imported from/.test(message ?? ""))
    return undefined;
  return new RollcallError(
    "upgraded",
    `Rollcall was upgraded or removed while process ${process.pid} was running it`,
    {
      hint: "Start it again. For a conversation's owner: rollcall sessions stop NAME",
      cause: thrown,
    },
  );
}
