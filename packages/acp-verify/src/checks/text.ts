import { converse, token } from "../trial/turns.js";
import { type Check, ensure, Finding, reasonOf } from "./check.js";
import { spare } from "./sessions.js";

export const text: Check = {
  about: "A prompt reaches the model, and the model's own answer comes back.",
  needs: "model",
  async run(trial) {
    try {
      await converse(trial, await trial.session());
    } catch (error) {
      // With no recipe, the fault may well be in the variables that the user guessed.
      if (trial.recipe || trial.lab.model.requests.length > 0) throw error;
      throw new Finding("untested", `The agent never called the scripted model: ${reasonOf(error)}`);
    }
    return "The prompt reached the model, and the model's answer came back.";
  },
};

export const thoughts: Check = {
  about: "The model's reasoning comes as thoughts, apart from the answer.",
  needs: "model",
  async run(trial) {
    const thought = token("thought");
    let shown = "";
    const { result } = await converse(trial, await trial.session(), {
      thought,
      onEvent(event) {
        if (event.type === "thought") shown += event.text;
      },
    });
    ensure(!result.text.includes(thought), "The model's reasoning was mixed into the answer.");
    if (!shown.includes(thought)) throw new Finding("absent", "The model's reasoning was not passed on.");
    return "The model's reasoning came as thoughts, apart from the answer.";
  },
};

export const instructions: Check = {
  about: "A session's instructions reach the model.",
  needs: "model",
  async run(trial) {
    const { request, rule } = await spare(trial);
    ensure(request.body.includes(rule), "The session's instructions did not reach the model.");
    return "The session's instructions reached the model.";
  },
};
