import type { Session, TurnUsage } from "@rollcall/acp-client";
import type { Step, Tokens } from "../model/script.js";
import type { Trial } from "../trial/trial.js";
import { converse, describeEnd, labFile, play, token } from "../trial/turns.js";
import { type Check, type Checks, ensure, Finding, reasonOf, toolIfAny } from "./check.js";
import { spare } from "./sessions.js";

const text: Check = {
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

const thoughts: Check = {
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

const instructions: Check = {
  about: "A session's instructions reach the model.",
  needs: "model",
  async run(trial) {
    const { request, rule } = await spare(trial);
    ensure(request.body.includes(rule), "The session's instructions did not reach the model.");
    return "The session's instructions reached the model.";
  },
};

/** No two sums of these are equal, so a figure that is counted in the wrong place shows. */
const forTheCall: Tokens = { input: 2000, cached: 1600, output: 50, thought: 20 };
const forTheAnswer: Tokens = { input: 3000, cached: 2300, output: 70, thought: 7 };

const usage: Check = {
  about:
    "A turn's tokens are those that the model counted over all of its requests, or are marked as partial.",
  needs: "model",
  async run(trial) {
    const session = await trial.session();
    // An earlier turn shows up an agent that reports the session's total as the turn's.
    await converse(trial, session);
    const tool = toolIfAny(trial, ({ read }) => read(labFile(session.cwd, "text\n").path));
    const answer = { text: "Counted.", tokens: forTheAnswer };
    const steps: Step[] = tool ? [{ tool, tokens: forTheCall }, answer] : [answer];
    const { result } = await play(trial, session, steps);
    ensure(result.outcome === "completed", describeEnd(result));

    const expected = sumOf(tool ? [forTheCall, forTheAnswer] : [forTheAnswer]);
    const counted = `In ${tool ? "two requests" : "one request"} the model counted ${describe(expected)}`;
    const reported = result.usage ?? {};
    if (reported.inputTokens === undefined && reported.outputTokens === undefined)
      return judgeContext(trial, session, counted);

    const evidence = `${counted}. The turn reported ${describe(reported)}${reported.partial ? ", marked as partial" : ""}.`;
    for (const name of Object.keys(expected) as (keyof typeof expected)[]) {
      const [figure, right] = [reported[name], expected[name]];
      // Not every API or agent tells the parts apart.
      if (!figure && name !== "inputTokens" && name !== "outputTokens") continue;
      ensure(reported.partial ? (figure ?? 0) <= right : figure === right, evidence);
    }
    return evidence;
  },
};

export const textChecks: Checks = { text, thoughts, usage, instructions };

function sumOf(requests: readonly Tokens[]) {
  const sum = (name: keyof Tokens) => requests.reduce((total, tokens) => total + tokens[name], 0);
  return {
    inputTokens: sum("input"),
    cachedReadTokens: sum("cached"),
    outputTokens: sum("output"),
    thoughtTokens: sum("thought"),
    totalTokens: sum("input") + sum("output"),
  } satisfies TurnUsage;
}

function describe({
  inputTokens,
  cachedReadTokens,
  outputTokens,
  thoughtTokens,
  totalTokens,
}: TurnUsage): string {
  const part = (count: number | undefined, name: string) => (count ? ` (${count} ${name})` : "");
  const total = totalTokens === undefined ? "" : `, ${totalTokens} in all`;
  return `${inputTokens} tokens in${part(cachedReadTokens, "cached")} and ${outputTokens} out${part(thoughtTokens, "of thought")}${total}`;
}

/** Some agents tell only how full the context is, which can follow the end of the turn. */
async function judgeContext(trial: Trial, session: Session, counted: string): Promise<string> {
  const used = () => session.usage.contextUsed ?? 0;
  await trial.eventually(() => used() >= forTheAnswer.input);
  if (used() === 0) throw new Finding("absent", `${counted}, and the agent reported none.`);
  const evidence = `${counted}. The session reported ${used()} in its context, with no count for the turn.`;
  ensure(used() >= forTheAnswer.input && used() < forTheAnswer.input + forTheCall.input, evidence);
  return evidence;
}
