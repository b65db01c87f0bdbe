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
  /** Whether the agent offers to remember an `always`. Where it does not, `always` allows once. */
  canAlways: boolean;
  raw: unknown;
}

/** Decides what the policy leaves open. The signal fires when the request is withdrawn. */
export type PermissionHandler = (
  request: PermissionRequest,
  context: { signal: AbortSignal },
) => PermissionDecision | Promise<PermissionDecision>;
