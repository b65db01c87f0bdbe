// Finds what would make a task fail on this machine before its agent starts.
import { planSession, type Setup } from "@rollcall/acp-host/setup";
import { omit, RollcallError, refuseUrl } from "@rollcall/helpers";
import { createValidator } from "../output/schema.js";
import { checkLimits } from "../run/limits.js";
import { agentOptionsOf, nameIn, type TaskOptions } from "../spec.js";
import { ensureNewBranch } from "../workspace/commit.js";
import { findCommit } from "../workspace/copy/copy.js";
import { findGit } from "../workspace/git.js";
import { findRepository } from "../workspace/repository.js";
import { hash } from "./plan.js";
import { isFolder } from "./rows.js";
import type { BatchRun, BatchStore } from "./types.js";

export function createPreflight(setup: Setup, optionNames: TaskOptions["optionNames"]): BatchStore["check"] {
  const nameOf = (option: string) => nameIn({ optionNames }, option);
  const checkedIn = new WeakMap<BatchRun, Set<string>>();

  return async ({ spec, repo }, { attempts }, run) => {
    const checked = checkedIn.get(run) ?? new Set();
    checkedIn.set(run, checked);
    /** Most tasks of a batch share their engine or their repository. */
    async function once(what: unknown[], check: () => Promise<unknown>): Promise<void> {
      const key = hash(what);
      if (!checked.has(key)) await check();
      checked.add(key);
    }
    const { cwd = ".", ref, branch, output, limits = {} } = spec;
    const agent = omit(agentOptionsOf(spec), ["cwd"]);

    await once(["agent", agent, limits], async () => {
      const { engine, engineOptions, warnings } = await planSession(setup, agent);
      refuseUrl(engine, "A batch");
      checkLimits(limits, engine, nameOf, engineOptions);
      const totalLimit = { cost: run.maxTotalCost };
      const total = checkLimits(totalLimit, engine, () => nameOf("maxTotalCost"), engineOptions);
      for (const text of [...warnings, ...total.map((notice) => notice.text)])
        await once(["warning", text], async () => run.onEvent({ type: "notice", level: "warning", text }));
    });
    if (output) await once(["output", output], () => createValidator(output, nameOf("output")));
    if (repo !== undefined || attempts > 0) return;
    await once(["repository", cwd, ref], async () => {
      if (!isFolder(cwd)) throw new RollcallError("missing-cwd", `There is no folder ${cwd}`);
      const context = findGit(cwd);
      await findRepository(context, "A batch", { mayBeBare: ref !== undefined });
      if (ref !== undefined) await findCommit(context, ref);
    });
    if (branch !== undefined) await ensureNewBranch(branch, cwd);
  };
}
