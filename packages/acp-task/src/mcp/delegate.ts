import { type Approve, RollcallError } from "@rollcall/acp-client";
import type { Setup } from "@rollcall/acp-host/setup";
import type { Budget } from "../run/limits.js";
import type { Place } from "../run/place.js";
import type { RunningTask } from "../run/running.js";
import { nameIn, type TaskOptions } from "../spec.js";
import type { TaskReader } from "../store/read.js";
import { serveTools } from "../tools/serve-tools.js";
import { createTaskTools } from "./task-tools.js";

export interface Delegation {
  /** Cancels the children that still run, and gives the ids of all. */
  close(this: void): Promise<string[]>;
}

interface Parent {
  options: TaskOptions;
  place: Place;
  budget: Budget;
  setup: Setup;
  store: TaskReader;
  startTask(this: void, options: TaskOptions): Promise<RunningTask>;
}

const mostChildren = 4;

/** Gives a task's agent tools that start other agents. They are served from outside its sandbox. */
export async function serveDelegation({
  options,
  place,
  budget,
  store,
  startTask,
  ...parent
}: Parent): Promise<Delegation> {
  const { cwd, host, engine, engineOptions = {} } = place.context;
  const { limits, copy, setupCommand, optionNames, delegate = [] } = options;
  const feature = nameIn(options, "delegate");
  const { extension } = place;
  if (host !== undefined || !extension)
    throw new RollcallError(
      "unsupported",
      `${feature} needs an agent that Rollcall starts on this machine, for this task.`,
    );
  if (engine && engine.source === "measured" && !engine.capabilities.mcpHttp)
    throw new RollcallError(
      "unsupported",
      `${engine.label} takes no tools over HTTP, so it cannot have ${feature}.`,
    );
  // The key in the environment is the parent's, and must not go to another vendor. The config's defaults must not add rights.
  const setup = { ...parent.setup, apiKey: () => undefined, defaults: {} };
  const engines = delegate.map((id) => setup.engine(id).id);
  const rights: { approve: Approve } & Partial<TaskOptions> = {
    approve: extension.approve,
    sandbox: engineOptions.sandbox ?? false,
    protectedPaths: engineOptions.protectedPaths,
  };

  const { tools, ids, close } = createTaskTools({
    setup,
    store,
    engines,
    jobs: mostChildren,
    async start(task) {
      const share = budget.addChild();
      const stop = new AbortController();
      return startTask({
        ...task,
        ...rights,
        prompt: task.prompt,
        setup,
        cwd,
        limits,
        copy,
        setupCommand,
        optionNames,
        signal: AbortSignal.any([stop.signal, ...(task.signal ? [task.signal] : [])]),
        onEvent(event) {
          if (event.type === "tool" || event.type === "usage") share.add(event);
          else if (event.type === "task-ended" && event.result) share.endTurn(event.result);
          if (budget.check()) stop.abort();
        },
      });
    },
  });
  const server = await serveTools(tools, { name: options.tools ? "delegate" : "rollcall" });
  extension.addServer(server.mcpServer);
  return {
    async close() {
      await close();
      await server.close();
      return ids();
    },
  };
}
