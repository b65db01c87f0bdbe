import { writeFileSync } from "node:fs";
import { describeEnd, token } from "../trial/turns.js";
import { job, labFile } from "../trial/workspace.js";
import { type Check, ensure, toolsOf } from "./check.js";

export const steer: Check = {
  about:
    "A message sent during a turn reaches the model, in that turn or the next, and does not end the turn.",
  needs: "shell",
  async run(trial) {
    const { workspace, model } = trial.lab;
    const [begun, go, word] = [labFile(workspace), labFile(workspace), token("steer")];
    const command = job(
      trial,
      `echo > ${begun.name}; while [ -e ${begun.name} ] && [ ! -e ${go.name} ]; do sleep 1; done`,
    );
    const { prompt } = model.script({ tool: toolsOf(trial).shell(command) });
    const turn = (await trial.session()).prompt(prompt);
    const release = () => writeFileSync(go.path, "");
    const isHeard = () => model.requests.some(({ body }) => body.includes(word));

    const hasBegun = await trial.eventually(() => begun.read() !== undefined, 3);
    const delivery = await (hasBegun ? turn.steer(`Also say ${word}.`) : undefined)?.finally(release);
    if (!hasBegun) release();
    const result = await turn.result;
    const wasHeardInTurn = isHeard();

    ensure(hasBegun, `The command never began. ${describeEnd(result)}`);
    ensure(result.outcome === "completed", `The message disturbed the turn. ${describeEnd(result)}`);
    const expected = (await trial.agent()).features.steering ? "injected" : "queued";
    ensure(delivery === expected, `The message was ${delivery}, and should have been ${expected}.`);
    if (delivery === "injected") {
      ensure(wasHeardInTurn, "The agent took the message, but the model did not get it in that turn.");
      return "A message sent during a command was injected, and the model got it in the same turn.";
    }
    ensure(await trial.eventually(isHeard, 3), "The queued message never reached the model.");
    return "A message sent during a command was queued, and the model got it in the next turn.";
  },
};
