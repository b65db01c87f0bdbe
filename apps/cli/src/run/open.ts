import type { Session, SessionOptions } from "@rollcall/acp-client";
import type { EngineOptions, EngineProfile } from "@rollcall/engine-profiles";
import type { Machine } from "../launch/machine.js";

export interface OpenOptions {
  machine: Machine;
  engine: EngineProfile;
  engineOptions: EngineOptions;
  sessionOptions: SessionOptions;
}

/** Something that takes a prompt. Closing it ends the agent. */
export type Promptable = Pick<Session, "prompt" | "close">;

/** A new agent with a new session, for one turn. */
export async function openFresh(options: OpenOptions): Promise<Promptable> {
  const agent = await options.machine.connect(options.engine, options.engineOptions);
  try {
    const session = await agent.newSession(options.sessionOptions);
    return {
      prompt: (text, promptOptions) => session.prompt(text, promptOptions),
      close: () => agent.close(),
    };
  } catch (error) {
    await agent.close();
    throw error;
  }
}
