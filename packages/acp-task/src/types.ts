import type { AgentEvent, Attachment, RollcallError, TurnResult } from "@rollcall/acp-client";
import type { LifecycleEvent } from "@rollcall/acp-runtime";
import type { StandardSchemaV1 } from "@standard-schema/spec";

export type JsonSchema = Readonly<Record<string, unknown>>;

/** A schema of zod, Valibot, ArkType or any other Standard Schema library, or a plain JSON Schema. */
export type Schema<Value = unknown> = StandardSchemaV1<unknown, Value> | JsonSchema;

/** Each covers the whole task, with all of its attempts. Passing one ends the task with the outcome `limit`. */
export interface Limits {
  /** Tool calls. */
  steps?: number;
  /** Input and output tokens together, over all requests to the model. */
  tokens?: number;
  /** US dollars. */
  cost?: number;
}

export interface Task<Output = unknown> {
  prompt: string;
  attachments?: readonly Attachment[];
  /** The result's `output` must fit this. An answer that does not fit is sent back with the reason. */
  output?: Schema<Output>;
  /** A shell line that runs after each turn. The output of a failure is the next prompt. */
  until?: string;
  /** A check that takes longer is ended, and has failed. Zero turns this off. Default: 10 minutes. */
  checkTimeoutMs?: number;
  /** Globs for more files of the check, which the agent cannot pass by changing. */
  protect?: readonly string[];
  /** Globs for files of the check that the agent may change. */
  mayChange?: readonly string[];
  /** Runs the check before the agent. If it passes, no agent starts. If not, its output joins the prompt. */
  checkFirst?: boolean;
  /** The most prompts that `output` and `until` may use. Default: 3. */
  attempts?: number;
  /** Lists the files that the task changed. It needs a git work tree. */
  changes?: boolean;
  /** Writes the changes to this file, for `git apply`, even when the task fails. It implies `changes`. */
  patchFile?: string;
  limits?: Limits;
  /** The whole task fails with `timeout` after this long. */
  timeoutMs?: number;
  /** How often to wait and go on after a failure that is `retryable`. Default: 0. */
  retries?: number;
  /** Works in a copy, where the default policy is `edits`. The copy goes once the changes are stored. It implies `keep`. */
  worktree?: boolean;
  /** With `worktree`: the commit, branch or tag to copy, in place of the files as they are. */
  ref?: string;
  /** With `worktree` or `delegate`: ignored files and folders to copy too. */
  copy?: readonly string[];
  /** With `worktree` or `delegate`: a shell line that runs in the copy first. */
  setupCommand?: string;
  /** The ids of engines to which the agent may hand tasks. They have at most its rights, and count against its limits. */
  delegate?: readonly string[];
  /** Commits the changes on this new branch if the task is completed. The work tree and the index are left alone. */
  branch?: string;
  /** Cancels the task. */
  signal?: AbortSignal;
  /** While a promise that it returns is open, the next event waits and the agent is held back. */
  onEvent?(this: void, event: TaskEvent): unknown;
}

/** The events of every turn, and the task's own. New types can appear in any release. */
export type TaskEvent<Output = unknown> =
  | AgentEvent
  /** With `holdRequests`: a request waits for `answer`, or no longer does. */
  | Extract<LifecycleEvent, { type: "request" | "answer" }>
  /** `reason` is what was wrong with the attempt before. */
  | { type: "attempt-started"; attempt: number; attempts: number; reason?: string }
  /** The turn failed, and goes on after `waitMs`. */
  | { type: "retry-planned"; retry: number; retries: number; waitMs: number; error: TaskError }
  | { type: "check-started"; command: string }
  | { type: "check-ended"; check: CheckResult }
  /** The outcome is `error` if the task failed. */
  | { type: "task-ended"; outcome: string; result?: TaskResult<Output> };

export type TaskError = ReturnType<RollcallError["toJSON"]>;

export interface FileChange {
  /** From the top of the work tree, with forward slashes. */
  path: string;
  status: "added" | "modified" | "deleted" | "renamed" | (string & {});
  /** Lines. Both are zero for a binary file. */
  added: number;
  removed: number;
  /** Where a renamed file was. */
  oldPath?: string;
  binary?: boolean;
  /** An untracked file of over 100 MiB, or a file or folder that cannot be read. The patch leaves it out. */
  tooLarge?: boolean;
}

export interface CheckRun {
  passed: boolean;
  /** Stdout and stderr together. Of a long output, the start and the end. */
  output: string;
  /** Absent when it did not end by itself. */
  exitCode?: number;
}

/** If the check passed only with changes to its own files, the run is the one without them. */
export interface CheckResult extends CheckRun {
  command: string;
  /** False outside a git work tree, where changes to the check's files are not seen. */
  guarded: boolean;
  /**
   * The check's files that the agent changed, from the top of the work tree, if it fails without those changes.
   * It has still passed if they are tests that follow a change of behaviour.
   */
  altered?: readonly string[];
  /** The run of `checkFirst`. */
  before?: CheckRun;
}

/**
 * `text` and `finalText` are those of the last turn. The calls, the usage and the cost are those of all turns.
 * When the attempts run out, the outcome is `check-failed`, `check-altered` or `invalid-output`. `hint` says why.
 */
export interface TaskResult<Output = unknown> extends TurnResult {
  /** Set for a task that is kept. */
  id?: string;
  /** Absent for a session of your own, which does not know its engine. */
  engine?: string;
  model?: string;
  /** Without the waits for `retries`, which say nothing about the engine. */
  durationMs: number;
  /** How many prompts were sent, without retries. */
  attempts: number;
  /** Present when the last answer fitted the schema. */
  output?: Output;
  /** The last run of the check. */
  check?: CheckResult;
  changes?: readonly FileChange[];
  /** The commit that was checked out at the start, for a task with a check or changes. */
  base?: string;
  /** The branch that was made. A task that changed nothing makes none. */
  branch?: string;
  /** The ids of the tasks that it handed to other agents. */
  delegated?: readonly string[];
  /** Why the outcome is `error`, in a stored result. */
  error?: TaskError;
}
