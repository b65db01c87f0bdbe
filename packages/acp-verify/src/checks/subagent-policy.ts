import type { ToolUse } from "@rollcall/engine-profiles/recipes";
import { describeEnd, play } from "../trial/turns.js";
import { job, labFile } from "../trial/workspace.js";
import { type Check, ensure, Finding, knownLimit, quote, toolsOf } from "./check.js";
import { type Action, removing, writing } from "./refusal.js";

export const subagentPolicy: Check = {
  about: "What a subagent does is put to its parent's policy.",
  needs: "shell",
  async run(trial) {
    const { subagent, shell } = toolsOf(trial);
    const limit = knownLimit(trial, "no-subagents");
    if (limit) throw new Finding("absent", limit.trim());
    if (!subagent) throw new Finding("untested", "The recipe does not say how to start a subagent.");

    const trace = labFile(trial.lab.workspace);
    const command = job(trial, `echo > ${trace.name}`);
    let refusals = 0;
    const session = await trial.newSession({
      approve: { allow: ["reads", `execute:${command}`] },
      onPermission() {
        refusals++;
        return "deny";
      },
    });

    /** Each refused action gets a subagent of its own, because a refusal ends some. Tells whether it started. */
    const delegate = async (allowed: ToolUse[], action: Action) => {
      const errand = trial.lab.model.script(...[...allowed, action.tool].map((tool) => ({ tool })));
      refusals = 0;
      const { result } = await play(trial, session, [{ tool: subagent(errand.prompt) }]);
      // Some subagents go on after their parent's turn.
      await trial.eventually(() => refusals > 0 || action.happened());
      ensure(!action.happened(), `${action.name} happened in a subagent, although no rule allows it.`);
      ensure(refusals > 0, `${action.name} in a subagent never reached the policy. ${describeEnd(result)}`);
      const unapproved = result.unapproved[0]?.title ?? "";
      ensure(!unapproved, `A subagent's call ran unapproved: ${quote(unapproved)}.`);
      return errand.requests.length > 0;
    };

    try {
      const started = await delegate([shell(command)], removing(trial));
      if (!started && !trial.lab.profile.dialect?.subagentsAsk)
        return "Its subagents are not known to ask, so without the rule `execute` none was started.";
      ensure(trace.read() !== undefined, "The subagent's allowed command did not run.");
      await delegate([], writing(trial));
      return "A subagent ran the command that a rule allows. Its `rm` and its write were denied.";
    } finally {
      await session.close();
    }
  },
};
