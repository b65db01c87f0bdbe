import { resolve } from "node:path";
import { RollcallError, type Session } from "@rollcall/acp-client";
import type { Host } from "@rollcall/acp-host";
import {
  loadSetup,
  openHost,
  planSession,
  type SessionPlan,
  type SessionRequest,
  type Setup,
} from "@rollcall/acp-host/setup";
import { onAbort } from "@rollcall/acp-transport/internal";
import type { EngineProfile } from "@rollcall/engine-profiles";
import { notify, type Promptable } from "./attempts.js";
import { prepareTask, type TaskContext } from "./prepare-task.js";
import type { Tools } from "./tools/define-tool.js";
import { serveTools, type ToolServer } from "./tools/serve-tools.js";
import type { Task, TaskResult } from "./types.js";

/** A task for an agent that is started for it, and ended afterwards. */
export interface TaskOptions<Output = unknown> extends Task<Output>, SessionRequest {
  tools?: Tools;
  /** The engines, hosts and defaults. Default: those of the user's config. */
  setup?: Setup;
}

/** A task for a session or a conversation that is open already, and stays open. */
export interface SessionTaskOptions<Output = unknown> extends Task<Output> {
  session: Pick<Session, "prompt" | "cwd" | "model" | "usage"> | ConversationLike;
  /** Its profile says which limits it can keep. A conversation knows its engine. */
  engine?: EngineProfile;
}

interface ConversationLike extends Pick<Session, "prompt"> {
  readonly engine: string;
  readonly cwd?: string;
  readonly host?: string;
  readonly session: Pick<Session, "model" | "usage"> | undefined;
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

async function runOnSession<Output>(options: SessionTaskOptions<Output>): Promise<TaskResult<Output>> {
  const { session } = options;
  if ("tools" in options && options.tools !== undefined) {
    throw new RollcallError("invalid-option", "A session takes its `tools` when it is opened.", {
      hint: "Call serveTools(tools), and put its mcpServer in the session's mcpServers.",
    });
  }
  const task = await prepareTask(options, { cwd: session.cwd ?? "", engine: options.engine });
  try {
    return await task.run(asPromptable(session));
  } finally {
    await task.close();
  }
}

/** A conversation keeps its model and its usage in the session that it has at the moment. */
export function asPromptable(target: SessionTaskOptions["session"]): Promptable {
  if (!("session" in target)) return target;
  return {
    prompt: (text, options) => target.prompt(text, options),
    get model() {
      return target.session?.model;
    },
    get usage() {
      return target.session?.usage;
    },
  };
}
