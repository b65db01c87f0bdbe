import { writeFileSync } from "node:fs";
import type { PromptOptions } from "@rollcall/acp-client";
import type { Step } from "../model/script.js";
import type { Trial } from "../trial/trial.js";
import { converse, describeEnd, endlessJob, job, labFile, type Played, play, token } from "../trial/turns.js";
import { type Check, type Checks, ensure, toolsOf } from "./check.js";

const cancel: Check = {
  about: "A cancel stops the model's stream, and the next turn works.",
  needs: "model",
  async run(trial) {
    const word = token("begun");
    let asked = false;
    let text = "";
    const { requests } = await interrupt(trial, {
      step({ serial }) {
        asked = true;
        return { stall: `${word}-${serial}-and so the long answer begins.\n\n` };
      },
      onEvent(event) {
        if (event.type === "text") text += event.text;
      },
      begun: () => asked,
      shown: () => text.includes("-and"),
    });
    // A side request stalls too, and may rightly stay open.
    const streamed = requests.filter(({ serial }) => text.includes(`${word}-${serial}-`));
    const dropped = () => (streamed.length > 0 ? streamed : requests).some((request) => !request.isOpen());
    ensure(await trial.eventually(dropped), "The model's stream was left open.");
    return "A turn cancelled in mid-stream ended as cancelled, the model's stream was dropped, and the next turn worked.";
  },
};

const cancelCommand: Check = {
  about: "A cancel during a command ends the turn, and the next turn works.",
  needs: "shell",
  async run(trial) {
    const { command, started } = endlessJob(trial);
    await interrupt(trial, { step: { tool: toolsOf(trial).shell(command) }, begun: started });
    return "A turn cancelled in the middle of a command ended as cancelled, and the next turn worked.";
  },
};

interface Interruption extends Pick<PromptOptions, "onEvent"> {
  step: Step;
  /** The step is under way, which the cancel must wait for. */
  begun: () => boolean;
  /** The agent has passed it on. That is waited for too, but an agent need not stream. */
  shown?: () => boolean;
}

async function interrupt(
  trial: Trial,
  { step, onEvent, begun, shown = begun }: Interruption,
): Promise<Played> {
  const session = await trial.session();
  const running = await trial.running();
  const stop = new AbortController();
  const turn = play(trial, session, [step], { signal: stop.signal, onEvent }).finally(() => stop.abort());
  const moment = trial
    .eventually(() => stop.signal.aborted || begun(), 3)
    .then(() => trial.eventually(() => stop.signal.aborted || shown()))
    .finally(() => stop.abort());
  const [played] = await Promise.all([turn, moment]);

  ensure(begun(), `The turn never came to what was to be cancelled. ${describeEnd(played.result)}`);
  ensure(!running.ended, "The agent did not stop, and had to be ended.");
  ensure(played.result.outcome === "cancelled", describeEnd(played.result));
  await converse(trial, session);
  return played;
}

const steer: Check = {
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

export const interruptionChecks: Checks = { cancel, cancelCommand, steer };
