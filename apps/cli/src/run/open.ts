import type { Session } from "@rollcall/acp-client";
import type { LiveConversation } from "@rollcall/acp-runtime";
import type { Launch } from "../launch/launch.js";

/** Something that takes a prompt. Closing it ends the agent. */
export type Promptable = Pick<Session, "prompt" | "close"> &
  Partial<Pick<Session, "model"> & Pick<LiveConversation, "events">>;

/** How `run` gets its session: a new one, or that of the conversation that `--session` names. */
export async function chooseOpener(flags: { session?: string }): Promise<typeof openFresh> {
  const { session: name } = flags;
  if (name === undefined) return openFresh;
  const { openForTurn } = await import("../conversations/open.js");
  return (launch) => openForTurn({ name, stateDir: launch.setup.stateDir }, launch);
}

async function openFresh({ host, engine, engineOptions, sessionOptions }: Launch): Promise<Promptable> {
  const agent = await host.connect(engine, engineOptions);
  const session = await agent.newSession(sessionOptions).catch(async (error: unknown) => {
    await agent.close();
    throw error;
  });
  return {
    prompt: (text, options) => session.prompt(text, options),
    close: () => agent.close(),
    get model() {
      return session.model;
    },
  };
}
