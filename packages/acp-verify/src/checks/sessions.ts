import { type Agent, RollcallError, type Session } from "@rollcall/acp-client";
import { oncePerProcess, type Trial } from "../trial/trial.js";
import { converse, type Exchange, token } from "../trial/turns.js";
import { type Check, ensure, Finding } from "./check.js";

/** A session with instructions and one turn in it, for the checks that look at that turn or use the session up. */
export const spare: (trial: Trial) => Promise<Exchange & { session: Session; rule: string }> = oncePerProcess(
  async (trial) => {
    const rule = token("rule");
    const session = await trial.newSession({ instructions: `Always follow ${rule}.` });
    return { session, rule, ...(await converse(trial, session)) };
  },
);

export const fork: Check = {
  about: "A session can be copied with its history, and the two then stay apart.",
  needs: "model",
  async run(trial) {
    const parent = await trial.session();
    const before = await converse(trial, parent);
    const child = await (await trial.agent()).forkSession(parent.id);
    ensure(child.id !== parent.id, "The fork has its parent's id.");
    const inFork = await converse(trial, child);
    await child.close();
    ensure(
      inFork.request.body.includes(before.answer),
      "The parent's history did not reach the model in the fork.",
    );
    const after = await converse(trial, parent);
    ensure(!after.request.body.includes(inFork.answer), "The fork's turn leaked into its parent.");
    return "The fork sent its parent's history to the model, and its own turn stayed out of the parent.";
  },
};

export const list: Check = {
  about: "A session is listed for its folder.",
  needs: "model",
  async run(trial) {
    const { session } = await spare(trial);
    const agent = await trial.agent();
    ensure(
      await trial.eventually(() => isListed(agent, session)),
      "A session with a turn in it is not listed.",
    );
    return "A session with a turn in it was listed for its folder.";
  },
};

export const close: Check = {
  about: "A closed session takes no more prompts.",
  needs: "model",
  async run(trial) {
    const { session } = await spare(trial);
    // Sent raw, so that it is the agent that refuses the next prompt, and not our client.
    await (await trial.agent()).request("session/close", { sessionId: session.id });
    const bodies = await promptedWith(trial, session);
    ensure(bodies.length === 0, "A prompt to the closed session still reached the model.");
    return "A prompt to the closed session no longer reached the model.";
  },
};

export const deleteSession: Check = {
  about: "A deleted session cannot be brought back.",
  needs: "model",
  async run(trial) {
    const { session, answer } = await spare(trial);
    const agent = await trial.agent();
    const wasListed = await isListed(agent, session).catch(refused);
    await session.close();
    await agent.deleteSession(session.id);
    if (!wasListed && !agent.advertised.resume && !agent.advertised.loadSession) {
      throw new Finding(
        "untested",
        "The agent can neither list nor reopen a session, so nothing shows that it is gone.",
      );
    }
    ensure(!(await isListed(agent, session).catch(refused)), "The deleted session is still listed.");
    const again =
      (await agent.resumeSession(session.id).catch(refused)) ??
      (await agent.loadSession(session.id).catch(refused));
    const bodies = again ? await promptedWith(trial, again) : [];
    ensure(!bodies.some((body) => body.includes(answer)), "The deleted session reopened with its history.");
    return "The deleted session was not listed, and its history could not be brought back.";
  },
};

async function isListed(agent: Agent, { id, cwd }: Session): Promise<boolean> {
  return (await agent.listSessions({ cwd })).some((summary) => summary.id === id);
}

/** What the model receives of a prompt that the agent may refuse. */
async function promptedWith(trial: Trial, session: Session): Promise<string[]> {
  const { prompt, requests } = trial.lab.model.script();
  await session.prompt(prompt).result.catch(refused);
  return requests.map((request) => request.body);
}

/** An error that the agent answered with is a refusal. A crash or a hang is not. */
function refused(error: unknown): undefined {
  if (error instanceof RollcallError && error.rpc) return undefined;
  throw error;
}
