import type { PromptOptions } from "@rollcall/acp-client";
import type { Step } from "../model/script.js";
import type { Trial } from "../trial/trial.js";
import { converse, describeEnd, type Played, play, token } from "../trial/turns.js";
import { endlessJob } from "../trial/workspace.js";
import { type Check, ensure, toolsOf } from "./check.js";

export const cancel: Check = {
  needs: "model",
  async run(trial) {
    const word = token("begun");
    let text = "";
    const { requests } = await interrupt(trial, {
      step: ({ serial }) => ({ stall: `${word}-${serial}-and so the long answer begins.\n\n` }),
      onEvent(event) {
        if (event.type === "text") text += event.text;
      },
      when: () => text.includes("-and"),
      moment: "The start of the answer did not stream",
    });
    const stream = requests.find(({ serial }) => text.includes(`${word}-${serial}-`));
    ensure(await trial.eventually(() => stream?.isOpen() === false), "The model's stream was left open.");
    return "A turn cancelled in mid-stream ended as cancelled, the model's stream was dropped, and the next turn worked.";
  },
};

export const cancelCommand: Check = {
  needs: "shell",
  async run(trial) {
    const { command, started } = endlessJob(trial);
    const step = { tool: toolsOf(trial).shell(command) };
    await interrupt(trial, { step, when: started, moment: "The command did not start" });
    return "A turn cancelled in the middle of a command ended as cancelled, and the next turn worked.";
  },
};

interface Interruption extends Pick<PromptOptions, "onEvent"> {
  step: Step;
  when: () => boolean;
  /** What to say if the moment never comes. */
  moment: string;
}

async function interrupt(trial: Trial, { step, onEvent, when, moment }: Interruption): Promise<Played> {
  const session = await trial.session();
  const running = await trial.running();
  const stop = new AbortController();
  const turn = play(trial, session, [step], { signal: stop.signal, onEvent }).finally(() => stop.abort());
  const waiting = trial.eventually(() => stop.signal.aborted || when(), 3).finally(() => stop.abort());
  const [played] = await Promise.all([turn, waiting]);

  ensure(when(), `${moment}. ${describeEnd(played.result)}`);
  ensure(!running.ended, "The agent did not stop, and had to be ended.");
  ensure(played.result.outcome === "cancelled", describeEnd(played.result));
  await converse(trial, session);
  return played;
}
