import { type Agent, type AgentEvent, connect, type Session, type TurnResult } from "@rollcall/acp-client";
import { type AgentScript, type ScriptedAgent, scriptedAgent } from "@rollcall/acp-testkit";
import { onTestFinished } from "vitest";
import { connectOptions, type EngineOptions, type EngineProfile } from "../../src/index.js";
import { temporaryFolder } from "./folder.js";

/** Connects by an engine's profile, to a scripted agent in place of the real program. */
export async function scriptedEngine(
  profile: EngineProfile,
  script: AgentScript,
  options: EngineOptions = {},
): Promise<{ agent: Agent; scripted: ScriptedAgent; cwd: string }> {
  const scripted = scriptedAgent(script);
  const cwd = temporaryFolder();
  const settings = await connectOptions(profile, { cwd, ...options });
  const agent = await connect({
    ...settings,
    command: scripted.command,
    args: [...scripted.args, ...(settings.args ?? [])],
  });
  onTestFinished(() => agent.close());
  return { agent, scripted, cwd };
}

export async function runTurn(session: Session, text = "Go"): Promise<TurnResult & { events: AgentEvent[] }> {
  const events: AgentEvent[] = [];
  const result = await session.prompt(text, { onEvent: (event) => events.push(event) }).result;
  return { ...result, events };
}

/** What the client answered to the agent's requests, in order. */
export function answersTo(scripted: ScriptedAgent): unknown[] {
  return scripted
    .received()
    .flatMap((frame) => (frame.method === undefined ? [frame.result ?? frame.error] : []));
}
