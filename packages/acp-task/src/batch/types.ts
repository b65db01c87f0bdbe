import type { Notice } from "@rollcall/acp-client";
import type { TaskSpec } from "../spec.js";
import type { ChangeCount, Totals } from "../store/record.js";
import type { TaskError, TaskEvent, TaskResult } from "../types.js";

/** One job of a batch. What it leaves out comes from the batch's options. */
export interface BatchRow extends Partial<TaskSpec> {
  /** Default: its folder's name for a row that is a folder, and otherwise `#` and its number. */
  id?: string | number;
  /** In place of `cwd`: a repository's URL or path. The task starts from `ref`, by default its `HEAD`. */
  repo?: string;
}

/** What a batch remembers of a task. The rest is kept with the task itself. */
export interface BatchEntry {
  /** The id of the kept task. */
  id: string;
  row: string;
  /** As it was named, such as `claude:opus`. */
  engine: string;
  /** From 1. */
  repeat: number;
  /** Unique in its batch. It changes when the row does, and holds no credential. */
  fingerprint: string;
}

/** A row with its defaults, for one engine and one repeat. It is plain JSON. */
export interface PlannedTask extends BatchEntry {
  /** Names the row in a message, such as `tasks.jsonl:3`. */
  where: string;
  /** A URL to fetch. `spec` then has a `ref` and no `cwd`. */
  repo?: string;
  /** Its `engine` and `model` are apart, and its paths are absolute. It can hold credentials. */
  spec: TaskSpec;
}

/** A batch as it is stored. */
export interface BatchRecord {
  format: number;
  name: string;
  createdAt: string;
  /** When it was last started. */
  startedAt: string;
  tasks: BatchEntry[];
  /** Tasks of rows that have since changed or gone, and failed tasks that were tried again. */
  earlier: BatchEntry[];
}

/** A task of a batch, in brief. */
export interface BatchTask extends Omit<BatchEntry, "fingerprint">, Totals {
  /**
   * `postponed` means that a rate limit, a quota, a refused key, a full disk or a cancel stopped it. Only a task that has `ended`
   * says something about its engine. The others go on when the batch is run again.
   */
  state: "pending" | "running" | "interrupted" | "postponed" | "ended" | (string & {});
  /** Set if it has ended, or is postponed. */
  outcome?: string;
  passed: boolean;
  changes?: ChangeCount;
  /** The branch that was made, and the repository on this machine that the task began in. */
  branch?: string;
  repository?: string;
  /** Why it did not pass. */
  hint?: string;
  error?: TaskError;
}

export interface Batch extends Pick<BatchRecord, "name" | "createdAt" | "startedAt"> {
  /** In the order of the rows, then of the engines, then of the repeats. */
  tasks: BatchTask[];
}

/** New types can appear in any release. */
export type BatchEvent =
  /** Comes first, with every task. `toRun` has the ids of those that are not finished. */
  | { type: "batch-started"; batch: Batch; toRun: readonly string[] }
  | { type: "task-started"; task: BatchTask }
  /** Only for a task that runs on this machine. */
  | { type: "task-event"; id: string; event: TaskEvent }
  /** It has ended, or will not go on in this run. */
  | { type: "task-ended"; task: BatchTask }
  | ({ type: "notice" } & Notice);

export interface BatchRun {
  /** How many tasks run at once on this machine. */
  jobs?: number;
  /** No task starts once the batch has cost this many US dollars. `spent` is the cost of its earlier runs. */
  maxTotalCost?: number;
  spent: number;
  signal?: AbortSignal;
  onEvent(this: void, event: BatchEvent): void;
}

/** Where batches are run and kept: this machine, or a queue. */
export interface BatchStore {
  /** The names, the latest start first. */
  list(): Promise<string[]>;
  /** Gives nothing if there is no such batch. */
  read(name: string): Promise<BatchRecord | undefined>;
  /** One for each entry, in their order. A task that the store does not know is `pending`. */
  look(entries: readonly BatchEntry[]): Promise<BatchTask[]>;
  /** Of a task that has an outcome. */
  result(id: string): Promise<TaskResult>;
  /** Its patch, for `git apply`. It is empty if the task has no changes stored. */
  diff(id: string): Promise<Buffer>;
  /** Rejects with `batch-busy` while another call has the batch. */
  lock(name: string): Promise<{ release(): Promise<void> }>;
  /** Throws if this task cannot run here. Every task that is not finished is checked before any starts. */
  check(task: PlannedTask, state: BatchTask, run: BatchRun): Promise<void>;
  /** Stores the record, and starts or resumes `tasks`. Resolves when none of them runs or can start any more. */
  run(record: BatchRecord, tasks: readonly PlannedTask[], run: BatchRun): Promise<void>;
}
