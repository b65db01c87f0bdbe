import { type Agent, type AgentInfo, type Capabilities, RollcallError } from "@rollcall/acp-client";
import { messageOf } from "@rollcall/helpers";

export interface Reachable {
  reachable: true;
  protocolVersion: number;
  agent: AgentInfo;
  /** What the agent claims. */
  capabilities: Capabilities;
  authMethods: string[];
  durationMs: number;
  /** The whole answer to `initialize`. */
  raw: unknown;
}

export interface Unreachable {
  reachable: false;
  code: "not-installed" | "spawn-failed" | "exited" | "timeout" | "protocol" | (string & {});
  reason: string;
  hint?: string;
}

export type ProbeAnswer = Reachable | Unreachable;

const codes = new Map([
  ["not-installed", "not-installed"],
  ["unreachable", "unreachable"],
  ["exited", "exited"],
  ["closed", "exited"],
  ["timeout", "timeout"],
  ["aborted", "aborted"],
  ["protocol", "protocol"],
  ["frame-too-large", "protocol"],
  ["agent-error", "protocol"],
  ["auth-required", "protocol"],
]);

export function reachable(agent: Agent, startedAt: number): Reachable {
  return {
    reachable: true,
    protocolVersion: agent.protocolVersion,
    agent: agent.info,
    capabilities: agent.advertised,
    authMethods: agent.authMethods.map((method) => method.id),
    durationMs: Math.round(performance.now() - startedAt),
    raw: agent.raw,
  };
}

export function unreachable(error: unknown): Unreachable {
  if (!(error instanceof RollcallError)) {
    return {
      reachable: false,
      code: "spawn-failed",
      reason: messageOf(error),
    };
  }
  const { code, message, stderr, hint } = error;
  const said = stderr?.trim();
  return {
    reachable: false,
    code: codes.get(code) ?? "spawn-failed",
    reason: said && !message.includes(said) ? `${message}\n${said}` : message,
    ...(hint ? { hint } : {}),
  };
}
