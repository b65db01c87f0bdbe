import { RollcallError } from "@rollcall/acp-client";
import type { Setup } from "@rollcall/acp-host/setup";
import { taskElsewhere } from "../run/elsewhere.js";
import { checkBasics } from "../run/prepare.js";
import type { RunningTask } from "../run/running.js";
import { launch } from "../run/start.js";
import { checkTaskOptions, type TaskOptions } from "../spec.js";
import type { TaskResult } from "../types.js";
import { makeBranch } from "./ending.js";
import { findTask } from "./folder.js";
import { readResult } from "./follow.js";
import { OpenTask } from "./open-task.js";
import { readTasks, type TaskReader } from "./read.js";
import { withStoredSpec } from "./stored-spec.js";

export type { StoredTask, TaskSummary } from "./read.js";

export interface TaskStore extends TaskReader {
  /** Goes on with new attempts and limits. `prompt` is what to tell the agent, and other options lie over the stored ones. */
  resume<Output = unknown>(
    id: string,
    options?: Partial<Omit<TaskOptions<Output>, (typeof fixed)[number]>>,
  ): Promise<RunningTask<Output>>;
}

const fixed: readonly ["cwd", "host", "session", "worktree", "setup"] = [
  "cwd",
  "host",
  "session",
  "worktree",
  "setup",
];

export function openTasks(setup: Setup): TaskStore {
  return {
    ...readTasks(setup),
    resume: async (id, options = {}) =>
      resume(await OpenTask.open(setup, await findTask(setup.stateDir, id)), options),
  };
}

async function resume<Output>(
  open: OpenTask,
  given: Partial<TaskOptions<Output>>,
): Promise<RunningTask<Output>> {
  const { folder, record } = open;
  let options: TaskOptions<Output> | undefined;
  try {
    const stray = fixed.find((name) => given[name] !== undefined);
    if (stray) throw new RollcallError("invalid-option", `A task that is resumed keeps its \`${stray}\`.`);
    if (record.ended?.owesBranch) await makeBranch(open);
    // A kill may have come between the stored result and the removal of the copy.
    if (record.start === undefined) await folder.discard("workspace");
    const isCompleted = record.ended?.outcome === "completed";
    if (isCompleted && given.prompt !== undefined && !record.spec.worktree) {
      const hint = `To go on in its conversation: rollcall run --session ${folder.id} PROMPT`;
      throw new RollcallError("invalid-option", `The task ${folder.id} is completed`, { hint });
    }
    if (!isCompleted || given.prompt !== undefined) {
      options = {
        ...withStoredSpec(record, given),
        prompt: resumedPrompt(open, given.prompt),
        keep: true,
      } as TaskOptions<Output>;
      checkTaskOptions(options);
      checkBasics(options);
      record.spec = { ...record.spec, branch: options.branch };
    }
  } catch (error) {
    await open.close();
    throw error;
  }
  if (options) return launch(open, options);
  await open.close();
  return taskElsewhere(folder, given);
}

function resumedPrompt({ folder, record }: OpenTask, text: string | undefined): string {
  const { spec, totals, ended } = record;
  if (totals.attempts === 0)
    return text === undefined || record.needs.includes("prompt")
      ? (text ?? spec.prompt)
      : `${spec.prompt}\n\n${text}`;
  if (text !== undefined) return text;
  const { hint, check } = ended ? readResult(folder) : ({} as Partial<TaskResult>);
  const why = ended?.outcome.startsWith("check-")
    ? `${hint}\n\n${check?.output}`
    : "Your work on this task was cut short.";
  return `${why}\n\nLook at the files as they are now, and finish the task:\n\n${spec.prompt}`;
}
