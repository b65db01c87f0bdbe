import { RollcallError } from "@rollcall/acp-client";
import { locateEngine, type Setup } from "@rollcall/acp-host/setup";
import type { Budget } from "../run/limits.js";
import type { Place } from "../run/place.js";
import type { RunningTask } from "../run/running.js";
import { nameIn, type TaskOptions } from "../spec.js";
import { serveTools } from "../tools/tools.js";
import type { TaskEvent } from "../types.js";
import { createTaskTools, type RequestedTask } from "./task-tools.js";

const mostChildren = 4;

/**
 * Gives a task's agent tools that start other agents. They are served from outside its sandbox.
 * The function that it gives cancels the children that still run, and gives the ids of all.
 */
export async function serveDelegation(
  options: TaskOptions,
  place: Place,
  budget: Budget,
  parentSetup: Setup,
  startTask: (options: TaskOptions) => Promise<RunningTask>,
): Promise<() => Promise<string[]>> {
  const { cwd, host, engine, engineOptions = {} } = place.context;
  const { limits, copy, setupCommand, optionNames, delegate = [] } = options;
  const feature = nameIn(options, "delegate");
  const { extension } = place;
  const refuse = (message: string) => new RollcallError("unsupported", message);
  if (host !== undefined || !extension)
    throw refuse(`${feature} needs an agent that Rollcall starts on this machine, for this task.`);
  if (engine?.source === "measured" && !engine.capabilities.mcpHttp)
    throw refuse(`${engine.label} takes no tools over HTTP, so it cannot have ${feature}.`);
  // The key in the environment is the parent's, and must not go to another vendor. The config's defaults must not add rights.
  const setup = { ...parentSetup, apiKey: () => undefined, defaults: {} };
  const engines = delegate.map((id) => setup.engine(id).id);
  const absent = engines.find((id) => !locateEngine(setup.engine(id)).installed);
  if (absent !== undefined) {
    const hint = "rollcall engines shows how to install it.";
    throw new RollcallError("not-installed", `${feature} names ${absent}, which is not installed.`, { hint });
  }
  const { sandbox = false, protectedPaths } = engineOptions;
  const rights = { approve: extension.approve, sandbox, protectedPaths };
  const inherited = { ...rights, setup, cwd, limits, copy, setupCommand, optionNames };

  async function start(task: RequestedTask): Promise<RunningTask> {
    const share = budget.addChild();
    const stop = new AbortController();
    function onEvent(event: TaskEvent): void {
      if (event.type === "tool" || event.type === "usage") share.add(event);
      else if (event.type === "task-ended" && event.result) share.endTurn(event.result);
      if (budget.check()) stop.abort();
    }
    return startTask({ ...task, ...inherited, signal: AbortSignal.any([stop.signal, task.signal]), onEvent });
  }

  const { tools, close } = createTaskTools({ setup, engines, jobs: mostChildren, start });
  const server = await serveTools(tools, { name: options.tools ? "delegate" : "rollcall" });
  extension.addServer(server.mcpServer);
  return () => close().finally(() => server.close());
}
