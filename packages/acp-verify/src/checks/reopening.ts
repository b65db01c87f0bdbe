import type { Session } from "@rollcall/acp-client";
import { oncePerTrial, type Trial } from "../trial/trial.js";
import { converse } from "../trial/turns.js";
import { type Check, ensure } from "./check.js";
import { exitAtEndOfInput } from "./process.js";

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

export const loadSession: Check = {
  about: "A new process replays a session's history, and the model gets it.",
  needs: "model",
  async run(trial) {
    await loaded(trial);
    return "A new process replayed the session's history to us, and sent it to the model with the next prompt.";
  },
};

export const resume: Check = {
  about: "A new process goes on with a session, and the model gets its history.",
  needs: "model",
  async run(trial) {
    await resumed(trial);
    return "A new process resumed the session, and sent its history to the model with the next prompt.";
  },
};

async function begin(trial: Trial, session: Session): Promise<Earlier> {
  return { id: session.id, answer: (await converse(trial, session)).answer };
}

async function ensureHistory(trial: Trial, session: Session, answer: string): Promise<void> {
  const { request } = await converse(trial, session);
  ensure(request.body.includes(answer), "The session reopened, but the model did not get its history.");
}
