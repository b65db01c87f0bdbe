import type { PromptOptions } from "@rollcall/acp-client";
import type { Step } from "../model/script.js";
import type { Trial } from "../trial/trial.js";
import { converse, describeEnd, type Played, play, token } from "../trial/turns.js";
import { endlessJob } from "../trial/workspace.js";
import { type Check, ensure, toolsOf } from "./check.js";

export const cancel: Check = {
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

export const cancelCommand: Check = {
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
