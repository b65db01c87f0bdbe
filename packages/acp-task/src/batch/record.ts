// The stored batch, and what the state of each of its tasks means.

import { RollcallError, withoutUndefined } from "@rollcall/helpers";
import * as z from "zod/mini";
import { countChanges } from "../store/ending.js";
import { checkStored } from "../store/record.js";
import type { TaskError, TaskResult } from "../types.js";
import { isProviderRefusal } from "./pace.js";
import type { Batch, BatchEntry, BatchRecord, BatchStore, BatchTask } from "./types.js";

/** Raised only for a change that an older reader would misread. New fields need none. */
export const batchFormat = 1;

const text = z.string();
const entries = z.array(
  z.looseObject({
    id: text.check(z.regex(/^[\da-f]{12}$/)),
    row: text,
    engine: text,
    repeat: z.number(),
    fingerprint: text,
  }),
);
const shape = z.looseObject({
  format: z.literal(batchFormat),
  name: text,
  createdAt: text,
  startedAt: text,
  tasks: entries,
  earlier: entries,
});

export function parseBatchRecord(value: unknown, where: string): BatchRecord {
  return checkStored(value, where, { kind: "batch", format: batchFormat, shape }) as BatchRecord;
}

/** A name is also a folder's. */
export function isBatchName(name: string): boolean {
  return /^[\p{L}\p{N}_][\p{L}\p{M}\p{N}_.-]{0,59}$/u.test(name);
}

export function isStorageFailure(error: TaskError | undefined): boolean {
  return error?.code === "storage-failed" || error?.code === "write-failed";
}

/** A task that has no result. */
export function withoutResult({ id, row, engine, repeat }: Omit<BatchEntry, "fingerprint">): BatchTask {
  return { id, row, engine, repeat, state: "pending", passed: false, attempts: 0, durationMs: 0 };
}

export function withResult(entry: Omit<BatchEntry, "fingerprint">, result: TaskResult): BatchTask {
  const { outcome, attempts, durationMs, usage, cost, changes, branch, hint, error } = result;
  const isPostponed = outcome === "cancelled" || isProviderRefusal(error) || isStorageFailure(error);
  return withoutUndefined({
    ...withoutResult(entry),
    state: isPostponed ? "postponed" : "ended",
    outcome,
    passed: outcome === "completed",
    attempts,
    durationMs,
    usage,
    cost,
    changes: changes && countChanges(changes),
    branch,
    hint,
    error: error && withoutUndefined({ ...error, stderr: undefined, rpc: undefined }),
  });
}

/** A task that failed before its first prompt has cost nothing, so it is tried again. */
export function isFinished({ state, outcome, attempts }: BatchTask): boolean {
  return state === "ended" && (outcome !== "error" || attempts > 0);
}

/** Its engine did the job, and the user's repository stood in the way of the branch. */
export function lacksOnlyBranch({ error }: BatchTask): boolean {
  return error?.code === "branch-failed";
}

/** Reads a batch as it is now, also while it runs. */
export async function readBatch(store: BatchStore, name: string): Promise<Batch> {
  const record = await store.read(name);
  if (record) {
    const { createdAt, startedAt } = record;
    return { name, createdAt, startedAt, tasks: await store.look(record.tasks) };
  }
  const names = (await store.list()).slice(0, 10);
  throw new RollcallError("batch-not-found", `There is no batch ${name}`, {
    kind: "usage",
    hint: names.length > 0 ? `The latest are: ${names.join(", ")}` : undefined,
  });
}
