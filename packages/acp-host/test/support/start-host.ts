import { type AgentScript, scriptedAgent } from "@rollcall/acp-testkit";
import { onTestFinished } from "vitest";
import { connectHost, type Host, type HostOptions } from "../../src/index.js";

/** A local worker that reads no config, and lasts as long as the test. */
export async function startHost(options: HostOptions = {}): Promise<Host> {
  const host = await connectHost({ config: false, ...options });
  onTestFinished(() => host.close());
  return host;
}

/** A scripted agent, and the same as an engine that a host can start. */
export function scriptedEngine(script: AgentScript = {}) {
  const scripted = scriptedAgent(script);
  return { scripted, engine: { command: scripted.command, args: scripted.args } };
}
