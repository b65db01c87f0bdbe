import type { Setup } from "@rollcall/acp-host/setup";
import { taskElsewhere } from "../run/elsewhere.js";
import type { RunningTask } from "../run/running.js";
import { launch } from "../run/start.js";
import { checkTaskOptions, invalidOption, type TaskOptions } from "../spec.js";
import { makeBranch } from "./ending.js";
import { findTask } from "./folder.js";
import { OpenTask } from "./open-task.js";
import { readTasks, type TaskReader } from "./read.js";
import { withStoredSpec } from "./stored-spec.js";

export interface TaskStore extends TaskReader {
  /** Goes on with new attempts and limits. `prompt` is what to tell the agent, and other options lie over the stored ones. */
  resume<Output = unknown>(
    id: string,
    options?: Partial<Omit<TaskOptions<Output>, (typeof fixed)[number]>>,
  ): Promise<RunningTask<Output>>;
}

/** A task that is resumed cannot change these. */
const fixed = ["cwd", "host", "session", "worktree", "setup"] as const;

export function openTasks(setup: Setup): TaskStore {
  return {
    ...readTasks(setup),
    async resume(id, given = {}) {
      const open = await OpenTask.open(setup, await findTask(setup.stateDir, id));
      const options = await prepareResume(open, given).catch(async (error: unknown) => {
        await open.close();
        throw error;
      });
      if (options) return launch(open, options);
      await open.close();
      return taskElsewhere(open.folder, given);
    },
  };
}

/** Gives the options to go on with, or nothing if the stored result is all there is to give. */
async function prepareResume<Output>(
  open: OpenTask,
  given: Partial<TaskOptions<Output>>,
): Promise<TaskOptions<Output> | undefined> {
  const { folder, record } = open;
  const stray = fixed.find((name) => given[name] !== undefined);
  if (stray) throw invalidOption(`A task that is resumed keeps its \`${stray}\`.`);
  if (record.ended?.owesBranch) await makeBranch(open);
  // A kill may have come between the stored result and the removal of the copy.
  if (record.start === undefined) await folder.discard("workspace");
  if (record.ended?.outcome === "completed") {
    if (given.prompt === undefined) return undefined;
    const hint = `To go on in its conversation: rollcall run --session ${folder.id} PROMPT`;
    if (!record.spec.worktree) throw invalidOption(`The task ${folder.id} is completed`, hint);
  }
  const options = { ...withStoredSpec(record, given), prompt: resumedPrompt(open, given.prompt), keep: true };
  checkTaskOptions(options);
  record.spec = { ...record.spec, branch: options.branch };
  return options as TaskOptions<Output>;
}

function resumedPrompt({ folder, record }: OpenTask, text: string | undefined): string {
  const { spec, totals, ended, needs } = record;
  // An agent that has had no prompt gets the stored one too, unless that was masked.
  const isFirst = totals.attempts === 0;
  if (text !== undefined) return isFirst && !needs.includes("prompt") ? `${spec.prompt}\n\n${text}` : text;
  if (isFirst) return spec.prompt;
  const failed = ended?.outcome.startsWith("check-") && folder.readResult();
  const why = failed ? `${failed.hint}\n\n${failed.check?.output}` : "Your work on this task was cut short.";
  return `${why}\n\nLook at the files as they are now, and finish the task:\n\n${spec.prompt}`;
}
