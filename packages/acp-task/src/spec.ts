import type { Session, TurnPolicy } from "@rollcall/acp-client";
import { type AgentOptions, type AgentSpec, agentSpecSchema, type Setup } from "@rollcall/acp-host/setup";
import { checkAgentOptions } from "@rollcall/acp-host/spec/internal";
import type { ConversationControls, ReachOptions } from "@rollcall/acp-runtime";
import { lookUp, omit, pick, RollcallError } from "@rollcall/helpers";
import * as z from "zod/mini";
import type { Tools } from "./tools/tools.js";
import type { JsonSchema, Task } from "./types.js";

type Local = "output" | "signal" | "onEvent";

/** A task as plain JSON, which can be stored and sent. */
export interface TaskSpec
  extends AgentSpec,
    Omit<Task, Local>,
    Pick<TurnPolicy, "holdRequests" | "answerTimeoutMs">,
    Pick<ReachOptions, "warm" | "warmForMs" | "resume"> {
  output?: JsonSchema;
  /** The name of the conversation to run it in, wherever that runs. Default: a new one, for this task alone. */
  session?: string;
  /** Stores it in the state folder, for `openTasks`. */
  keep?: boolean;
  /** Hands it to an owner process, where it outlives this one, and holds its requests. It implies `keep`. */
  detach?: boolean;
}

/** A spec, with what JSON cannot hold. */
export interface TaskOptions<Output = unknown>
  extends Omit<TaskSpec, "engine" | "output" | "session">,
    Omit<AgentOptions, Local>,
    Pick<Task<Output>, Local> {
  /** It can also be a session or a conversation that is open, and stays open. */
  session?: string | Session | ConversationControls;
  tools?: Tools;
  /** The engines, hosts and defaults. Default: those of the user's config. */
  setup?: Setup;
  /** Gets its id as soon as it has one, which is before its copy is made. */
  onCreated?: (id: string) => void;
  /** Hides credentials in the events. */
  mask?: boolean;
  /** What messages call each option, for a program that has names of its own, such as flags. */
  optionNames?: Readonly<Record<string, string>>;
  /** Files that grow during the task and are not its work, such as your own log. `changes` leaves them out. */
  ownFiles?: readonly string[];
}

const text = z.string();
const amount = z.number().check(z.gte(0, "must be a number, zero or more"));
const isZod = (schema: object) => "def" in schema && "type" in Object(schema.def);

const taskFields = {
  prompt: text,
  attachments: z.array(z.looseObject({ type: text })),
  output: z
    .record(text, z.unknown())
    .check(
      z.refine(
        (schema) => !isZod(schema),
        "must be a JSON Schema, and is a zod schema that went through JSON. Use z.toJSONSchema",
      ),
    ),
  until: text,
  checkTimeoutMs: amount,
  protect: z.array(text.check(z.minLength(1))),
  mayChange: z.array(text.check(z.minLength(1))),
  checkFirst: z.boolean(),
  attempts: z.number(),
  changes: z.boolean(),
  patchFile: text.check(z.minLength(1)),
  limits: z.partial(z.strictObject({ steps: amount, tokens: amount, cost: amount })),
  timeoutMs: amount.check(z.lte(2 ** 31 - 1, "must be less than 24 days")),
  retries: amount,
  worktree: z.boolean(),
  ref: text.check(z.minLength(1)),
  copy: z.array(text),
  setupCommand: text,
  branch: text,
  delegate: z.array(text),
  keep: z.boolean(),
  detach: z.boolean(),
  session: text,
  resume: text,
  warm: z.boolean(),
  warmForMs: amount,
  holdRequests: z.boolean(),
  answerTimeoutMs: amount,
} satisfies Record<Exclude<keyof TaskSpec, keyof AgentSpec>, z.ZodMiniType>;

export const taskSpecSchema: z.ZodMiniObject & z.ZodMiniType<TaskSpec> = z.strictObject({
  ...agentSpecSchema.shape,
  ...z.partial(z.object(taskFields)).shape,
  prompt: text,
}) as never;

const localNames = ["tools", "setup", "mask", "optionNames", "ownFiles", "onCreated", "signal", "onEvent"];

/** These hold for one run, in the caller's process. They are not stored, and not sent to an owner. */
export const forOneRun: readonly string[] = [
  "session",
  "resume",
  "warm",
  "warmForMs",
  "keep",
  "detach",
  "holdRequests",
  "answerTimeoutMs",
];

/** Refuses what is wrong with the options alone. */
export function checkTaskOptions(options: TaskOptions): void {
  const { session, output } = Object(options) as TaskOptions;
  const objects = [
    ...(isObject(session) ? ["session"] : []),
    ...(isObject(output) && "~standard" in output ? ["output"] : []),
  ];
  const meant = {
    check: "until",
    schema: "output",
    patch: "patchFile",
    maxSteps: "limits",
    maxTokens: "limits",
    maxCost: "limits",
  };
  checkAgentOptions(options, { schema: taskSpecSchema, others: [...localNames, ...objects], meant });
  checkCombinations(options);
}

function checkCombinations(task: TaskOptions): void {
  const { prompt, attempts = 1, retries = 0, worktree, session, host } = task;
  function refuseWithout(needed: keyof TaskOptions, names: readonly (keyof TaskOptions)[]): void {
    const given = firstGiven(task, names);
    if (given && !firstGiven(task, [needed]))
      throw invalidOption(`${nameIn(task, given)} needs ${nameIn(task, needed)}.`);
  }
  refuseWithout("until", ["protect", "mayChange", "checkFirst"]);
  refuseWithout("worktree", ["ref"]);
  // The tasks that an agent hands on have copies too.
  if (!task.delegate?.length) refuseWithout("worktree", ["copy", "setupCommand"]);
  if (prompt.trim() === "") throw invalidOption("A task needs a prompt.");
  if (!Number.isInteger(attempts) || attempts < 1)
    throw invalidOption(`${nameIn(task, "attempts")} must be a whole number, one or more.`);
  if (!Number.isInteger(retries)) throw invalidOption(`${nameIn(task, "retries")} must be a whole number.`);
  if (worktree && session !== undefined)
    throw invalidOption(
      `${nameIn(task, "worktree")} cannot go with a conversation, which has a folder of its own.`,
    );
  if (worktree && host !== undefined) throw needsThisMachine(nameIn(task, "worktree"), host);
}

/** The first of these options that is set. `false` and an empty list count as not set. */
export function firstGiven(task: TaskOptions, names: readonly (keyof TaskOptions)[]): string | undefined {
  return names.find((name) =>
    Array.isArray(task[name]) ? task[name].length > 0 : task[name] !== undefined && task[name] !== false,
  );
}

export function invalidOption(message: string, hint?: string): RollcallError {
  return new RollcallError("invalid-option", message, { hint });
}

export function needsThisMachine(name: string, host: string): RollcallError {
  const message = `${name} needs the workspace on this machine, and it is on ${host}.`;
  return new RollcallError("unsupported", message, { hint: "Run Rollcall itself on that machine." });
}

/** The options that say what to do, as far as they are JSON. */
export function workOf(options: TaskOptions): Partial<TaskOptions> {
  return omit(pick(options, [...Object.keys(taskFields), "optionNames", "ownFiles"]), forOneRun);
}

/** What messages call an option. */
export function nameIn({ optionNames }: Pick<TaskOptions, "optionNames">, option: string): string {
  const path = ["steps", "tokens", "cost"].includes(option) ? `limits.${option}` : option;
  return lookUp(optionNames, option) ?? `\`${path}\``;
}

/** The options that say how the agent runs. */
export function agentOptionsOf(options: TaskOptions): AgentOptions {
  return omit(options as AgentOptions, [...Object.keys(taskFields), ...localNames]);
}

function isObject(value: unknown): value is object {
  return Object(value) === value;
}
