import { resolve } from "node:path";
import { type AgentEvent, type AgentEventHandler, RollcallError, type Session } from "@rollcall/acp-client";
import { policyOf, withoutPolicy } from "@rollcall/acp-client/internal";
import { chooseEngine, loadSetup, openHost } from "@rollcall/acp-host/setup";
import { type AgentSettings, mergeSettings, toSettings } from "@rollcall/acp-host/spec/internal";
import { type ConversationControls, createRuntime } from "@rollcall/acp-runtime";
import type { EngineProfile } from "@rollcall/engine-profiles";
import { createTemporaryFolder, omit, refuseRemoteUrl, withoutUndefined } from "@rollcall/helpers";
import type { Promptable } from "./attempts.js";
import { denyRulesOf } from "./check/task-check.js";
import type { TaskContext } from "./prepare-task.js";
import { agentOptionsOf, type TaskOptions } from "./spec.js";

/** Where a task's prompts go. */
export interface Place extends Promptable {
  context: TaskContext;
  /** Absent for a plain session. */
  conversation?: ConversationControls;
}

/** Takes what must be done when the task has ended. The last one given runs first. */
export type Defer = (cleanUp: () => unknown) => void;

/** `onEvent` gets what the agent does between turns. */
export async function openPlace(
  options: TaskOptions,
  onEvent: AgentEventHandler,
  defer: Defer,
): Promise<Place> {
  const { session } = options;
  if (typeof session !== "object") return openConversation(options, onEvent, defer);
  const stray = (["tools", "warm", "warmForMs", "resume"] as const).find(
    (name) => options[name] !== undefined,
  );
  if (stray) {
    const hint =
      stray === "tools"
        ? "Call serveTools(tools), and put its mcpServer in the session's mcpServers."
        : undefined;
    throw new RollcallError("invalid-option", `A session takes its \`${stray}\` when it is opened.`, {
      hint,
    });
  }
  return "session" in session ? inConversation(session, options) : inSession(session, options);
}

async function openConversation(
  options: TaskOptions,
  onEvent: AgentEventHandler,
  defer: Defer,
): Promise<Place> {
  const { session, tools, signal, warm, warmForMs, resume, setup = await loadSetup() } = options;
  const agent = { ...agentOptionsOf(options), ...policyOf(options) };
  if (session === undefined && warm) throw new RollcallError("invalid-option", "`warm` needs a `session`.");
  // A task with no name has a log too while it lasts, to come back by if its agent dies.
  const folder = session === undefined ? createTemporaryFolder("rollcall-task-") : undefined;
  defer(() => folder?.remove());
  const host =
    tools && agent.host !== undefined ? await openHost(setup, { name: agent.host, signal }) : undefined;
  defer(() => host?.close());
  const server = tools && (await (await import("./tools/serve-tools.js")).serveTools(tools, { host }));
  defer(() => server?.close());

  const connect = host && host.connect.bind(host);
  const runtime = createRuntime({ setup, stateDir: folder?.path, connect, idleMs: 0 });
  const conversation = await runtime.reach(typeof session === "string" ? session : "task", {
    ...agent,
    ...(server && { mcpServers: [...(agent.mcpServers ?? []), server.mcpServer] }),
    warm,
    warmForMs,
    resume,
    // Such text is no part of the answer, but it is not dropped in silence.
    onEvent: (event: AgentEvent) =>
      onEvent(event.type === "text" ? { type: "notice", level: "info", text: event.text } : event),
  });
  defer(() => conversation.close({ keepQueue: true, removeIfUnused: true }));
  if (tools) refuseRemoteUrl(conversation.profile, "`tools`");
  const start: Place["start"] = async ({ signal, outputSchema }) => {
    if (outputSchema) await conversation.configure({ outputSchema });
    await conversation.start({ signal });
  };
  return Object.assign(
    inConversation(conversation, { prompt: "", setup }),
    { start },
    folder && { events: undefined },
  );
}

/** The task's policy holds for its own prompts. Its other settings stay, as those of any prompt do. */
function inConversation(conversation: ConversationControls, options: TaskOptions): Place {
  const { engine, host, cwd, allow, deny, ...given } = agentOptionsOf(options);
  const isProfile = typeof engine === "object" && "id" in engine;
  const named = typeof engine === "string" ? engine : isProfile ? engine.id : undefined;
  refuseOther({ engine: named, host, cwd }, conversation);
  const changes = withoutUndefined(withoutPolicy(given));
  const settings = Object.keys(changes).length > 0 ? changes : undefined;
  const current: AgentSettings = { launch: conversation.launch };
  const { launch } = mergeSettings(current, toSettings(changes, current));
  return {
    conversation,
    context: {
      cwd: conversation.cwd,
      host: conversation.host,
      engine: conversation.profile,
      engineOptions: launch,
      stateDir: options.setup?.stateDir,
      deny: [...denyRulesOf(conversation.approve, options.approve), ...(deny ?? [])],
    },
    prompt: (text, asked) =>
      conversation.prompt(text, { ...asked, ...policyOf(options), allow, deny, settings }),
    events: (asked) => conversation.events(asked),
    get model() {
      return conversation.session?.model;
    },
  };
}

/** A session's agent is running already, so `engine` and `sandbox` only say how to confine the check. */
async function inSession(session: Session, options: TaskOptions): Promise<Place> {
  const { engine, sandbox, cwd, until, holdRequests } = options;
  const others = { ...omit(agentOptionsOf(options), ["engine", "sandbox", "cwd"]), holdRequests };
  const [stray] = Object.keys(
    withoutUndefined({ ...others, sandbox: (!session.sandboxed && sandbox) || undefined }),
  );
  if (stray !== undefined) {
    const hint = "Give it when you open the session, or run the task in a conversation.";
    throw new RollcallError("invalid-option", `A task cannot set \`${stray}\` on a session that is open.`, {
      hint,
    });
  }
  refuseOther({ cwd }, session);
  if (until !== undefined && session.sandboxed && !sandbox && !session.remote) {
    throw new RollcallError("invalid-option", "The session is sandboxed, and `until` would run outside.", {
      hint: "Give runTask the same `engine` and `sandbox` as the agent has.",
    });
  }
  const profile: EngineProfile | undefined =
    engine === undefined ? undefined : chooseEngine(options.setup ?? (await loadSetup()), { engine });
  return {
    context: {
      cwd: session.cwd,
      host: session.remote ? "a host" : undefined,
      engine: profile,
      engineOptions: { sandbox },
      stateDir: options.setup?.stateDir,
    },
    prompt: (text, asked) => session.prompt(text, asked),
    get model() {
      return session.model;
    },
  };
}

type Location = { engine?: string; host?: string; cwd?: string };

function refuseOther(asked: Location, actual: Location): void {
  for (const [name, value] of Object.entries(withoutUndefined(asked))) {
    const own = actual[name as keyof Location];
    if (value === own || (name === "cwd" && resolve(value) === own)) continue;
    throw new RollcallError(
      "invalid-option",
      `The session's \`${name}\` is ${own ?? "this machine"}, and not ${value}.`,
    );
  }
}
