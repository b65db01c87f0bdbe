import type { Setup } from "@rollcall/acp-host";
import { loadSetup } from "@rollcall/acp-host/setup";
import { type AgentScript, type ScriptedAgent, scriptedAgent } from "@rollcall/acp-testkit";
import { temporaryFolder } from "./repository.js";

/** No config, and a state folder that lasts as long as the test. */
export async function emptySetup(): Promise<Setup> {
  return { ...(await loadSetup({ config: false })), stateDir: temporaryFolder() };
}

export function agentThat(prompt: AgentScript["prompt"]): ScriptedAgent {
  return scriptedAgent({ capabilities: ["mcpHttp"], models: ["small"], prompt });
}

export function promptsOf(agent: ScriptedAgent): string[] {
  return agent
    .received("session/prompt")
    .map(({ params }) => (params as { prompt: [{ text: string }] }).prompt[0].text);
}
