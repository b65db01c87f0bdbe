import { homedir } from "node:os";
import { join, relative } from "node:path";
import { planSession, type Setup } from "@rollcall/acp-host/setup";
import { RollcallError, refuseUrl } from "@rollcall/helpers";
import { ensureCheckExists } from "../check/run-check.js";
import { denyRulesOf } from "../check/task-check.js";
import { agentOptionsOf, nameIn, type TaskOptions } from "../spec.js";
import type { OpenTask } from "../store/open-task.js";
import { applyChanges } from "../workspace/apply.js";
import { ensureNewBranch } from "../workspace/commit.js";
import { copyForAgent } from "../workspace/copy/for-agent.js";
import { reopenWorkspace } from "../workspace/open.js";
import type { Workspace } from "../workspace/workspace.js";

/** What a comparison asks of each of its tasks. Their copies are temporary, and go even after a kill. */
export interface Contest {
  /** Runs once, when the agent has finished. What it writes is not among the changes. */
  check?: string;
  onStage(this: void, stage: "copying" | "preparing" | "starting" | "checking"): void;
  /** Resolves when the other tasks have their copies too. */
  ready(this: void): Promise<void>;
}

/** The copy that a task works in: the one that it has, or else a new one. */
export async function openCopy(
  open: OpenTask,
  options: TaskOptions,
  onEvent: TaskOptions["onEvent"],
  contest?: Contest,
): Promise<Workspace> {
  const { folder, record, setup } = open;
  if (open.wasSent || record.start !== undefined) return reopenWorkspace(folder.file("workspace"));
  const { copy, ref, setupCommand, checkTimeoutMs, signal, branch } = options;
  const cwd = record.spec.cwd ?? ".";
  // An MCP file may be a pipe, which can be read only once.
  const plan = await planSession(setup, { ...agentOptionsOf(options), mcpConfig: undefined });
  const feature = nameIn(options, "worktree");
  refuseUrl(plan.engine, feature);
  if (branch !== undefined) await ensureNewBranch(branch, cwd);
  await folder.discard("workspace");
  const names = { copy: nameIn(options, "copy"), setup: nameIn(options, "setupCommand") };
  const how = { copy, ref, setupCommand, checkTimeoutMs, signal, onEvent, feature, names };
  if (!contest) return copyForAgent({ ...plan, cwd }, { ...how, folder: folder.file("workspace") });

  contest.onStage("copying");
  const made = await copyForAgent({ ...plan, cwd }, { ...how, onSetup: () => contest.onStage("preparing") });
  try {
    const place = { ...plan.engineOptions, cwd: made.cwd, env: { ...plan.engineOptions.env, ...made.env } };
    if (contest.check !== undefined) await ensureCheckExists(contest.check, nameIn(options, "check"), place);
    await contest.ready();
    contest.onStage("starting");
    return made;
  } catch (error) {
    await made.close();
    throw error;
  }
}

/** A resumed task's new copy is of the folder as it is now, which may no longer take the earlier changes. */
export async function ensureChangesFit({ folder, record }: OpenTask, copy: Workspace): Promise<void> {
  if (record.start !== undefined || !folder.has("changes")) return;
  await applyChanges(folder.file("changes"), { cwd: copy.root, dryRun: true }).catch(
    (error: RollcallError) => {
      if (error.code !== "conflict") throw error;
      const hint =
        "The task goes on from your folder as it is now. Put your edits aside, or start a new task.";
      throw new RollcallError(error.code, error.message, { hint });
    },
  );
}

/** The options as they apply in a copy. An agent that may not edit its own copy has nothing to show. */
export function inCopy<Output>(
  options: TaskOptions<Output>,
  copy: Workspace,
  { defaults }: Setup,
): TaskOptions<Output> {
  const { cwd, env, root, original = root } = copy;
  const { approve = defaults.approve ?? "edits", allow = [], deny = [] } = options;
  // A rule that names a file by its place in the original holds for that file in the copy too.
  const moved = (rules: readonly string[]) =>
    rules.flatMap((rule) => {
      const [, kind, pattern = ""] = /^\s*(read|search|edit|delete|move):\s*(.*)$/s.exec(rule) ?? [];
      const path = pattern.replace(/^~(?=\/)/, homedir());
      return `${path}/`.startsWith(`${original}/`) ? `${kind}:${root}${path.slice(original.length)}` : [];
    });
  const allowed = [...allow, ...moved([...allow, ...((typeof approve === "object" && approve.allow) || [])])];
  const denied = [...deny, ...moved([...deny, ...denyRulesOf(approve, defaults.approve)])];
  return {
    ...options,
    cwd,
    // A folder that the user has told the engine to trust stays trusted in its copy.
    env: { ...options.env, ...env, ROLLCALL_COPY_OF: join(original, relative(root, cwd)) },
    approve,
    allow: allowed.length > 0 ? allowed : undefined,
    deny: denied.length > 0 ? denied : undefined,
  };
}
