import { RollcallError, type Session } from "@rollcall/acp-client";
import { type EngineOptions, type EngineProfile, engines } from "@rollcall/engine-profiles";
import type { Promptable } from "./attempts.js";
import { prepareTask, type TaskContext } from "./prepare-task.js";
import type { Task, TaskResult } from "./types.js";

/** A task for a session or a conversation that is open already, and stays open. */
export interface SessionTaskOptions<Output = unknown> extends Task<Output> {
  session: Session | OpenConversation;
  /** The profile of its engine, which says what limits it can keep. A conversation on a built-in engine needs none. */
  engine?: EngineProfile;
  /** For `until` on a sandboxed session: the sandbox for the check. A conversation's check gets the conversation's. */
  sandbox?: EngineOptions["sandbox"];
}

/** What a task reads of a conversation. */
interface OpenConversation extends Pick<Promptable, "prompt" | "events"> {
  readonly engine: string;
  readonly cwd?: string;
  readonly host?: string;
  readonly settings?: Pick<EngineOptions, "sandbox">;
  readonly session: Pick<Session, "model"> | undefined;
}

export async function runOnSession<Output>(options: SessionTaskOptions<Output>): Promise<TaskResult<Output>> {
  const { session } = options;
  if ("tools" in options && options.tools !== undefined) {
    throw new RollcallError("invalid-option", "A session takes its `tools` when it is opened.", {
      hint: "Call serveTools(tools), and put its mcpServer in the session's mcpServers.",
    });
  }
  const isConversation = "session" in session;
  const context = isConversation ? conversationContext(session, options) : sessionContext(session, options);
  const task = await prepareTask(options, context);
  try {
    const result = await task.run(isConversation ? asPromptable(session) : session);
    return isConversation ? { ...result, engine: session.engine } : result;
  } finally {
    await task.close();
  }
}

function sessionContext(session: Session, { engine, sandbox, until }: SessionTaskOptions): TaskContext {
  if (until !== undefined && session.sandboxed && sandbox === undefined && !session.remote) {
    throw new RollcallError("invalid-option", "The session is sandboxed, and `until` would run outside.", {
      hint: "Give runTask the same `engine` and `sandbox` as the agent has.",
    });
  }
  return {
    cwd: session.cwd,
    host: session.remote ? "a host" : undefined,
    engine,
    engineOptions: { sandbox },
  };
}

function conversationContext(conversation: OpenConversation, options: SessionTaskOptions): TaskContext {
  const { cwd, host, settings } = conversation;
  if (
    cwd === undefined &&
    (options.until !== undefined || options.changes || options.patchFile !== undefined)
  ) {
    throw new RollcallError("unsupported", "This conversation does not say where its workspace is.");
  }
  return {
    cwd: cwd ?? ".",
    host,
    engine: options.engine ?? engines.find(({ id }) => id === conversation.engine),
    engineOptions: { sandbox: options.sandbox ?? settings?.sandbox },
  };
}

/** A conversation keeps its model in the session that it has at the moment. */
function asPromptable(conversation: OpenConversation): Promptable {
  return {
    prompt: (text, options) => conversation.prompt(text, options),
    events: conversation.events?.bind(conversation),
    get model() {
      return conversation.session?.model;
    },
  };
}
