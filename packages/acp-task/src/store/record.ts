import { type Cost, RollcallError, type TurnUsage } from "@rollcall/acp-client";
import { fieldsOf } from "@rollcall/helpers";
import * as z from "zod/mini";
import type { TaskSpec } from "../spec.js";
import type { OutputFile } from "../workspace/output-file.js";
import type { SnapshotId } from "../workspace/snapshots.js";

/** Raised only for a change that an older reader would misread. New fields need none. */
export const taskFormat = 1;

/** What a task has used, over all of its runs. */
export interface Totals {
  attempts: number;
  durationMs: number;
  usage?: TurnUsage;
  cost?: Cost;
}

export interface ChangeCount {
  files: number;
  added: number;
  removed: number;
}

/** A task's `task.json`. It is small, since a list reads every one. */
export interface TaskRecord {
  format: number;
  id: string;
  createdAt: string;
  /** With absolute paths, and without what can hold a credential. */
  spec: TaskSpec & { cwd?: string };
  /** The names of the options that `spec` leaves out. A resume must give them again. */
  needs: string[];
  optionNames?: Readonly<Record<string, string>>;
  /** The engine's id, once it is known. */
  engine?: string;
  /** The top of the user's work tree, and the commit that the task began on. */
  repository?: string;
  base?: string;
  /** Set for a conversation that is not the task's own. */
  conversation?: { name: string; stateDir: string };
  /** The `seq` of the conversation before the latest run. */
  after?: number;
  /** The snapshot from before the agent's first turn. Absent while there is no workspace to go on in. */
  start?: SnapshotId;
  /** Where `patchFile` is, as it was settled before the agent could put a link there. */
  patch?: OutputFile;
  totals: Totals;
  ended?: {
    at: string;
    outcome: string;
    changes?: ChangeCount;
    /** The result is stored, and its branch is still to be made. */
    owesBranch?: boolean;
  };
}

const text = z.string();
const shape = z.looseObject({
  format: z.literal(taskFormat),
  id: text,
  createdAt: text,
  spec: z.looseObject({ prompt: text }),
  needs: z.array(text),
  totals: z.looseObject({ attempts: z.number(), durationMs: z.number() }),
  ended: z.optional(z.looseObject({ at: text, outcome: text })),
});

export function parseRecord(value: unknown, file: string): TaskRecord {
  return checkStored(value, file, { kind: "task", format: taskFormat, shape }) as TaskRecord;
}

/** Gives a stored record back, unless it is damaged or too new to read. */
export function checkStored(
  value: unknown,
  where: string,
  { kind, format, shape }: { kind: "task" | "batch"; format: number; shape: z.ZodMiniType },
): unknown {
  const hint = "Upgrade to read it.";
  if (Number(fieldsOf(value).format) > format)
    throw new RollcallError(`${kind}-too-new`, `${where} was written by a newer Rollcall`, { hint });
  if (!shape.safeParse(value).success) throw new RollcallError(`${kind}-damaged`, `${where} is damaged`);
  return value;
}

/** How the task ended. One that still owes its branch has not. */
export function endingOf({ ended }: TaskRecord): TaskRecord["ended"] {
  return ended?.owesBranch ? undefined : ended;
}
