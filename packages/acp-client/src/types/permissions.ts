import type { PermissionDecision, ToolCall } from "./events.js";

/** Rules of the form `KIND[:PATTERN]`, such as `edit:src/**` or `execute:npm test`. Deny wins. */
export interface ApprovalRules {
  /** A level's name (`reads`, `edits`, `all`) is a rule here too. */
  allow?: readonly string[];
  deny?: readonly string[];
}

/** What is allowed without asking. */
export type Approve = "none" | "reads" | "edits" | "all" | ApprovalRules;

export interface PermissionRequest {
  call: ToolCall;
  /** Whether there are `alwaysRules`. Where there are none, `always` allows once. */
  canAlways: boolean;
  /** The allow rules that `always` adds for the rest of the session. They cover this call and no other action. */
  alwaysRules?: readonly string[];
  /** Why the policy did not allow it. */
  reason?: string;
  raw: unknown;
}

/** Decides what the policy leaves open. The signal fires when the request is withdrawn. */
export type PermissionHandler = (
  request: PermissionRequest,
  context: { signal: AbortSignal },
) => PermissionDecision | Promise<PermissionDecision>;
