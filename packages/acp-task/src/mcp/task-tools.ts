import { resolve } from "node:path";
import type { Setup } from "@rollcall/acp-host/setup";
import { pick, waitAtMost, withoutUndefined } from "@rollcall/helpers";
import type { RunningTask } from "../run/running.js";
import type { TaskOptions } from "../spec.js";
import { readTasks } from "../store/read.js";
import { defineTool, type Tools } from "../tools/tools.js";
import type { JsonSchema, TaskResult } from "../types.js";

/** All that a caller of the tools can choose. */
interface TaskRequest {
  engine?: string;
  prompt: string;
  schema?: JsonSchema;
}

export interface RequestedTask
  extends Pick<TaskOptions, "engine" | "prompt" | "output" | "worktree" | "onCreated"> {
  signal: AbortSignal;
}

interface TaskToolOptions {
  setup: Setup;
  /** The ids of the engines on offer. */
  engines: readonly string[];
  /** How many tasks may run at once. */
  jobs: number;
  /** Tasks that an earlier server ran in this folder can be read and applied too. */
  sharedFolder?: string;
  start(task: RequestedTask): Promise<RunningTask>;
}

interface TaskTools {
  tools: Tools;
  /** Cancels the tasks that still run, and gives the ids of all. Each is stored with what it has done. */
  close(this: void): Promise<string[]>;
}

interface TaskState extends Partial<Pick<TaskResult, "outcome" | "changes">> {
  id: string;
  state: string;
}

interface Started {
  cancel: AbortController;
  /** Never rejects. */
  ended: Promise<void>;
  isRunning: boolean;
  /** Why it was refused, if that came only after its id was given out. */
  refusal?: unknown;
}

/** The official client gives up on a call after 60 seconds, so no tool waits for nearly as long. */
const longestWaitSeconds = 45;
const longestText = 20_000;

const text = (description: string) => ({ type: "string", description });
/** The schema of an object that has no other properties. */
const only = (properties: object, required: readonly string[]) => ({
  type: "object",
  properties,
  required,
  additionalProperties: false,
});
const idField = { id: text("The id that start_task gave") };
const waitField = {
  wait: { type: "number", description: `Seconds to wait: 30 by default, ${longestWaitSeconds} at most` },
};
const stateSchema = {
  type: "object",
  properties: {
    id: { type: "string" },
    state: text("running, ended or interrupted"),
    outcome: text("Only completed is a pass"),
  },
  required: ["id", "state"],
};

/** Tools with which one agent hands work to others. Every task runs in a copy. */
export function createTaskTools(options: TaskToolOptions): TaskTools {
  const { setup, engines, jobs, sharedFolder } = options;
  const store = readTasks(setup);
  const started = new Map<string, Started>();
  /** The id of each task that has not ended, by the request that started it. */
  const running = new Map<string, Promise<string>>();
  const applied = new Map<string, Promise<void>>();
  const closing = new AbortController();

  async function start(
    { engine = engines.length === 1 ? engines[0] : setup.defaults.engine, prompt, schema }: TaskRequest,
    request: string,
  ): Promise<string> {
    const offer = `These are: ${engines.join(", ")}.`;
    if (engine === undefined) throw new Error(`Name an engine. ${offer}`);
    if (!engines.includes(engine)) throw new Error(`The engine "${engine}" is not on offer. ${offer}`);
    if (running.size >= jobs)
      throw new Error(`${jobs} tasks are running, which is the most. Wait for one, or cancel it.`);
    const cancel = new AbortController();
    let onCreated: (id: string) => void = () => {};
    const created = new Promise<string>((resolve) => (onCreated = resolve));
    const signal = AbortSignal.any([cancel.signal, closing.signal]);
    const task = options.start({ engine, prompt, output: schema, worktree: true, signal, onCreated });
    const ended = task
      .then(
        // How a task ended is in the store.
        ({ result }) => result.catch(() => {}),
        (error: unknown) => (entry.refusal = error),
      )
      .then(() => {
        entry.isRunning = false;
        running.delete(request);
      });
    const entry: Started = { cancel, ended, isRunning: true };
    const id = await Promise.race([created, task.then(({ id }) => id)]);
    started.set(id, entry);
    // Most refusals come within this wait, but making the copy can take longer than a caller waits.
    await waitAtMost((longestWaitSeconds / 2) * 1000, task);
    if (entry.refusal) throw entry.refusal;
    return id;
  }

  async function find(id: string, waitSeconds = 0): Promise<TaskState> {
    const entry = started.get(id);
    if (entry?.isRunning) await waitAtMost(Math.min(waitSeconds, longestWaitSeconds) * 1000, entry.ended);
    if (entry?.refusal) throw entry.refusal;
    if (entry?.isRunning) return { id, state: "running" };
    const task = await store.get(id).catch(() => undefined);
    // A task that is cancelled before its agent starts leaves nothing in the store.
    if (entry && !task) return { id, state: "ended", outcome: "cancelled" };
    const isShared = sharedFolder !== undefined && task?.spec.worktree && task.cwd === resolve(sharedFolder);
    if (!task || !(entry || isShared)) throw new Error(`There is no task ${id} here.`);
    const patch = task.result?.changes?.length ? clip((await store.diff(task.id)).toString()) : undefined;
    return withoutUndefined({
      id: task.id,
      state: task.state,
      ...(task.result && inBrief(task.result)),
      patch,
    });
  }

  const tools = {
    list_engines: defineTool({
      description: "Lists the coding agents to which you can hand a task.",
      output: { type: "object", properties: { engines: { type: "array" } }, required: ["engines"] },
      run: () => ({ engines: engines.map((id) => ({ id, label: setup.engine(id).label })) }),
    }),
    start_task: defineTool<TaskRequest>({
      description:
        "Hands a task to another coding agent, which works in its own copy of the project. Gives an id at once: call get_task with it. The agent has not seen your conversation.",
      input: only(
        {
          engine: text(`One of: ${engines.join(", ")}`),
          prompt: text("The whole task"),
          schema: { type: "object", description: "A JSON Schema that the answer must fit" },
        },
        ["prompt"],
      ),
      output: stateSchema,
      async run(given) {
        // A request that is sent twice starts one task.
        const request = JSON.stringify([given.engine, given.prompt, given.schema]);
        const id = running.get(request) ?? start(given, request);
        running.set(request, id);
        id.catch(() => running.delete(request));
        return { id: await id, state: "running" };
      },
    }),
    get_task: defineTool<{ id: string; wait?: number }>({
      description:
        "Waits a while for a task, and gives its result or says that it is still running. Call it again until it has ended.",
      input: only({ ...idField, ...waitField }, ["id"]),
      output: stateSchema,
      run: ({ id, wait = 30 }) => find(id, wait),
    }),
    apply_task: defineTool<{ id: string }>({
      description: "Applies a completed task's changes to the project, all or nothing.",
      input: only(idField, ["id"]),
      output: {
        type: "object",
        properties: { applied: { type: "boolean" }, changes: { type: "array" } },
        required: ["applied"],
      },
      async run({ id }) {
        const { outcome = "still running", changes = [] } = await find(id);
        if (outcome !== "completed")
          throw new Error(`The task is ${outcome}, and only a completed one is applied.`);
        const applying = applied.get(id) ?? store.apply(id);
        applied.set(id, applying);
        applying.catch(() => applied.delete(id));
        await applying;
        return { id, applied: true, changes };
      },
    }),
    cancel_task: defineTool<{ id: string }>({
      description: "Ends a task. Nothing of it is applied.",
      input: only(idField, ["id"]),
      output: stateSchema,
      run({ id }) {
        started.get(id)?.cancel.abort();
        return find(id, longestWaitSeconds);
      },
    }),
  };

  return {
    tools,
    async close() {
      closing.abort();
      await Promise.allSettled(running.values());
      await Promise.all([...started.values()].map(({ ended }) => ended));
      return [...started].filter(([, { refusal }]) => !refusal).map(([id]) => id);
    },
  };
}

/** What a model needs of a result. The calls and their output would fill its context. */
function inBrief(result: TaskResult): object {
  const { outcome, engine, finalText, output, changes, check, denied, hint, error, cost } = result;
  return withoutUndefined({
    outcome,
    engine,
    answer: clip(finalText),
    output,
    changes,
    check: check && { ...check, before: undefined, output: check.passed ? undefined : check.output },
    denied: denied.map(({ command, title }) => command ?? title),
    hint: outcome === "completed" ? undefined : hint,
    error: error && pick(error, ["code", "message", "hint", "retryable"]),
    cost,
  });
}

function clip(whole: string): string {
  return whole.length > longestText
    ? `${whole.slice(0, longestText)}\n[${whole.length - longestText} more characters]`
    : whole;
}
