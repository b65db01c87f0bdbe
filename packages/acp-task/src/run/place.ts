import { resolve } from "node:path";
import type { AgentEventHandler, Approve, McpServer, PromptOptions, Session } from "@rollcall/acp-client";
import { policyOf, withoutPolicy } from "@rollcall/acp-client/internal";
import { chooseEngine, openHost } from "@rollcall/acp-host/setup";
import { type AgentSettings, mergeSettings, toSettings } from "@rollcall/acp-host/spec/internal";
import {
  type ConversationControls,
  type ConversationPromptOptions,
  createRuntime,
} from "@rollcall/acp-runtime";
import { type Job, OpenConversation } from "@rollcall/acp-runtime/internal";
import { omit, refuseRemoteUrl, textAt, withoutUndefined } from "@rollcall/helpers";
import { type CheckContext, denyRulesOf } from "../check/task-check.js";
import { agentOptionsOf, invalidOption, type TaskOptions } from "../spec.js";
import type { OpenTask } from "../store/open-task.js";
import { serveTools } from "../tools/tools.js";

/** A task's hold on its session or conversation. */
export interface Hold extends Omit<Job, "prompt">, Pick<Session, "prompt"> {
  /** Starts the agent, if it is not running. */
  start(outputSchema: PromptOptions["outputSchema"]): Promise<unknown>;
}

/** Where a task's prompts go. */
export interface Place {
  context: Omit<CheckContext, "stateDir"> & { host?: string };
  /** Absent for a plain session. */
  conversation?: ConversationControls;
  /** The task's own policy and settings, for its prompts. */
  promptOptions?: ConversationPromptOptions;
  /** Set where the task can give its agent further tools. */
  extension?: { approve: Approve; addServer(server: McpServer): void };
  model(): string | undefined;
  /** Runs `work` once the prompts ahead of it have ended. */
  hold<Result extends { outcome: string }>(
    id: string,
    signal: AbortSignal,
    work: (hold: Hold) => Promise<Result>,
  ): Promise<Result>;
}

/** Takes what must be done when the task has ended. The last one given runs first. */
export type Defer = (cleanUp: () => unknown) => void;

/** `onEvent` gets what the agent does between turns. */
export async function openPlace(
  options: TaskOptions,
  open: OpenTask,
  onEvent: AgentEventHandler,
  defer: Defer,
): Promise<Place> {
  const { session } = options;
  if (typeof session !== "object") return openConversation(options, open, onEvent, defer);
  const hint = "Call serveTools(tools), and put its mcpServer in the session's mcpServers.";
  if (options.tools) throw invalidOption("A session takes its `tools` when it is opened.", hint);
  const stray = (["warm", "warmForMs", "resume"] as const).find((name) => options[name] !== undefined);
  if (stray) throw invalidOption(`A session takes its \`${stray}\` when it is opened.`);
  return "session" in session
    ? inConversation(session, options, open.wasSent)
    : inSession(session, options, open);
}

async function openConversation(
  options: TaskOptions,
  open: OpenTask,
  onEvent: AgentEventHandler,
  defer: Defer,
): Promise<Place> {
  const { tools, signal, detach, warm = detach, resume } = options;
  const { setup, folder, record } = open;
  const agent = { ...agentOptionsOf(options), ...policyOf(options) };
  if (!record.conversation && warm && !detach) throw invalidOption("`warm` needs a `session`.");
  const host =
    tools && agent.host !== undefined ? await openHost(setup, { name: agent.host, signal }) : undefined;
  defer(() => host?.close());
  const server = tools && (await serveTools(tools, { host }));
  defer(() => server?.close());

  const { name, stateDir } = folder.conversation(record);
  // A CommonJS bundle has no URL of its own, and needs none until it starts an owner.
  const ownerProgram = warm ? new URL("owner.js", import.meta.url) : undefined;
  const connect = host?.connect.bind(host);
  const runtime = createRuntime({ setup, stateDir, connect, idleMs: 0, ownerProgram });
  const conversation = await runtime.reach(name, {
    ...agent,
    ...(server && { mcpServers: [...(agent.mcpServers ?? []), server.mcpServer] }),
    warm,
    warmForMs: options.warmForMs,
    resume,
    // Such text is no part of the answer, but it is not dropped in silence.
    onEvent: (event) =>
      onEvent(event.type === "text" ? { type: "notice", level: "info", text: event.text } : event),
  });
  defer(() => conversation.close({ keepQueue: true, removeIfUnused: true }));
  if (tools) refuseRemoteUrl(conversation.profile, "`tools`");
  // It was opened with the task's settings, so its prompts need none.
  return inConversation(conversation, { prompt: "" }, true);
}

/**
 * The task's policy holds for its own prompts. Its other settings stay, as those of any prompt do.
 * Some engines take a schema only as they start, so only a conversation that `isOurs`, and not the caller's, is given one.
 */
function inConversation(conversation: ConversationControls, options: TaskOptions, isOurs: boolean): Place {
  const { engine, host, cwd, allow, deny, ...given } = agentOptionsOf(options);
  const engineId = typeof engine === "object" ? textAt(engine, "id") : engine;
  refuseOther({ engine: engineId, host, cwd }, conversation);
  const changes = withoutUndefined(withoutPolicy(given));
  const current: AgentSettings = { launch: conversation.launch };
  const { launch } = mergeSettings(current, toSettings(changes, current));
  const settingsWith = (outputSchema: PromptOptions["outputSchema"]) => {
    const settings = isOurs && outputSchema ? { ...changes, outputSchema } : changes;
    return Object.keys(settings).length > 0 ? settings : undefined;
  };
  const promptOptions = { ...policyOf(options), allow, deny, settings: settingsWith(undefined) };
  const toHold = (job: Job): Hold => ({
    ...job,
    start: (schema) => conversation.start({ signal: job.signal, settings: settingsWith(schema) }),
    prompt: (text, asked) =>
      job.prompt(text, { ...asked, ...promptOptions, settings: settingsWith(asked?.outputSchema) }),
  });
  const { approve = conversation.approve } = toSettings(
    { approve: options.approve, allow, deny },
    { approve: conversation.approve },
  );
  const own = isOurs && conversation instanceof OpenConversation ? conversation : undefined;
  function addServer(server: McpServer): void {
    const others = (changes.mcpServers ?? own?.mcpServers ?? []).filter(({ name }) => name !== server.name);
    changes.mcpServers = [...others, server];
  }
  return {
    conversation,
    promptOptions,
    extension: own && { approve, addServer },
    context: {
      cwd: conversation.cwd,
      host: conversation.host,
      engine: conversation.profile,
      engineOptions: launch,
      deny: [...denyRulesOf(conversation.approve, options.approve), ...(deny ?? [])],
    },
    model: () => conversation.session?.model,
    async hold(id, signal, work) {
      if (conversation instanceof OpenConversation)
        return conversation.runJob(id, signal, (job) => work(toHold(job)));
      return work(toHold(await jobFromOutside(conversation, signal)));
    },
  };
}

/** For an owner that cannot take the task: the task is run from here, and the log has only its turns. */
async function jobFromOutside(conversation: ConversationControls, signal: AbortSignal): Promise<Job> {
  let [after, others] = [0, 0];
  async function settled(): Promise<number> {
    for await (const { type, seq } of conversation.events({ after, until: "idle", signal })) {
      if (type === "turn-queued") others++;
      after = seq;
    }
    return others;
  }
  await settled();
  others = 0;
  const prompt: Job["prompt"] = (text, options) => {
    // The log will have this prompt too, and it is not one of the others.
    others--;
    return conversation.prompt(text, options);
  };
  return { signal, record() {}, prompt, settled };
}

/** A session's agent is running already, so `engine` and `sandbox` only say how to confine the check. */
function inSession(session: Session, options: TaskOptions, { setup }: OpenTask): Place {
  const { engine, sandbox, cwd, until, holdRequests } = options;
  const others = { ...omit(agentOptionsOf(options), ["engine", "sandbox", "cwd"]), holdRequests };
  const unmetSandbox = sandbox && !session.sandboxed ? sandbox : undefined;
  const [stray] = Object.keys(withoutUndefined({ ...others, sandbox: unmetSandbox }));
  if (stray !== undefined) {
    const hint = "Give it when you open the session, or run the task in a conversation.";
    throw invalidOption(`A task cannot set \`${stray}\` on a session that is open.`, hint);
  }
  refuseOther({ cwd }, session);
  if (until !== undefined && session.sandboxed && !sandbox && !session.remote) {
    const hint = "Give runTask the same `engine` and `sandbox` as the agent has.";
    throw invalidOption("The session is sandboxed, and `until` would run outside.", hint);
  }
  const profile = engine === undefined ? undefined : chooseEngine(setup, { engine });
  const host = session.remote ? "a host" : undefined;
  const prompt: Hold["prompt"] = (text, asked) => session.prompt(text, asked);
  return {
    context: {
      cwd: session.cwd,
      host,
      engine: profile,
      engineOptions: { sandbox },
      deny: denyRulesOf(session.approve),
    },
    model: () => session.model,
    hold: (_id, signal, work) =>
      work({ signal, prompt, record() {}, async start() {}, settled: async () => 0 }),
  };
}

type Location = { engine?: string; host?: string; cwd?: string };

function refuseOther(asked: Location, actual: Location): void {
  for (const [name, value] of Object.entries(withoutUndefined(asked))) {
    const own = actual[name as keyof Location];
    if (value === own || (name === "cwd" && resolve(value) === own)) continue;
    throw invalidOption(`The session's \`${name}\` is ${own ?? "this machine"}, and not ${value}.`);
  }
}
