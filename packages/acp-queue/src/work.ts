// What a worker is told of a task. The worker checks it again, since anyone with the queue's URL can write it.
import { type TaskSpec, taskSpecSchema } from "@rollcall/acp-task";
import { fieldsOf, formatPath, pick, RollcallError } from "@rollcall/helpers";
import * as z from "zod/mini";

/** Raised only for a change that an older worker would misread. */
export const workFormat = 1;

/** None of these holds a credential, or names a program, a variable or a file outside the sandbox. A new field stays out until it is added here. */
export const sentFields = [
  "prompt",
  "instructions",
  "output",
  "model",
  "mode",
  "effort",
  "approve",
  "allow",
  "deny",
  "sandbox",
  "until",
  "setupCommand",
  "protect",
  "mayChange",
  "checkFirst",
  "attempts",
  "retries",
  "limits",
  "timeoutMs",
  "checkTimeoutMs",
  "timeouts",
  "protocolVersion",
] as const;

export type SentSpec = Pick<TaskSpec, (typeof sentFields)[number]>;

/** Where the task's files come from. */
export interface Source {
  /** Absent if the queue itself holds the commit, as it does for a folder. */
  url?: string;
  commit: string;
  /** What to call the copy's folder, and the folder in it where the agent starts. */
  name: string;
  subfolder: string;
}

export interface Work {
  format: number;
  spec: SentSpec;
  /** Absent if the repository could not be read. No worker gets such a task. */
  source?: Source;
}

/** An id is also the name of a queue in pg-boss. */
export const isEngineId = (text: string): boolean => /^\w[\w.-]*$/.test(text);

/** Whether it is a URL on the network, without a credential. Git also takes paths and commands as URLs. */
export function isFetchable(url: string): boolean {
  const forms =
    /^(?:https?:\/\/|git:\/\/|ssh:\/\/(?:\w[\w.-]*@)?)\w[\w.-]*(?::\d+)?\/|^\w[\w.-]*@\w[\w.-]*:\w/;
  return forms.test(url) && /^[\w.~+@:/-]+$/.test(url) && !url.includes("..");
}

// An engine may get these on its command line or in its settings.
const choice = z.optional(
  z.string().check(z.regex(/^\w[\w .:/@+=,()[\]-]*$/, "has a character that is not allowed")),
);
const specSchema = z.strictObject({
  ...pick(taskSpecSchema.shape, sentFields),
  model: choice,
  mode: choice,
  effort: choice,
});
const isInside = (path: string) =>
  path === "" || path.split(/[/\\:]/).every((name) => !/^(\.*|\.git)$/i.test(name));
const workSchema = z.object({
  spec: specSchema,
  source: z.optional(
    z.object({
      url: z.optional(z.string().check(z.refine(isFetchable, "is no URL that a worker may fetch"))),
      commit: z.string().check(z.regex(/^([\da-f]{40}|[\da-f]{64})$/, "is no commit")),
      name: z.string().check(z.regex(/^\w[\w.-]*$/, "is no folder's name")),
      subfolder: z.string().check(z.refine(isInside, "is not in the repository")),
    }),
  ),
});

export function parseWork(value: unknown): Work {
  if (fieldsOf(value).format !== workFormat)
    throw new RollcallError("task-too-new", "The task was sent by a newer Rollcall", {
      hint: "Upgrade the worker.",
    });
  const [issue] = workSchema.safeParse(value).error?.issues ?? [];
  if (!issue) return value as Work;
  const problem = issue.code === "unrecognized_keys" ? `has ${issue.keys.join(", ")}` : issue.message;
  const name = formatPath(issue.path.slice(1)) || "it";
  throw new RollcallError("invalid-option", `A queue cannot run this task: ${name} ${problem}`);
}
