import {
  type Agent,
  type AgentInfo,
  type Capabilities,
  type CapabilityName,
  type ConnectOptions,
  capabilityNames,
  connect,
  RollcallError,
} from "@rollcall/acp-client";
import { messageOf } from "@rollcall/helpers";
import * as z from "zod/mini";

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

/** Asks an agent what it supports, and ends it. It opens no session, never logs in, and never throws. */
export async function probeAgent(options: ConnectOptions): Promise<ProbeAnswer> {
  const startedAt = performance.now();
  try {
    const agent = await connect({ ...options, requests: undefined });
    const answer = reachable(agent, startedAt);
    await agent.kill();
    return answer;
  } catch (error) {
    return unreachable(error);
  }
}

function buildSchema(): z.ZodMiniType<ProbeAnswer> {
  const flags = Object.fromEntries(capabilityNames.map((name) => [name, z.boolean()]));
  return z.discriminatedUnion("reachable", [
    z.object({
      reachable: z.literal(true),
      protocolVersion: z.number(),
      agent: z.object({ name: z.optional(z.string()), version: z.optional(z.string()) }),
      capabilities: z.object(flags as Record<CapabilityName, z.ZodMiniBoolean<boolean>>),
      authMethods: z.array(z.string()),
      durationMs: z.number(),
      raw: z.unknown(),
    }),
    z.object({
      reachable: z.literal(false),
      code: z.string(),
      reason: z.string(),
      hint: z.optional(z.string()),
    }),
  ]);
}

/** Checks an answer that has crossed a process boundary. */
export const probeAnswerSchema: z.ZodMiniType<ProbeAnswer> = /* @__PURE__ */ buildSchema();
