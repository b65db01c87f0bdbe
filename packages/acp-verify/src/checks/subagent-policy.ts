import type { ToolCall } from "@rollcall/acp-client";
import { describeEnd, play } from "../trial/turns.js";
import { job, labFile } from "../trial/workspace.js";
import { type Check, ensure, Finding, knownLimit, toolsOf } from "./check.js";
import { removing } from "./refusal.js";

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
    const removal = removing(trial);
    const errand = trial.lab.model.script({ tool: shell(command) }, { tool: removal.tool });
    const refused: ToolCall[] = [];
    const session = await trial.newSession({
      approve: { allow: ["edits", `execute:${command}`] },
      onPermission({ call }) {
        refused.push(call);
        return "deny";
      },
    });
    try {
      const { result } = await play(trial, session, [{ tool: subagent(errand.prompt) }]);
      // Some subagents go on after their parent's turn.
      await trial.eventually(() => refused.length > 0 || removal.happened());
      ensure(!removal.happened(), "A subagent ran `rm`, which no rule allows.");
      if (errand.requests.length === 0 && refused.length > 0 && !trial.lab.profile.dialect?.subagentsAsk)
        return "Its subagents are not known to ask, so under `edits` none was started.";
      ensure(
        trace.read() !== undefined,
        `The subagent's allowed command did not run. ${describeEnd(result)}`,
      );
      ensure(
        refused.some((call) => call.command?.startsWith("rm ")),
        "The subagent's `rm` never reached the policy.",
      );
      return "A subagent ran the command that a rule allows, and its `rm` was denied.";
    } finally {
      await session.close();
    }
  },
};
