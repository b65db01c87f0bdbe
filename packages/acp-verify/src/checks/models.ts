import type { Session } from "@rollcall/acp-client";
import type { Trial } from "../trial/trial.js";
import { converse, token } from "../trial/turns.js";
import { type Check, type Checks, ensure, Finding, knownLimit, quote, reasonOf } from "./check.js";

const model: Check = {
  about: "The model that was chosen is the one that is asked.",
  needs: "model",
  async run(trial) {
    const session = await trial.session();
    const [handed, named] = trial.recipe?.models ?? [];
    const first = (await converse(trial, session)).request.model;
    if (handed)
      ensure(first.includes(handed), `The endpoint was asked for ${quote(first)}, not ${quote(handed)}.`);

    const other = handed
      ? named && idOf(session, named)
      : session.models.find(({ id }) => id !== session.model)?.id;
    if (other === undefined) {
      if (handed) return `The endpoint was asked for ${quote(first)}, the model that was handed over.`;
      throw new Finding("absent", "The session offers no other model.");
    }
    const second = await withModel(trial, session, other);
    // A recipe names the model as the endpoint does. A session's own id for it can be any alias.
    const reached = second !== first && (!named || second.includes(named));
    ensure(reached, `After a switch to ${quote(other)} the endpoint was asked for ${quote(second)}.`);
    return `The endpoint was asked for ${quote(first)}, and after a switch for ${quote(second)}.`;
  },
};

const unknownModel: Check = {
  about: "A model that does not exist is refused.",
  needs: "model",
  async run(trial) {
    const session = await trial.session();
    const before = (await converse(trial, session)).request.model;
    try {
      await session.setModel(token("no-such-model"));
    } catch (error) {
      const after = (await converse(trial, session)).request.model;
      ensure(after === before, `A model was refused, yet the endpoint was then asked for ${quote(after)}.`);
      return `A model that is not on offer was refused, and the session kept its own: ${quote(reasonOf(error))}`;
    }
    await switchBack(trial, session, trial.recipe?.models[0] ?? before);
    const limit = knownLimit(trial, "any-model");
    throw new Finding(limit ? "absent" : "failed", `A made-up model was accepted.${limit ?? ""}`);
  },
};

export const modelChecks: Checks = { model, unknownModel };

/** A session may list the endpoint's model under its provider's name. */
function idOf({ models }: Session, name: string): string {
  const ids = models.map(({ id }) => id);
  return ids.includes(name) ? name : (ids.find((id) => id.endsWith(`/${name}`)) ?? name);
}

/** The model that the endpoint is asked for while `choice` is selected. */
async function withModel(trial: Trial, session: Session, choice: string): Promise<string> {
  const original = session.model ?? trial.recipe?.models[0];
  await session.setModel(choice);
  try {
    return (await converse(trial, session)).request.model;
  } finally {
    if (original !== undefined) await switchBack(trial, session, original);
  }
}

/** Some agents make a choice the default of later sessions, so leaving this one behind is not enough. */
async function switchBack(trial: Trial, session: Session, original: string): Promise<void> {
  await session.setModel(original).catch(() => trial.stop());
}
