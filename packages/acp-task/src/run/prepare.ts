import type { Notice } from "@rollcall/acp-client";
import { refuseRemoteUrl } from "@rollcall/helpers";
import { ensureCheckExists } from "../check/run-check.js";
import { reportInterruptedSwaps } from "../check/swap.js";
import { isOutsideGit } from "../check/task-check.js";
import { createValidator, type Validator } from "../output/schema.js";
import { firstGiven, nameIn, needsThisMachine, type TaskOptions } from "../spec.js";
import type { OpenTask } from "../store/open-task.js";
import { ensureNewBranch } from "../workspace/commit.js";
import { openWorkspace, reopenWorkspace } from "../workspace/open.js";
import type { Workspace } from "../workspace/workspace.js";
import type { Contest } from "./copy.js";
import { Budget, checkLimits } from "./limits.js";
import type { Place } from "./place.js";

export interface Prepared<Output> {
  validator: Validator<Output> | undefined;
  notices: Notice[];
  budget: Budget;
  contest?: Contest;
  /** It may still be taking its first snapshot. Outside a git work tree there is none. */
  workspace: Promise<Workspace | undefined>;
  /** Ends the tasks that the agent has handed on, and gives their ids. */
  endDelegated?: () => Promise<string[]>;
}

/** Does all that can be done before an agent starts, so that bad input is refused before anything is spent. */
export async function prepareTask<Output>(
  task: TaskOptions<Output>,
  open: OpenTask,
  { context }: Place,
  copy: Workspace | undefined,
): Promise<Prepared<Output>> {
  const { until, limits = {}, patchFile, branch } = task;
  const { cwd, host, engine, engineOptions } = context;
  const nameOf = (option: string) => nameIn(task, option === "patchFile" ? "changes" : option);
  const needsGit = firstGiven(task, ["changes", "patchFile", "branch", "protect", "delegate"]);
  const needsDisk = needsGit ?? firstGiven(task, ["until"]);
  if (needsDisk && host !== undefined) throw needsThisMachine(nameOf(needsDisk), host);
  if (needsDisk && engine) refuseRemoteUrl(engine, nameOf(needsDisk));
  const notices = checkLimits(limits, engine, nameOf, engineOptions);
  const validator =
    task.output === undefined ? undefined : await createValidator(task.output, nameOf("output"));
  if (branch !== undefined) await ensureNewBranch(branch, copy?.original ?? cwd);
  if (until !== undefined) await ensureCheckExists(until, nameOf("until"), { ...engineOptions, cwd });
  for (const text of host === undefined ? await reportInterruptedSwaps(cwd, open.setup.stateDir) : [])
    notices.push({ level: "warning", text });

  async function findWorkspace(): Promise<Workspace | undefined> {
    if (copy) return copy;
    if (!needsDisk && (!open.isKept || host !== undefined)) return undefined;
    const folder = open.folder.file("workspace");
    if (open.record.start !== undefined) return reopenWorkspace(folder);
    const { sandbox } = engineOptions ?? {};
    const writable = typeof sandbox === "object" ? sandbox.allowWrite : undefined;
    await open.folder.discard("workspace");
    const options = { cwd, except: task.ownFiles, writable, feature: nameOf(needsDisk ?? "keep") };
    return openWorkspace({ ...options, folder }).catch((error: unknown) => {
      if (needsGit || (needsDisk && !isOutsideGit(error))) throw error;
      return undefined;
    });
  }
  // Unless the task cannot do without it, the first snapshot is taken while the agent starts.
  const workspace = findWorkspace();
  workspace.catch(() => {});
  if (needsGit || open.record.start !== undefined) await workspace;
  if (patchFile !== undefined)
    open.record.patch = await (await workspace)?.reserve(open.record.patch ?? patchFile);
  return { validator, notices, workspace, budget: new Budget(limits, nameOf, engine) };
}
