import { type Agent, RollcallError, type Session } from "@rollcall/acp-client";
import { oncePerProcess, oncePerTrial, type Trial } from "../trial/trial.js";
import { converse, type Exchange, token } from "../trial/turns.js";
import { type Check, type Checks, ensure, Finding } from "./check.js";
import { exitAtEndOfInput } from "./process.js";

/** A session with instructions and one turn in it, for the checks that look at that turn or use the session up. */
export const spare: (trial: Trial) => Promise<Exchange & { session: Session; rule: string }> = oncePerProcess(
  async (trial) => {
    const rule = token("rule");
    const session = await trial.newSession({ instructions: `Always follow ${rule}.` });
    return { session, rule, ...(await converse(trial, session)) };
  },
);

const fork: Check = {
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

const list: Check = {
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

const close: Check = {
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

const deleteSession: Check = {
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

interface Earlier {
  id: string;
  answer: string;
}

/** Two sessions of a process that has ended. Each way back needs its own, or the first would do the second's work. */
const earlierSessions = oncePerTrial(async (trial) => {
  const toLoad = await begin(trial, await trial.session());
  const toResume = await begin(trial, await trial.newSession());
  await exitAtEndOfInput(trial);
  return { toLoad, toResume };
});

export const loaded: (trial: Trial) => Promise<Session> = oncePerTrial(async (trial) => {
  const { id, answer } = (await earlierSessions(trial)).toLoad;
  let replay = "";
  const session = await (await trial.agent()).loadSession(id, {
    approve: "none",
    onEvent(event) {
      if (event.type === "text" || event.type === "revision") replay += event.text;
    },
  });
  ensure(await trial.eventually(() => replay.includes(answer)), "The earlier answer was not replayed.");
  await ensureHistory(trial, session, answer);
  return session;
});

export const resumed: (trial: Trial) => Promise<Session> = oncePerTrial(async (trial) => {
  const { id, answer } = (await earlierSessions(trial)).toResume;
  const session = await (await trial.agent()).resumeSession(id, { approve: "none" });
  await ensureHistory(trial, session, answer);
  return session;
});

const loadSession: Check = {
  about: "A new process replays a session's history, and the model gets it.",
  needs: "model",
  async run(trial) {
    await loaded(trial);
    return "A new process replayed the session's history to us, and sent it to the model with the next prompt.";
  },
};

const resume: Check = {
  about: "A new process goes on with a session, and the model gets its history.",
  needs: "model",
  async run(trial) {
    await resumed(trial);
    return "A new process resumed the session, and sent its history to the model with the next prompt.";
  },
};

export const sessionChecks: Checks = { fork, list, close, delete: deleteSession, loadSession, resume };

async function begin(trial: Trial, session: Session): Promise<Earlier> {
  return { id: session.id, answer: (await converse(trial, session)).answer };
}

async function ensureHistory(trial: Trial, session: Session, answer: string): Promise<void> {
  const { request } = await converse(trial, session);
  ensure(request.body.includes(answer), "The session reopened, but the model did not get its history.");
}
