import { type ConnectOptions, connect } from "@rollcall/acp-client";
import { type ProbeAnswer, reachable, unreachable } from "./answer.js";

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
