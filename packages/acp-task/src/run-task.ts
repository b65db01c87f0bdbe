import { resolve } from "node:path";
import type { Host } from "@rollcall/acp-host";
import {
  loadSetup,
  openHost,
  planSession,
  type SessionPlan,
  type SessionRequest,
  type Setup,
} from "@rollcall/acp-host/setup";
import { onAbort, refuseRemoteUrl } from "@rollcall/helpers";
import { notify } from "./attempts.js";
import { prepareTask, type TaskContext } from "./prepare-task.js";
import { runOnSession, type SessionTaskOptions } from "./run-on-session.js";
import type { Tools } from "./tools/define-tool.js";
import { serveTools, type ToolServer } from "./tools/serve-tools.js";
import type { Task, TaskResult } from "./types.js";

/** A task for an agent that is started for it, and ended afterwards. */
export interface TaskOptions<Output = unknown> extends Task<Output>, SessionRequest {
  tools?: Tools;
  /** The engines, hosts and defaults. Default: those of the user's config. */
  setup?: Setup;
}

const taskOptionNames: Record<Exclude<keyof TaskOptions, keyof SessionRequest> | "signal", true> = {
  prompt: true,
  attachments: true,
  output: true,
  until: true,
  checkTimeoutMs: true,
  attempts: true,
  changes: true,
  patchFile: true,
  limits: true,
  signal: true,
  tools: true,
  setup: true,
};

/** Gives an agent a task, and resolves with the checked result. */
export function runTask<Output = unknown>(
  options: TaskOptions<Output> | SessionTaskOptions<Output>,
): Promise<TaskResult<Output>> {
  return "session" in options ? runOnSession(options) : runOnNewAgent(options);
}

export async function runOnNewAgent<Output>(
  options: TaskOptions<Output>,
  context: Partial<TaskContext> = {},
): Promise<TaskResult<Output>> {
  const { tools, signal, setup = await loadSetup() } = options;
  const { cwd, engine, engineOptions, sessionOptions, warnings } = await planTask(setup, options);
  if (tools) refuseRemoteUrl(engine, "`tools`");
  const task = await prepareTask(options, { cwd, host: options.host, engine, engineOptions, ...context });

  // While the agent starts, the signal ends it. After that it cancels the turn, which keeps the result.
  const starting = new AbortController();
  const stopListening = onAbort(signal, () => starting.abort(signal?.reason));
  let host: Host | undefined;
  let toolServer: ToolServer | undefined;
  try {
    signal?.throwIfAborted();
    for (const text of warnings) await notify(options, { level: "warning", text });
    host = await openHost(setup, { name: options.host, signal: starting.signal });
    toolServer = tools && (await serveTools(tools, { host }));
    const mcpServers = [...(sessionOptions.mcpServers ?? []), ...(toolServer ? [toolServer.mcpServer] : [])];
    const agent = await host.connect(engine, engineOptions);
    const session = await agent.newSession({ ...sessionOptions, ...task.sessionOptions, mcpServers });
    stopListening();
    return await task.run(session);
  } finally {
    stopListening();
    await host?.close();
    await toolServer?.close();
    await task.close();
  }
}

/** Plans a session from the options that are not the task's own. */
export async function planTask(setup: Setup, options: TaskOptions): Promise<SessionPlan & { cwd: string }> {
  const request = Object.fromEntries(
    Object.entries(options).filter(([name]) => !Object.hasOwn(taskOptionNames, name)),
  );
  return { ...(await planSession(setup, request)), cwd: resolve(options.cwd ?? ".") };
}
