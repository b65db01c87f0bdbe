import type { AgentEvent } from "@rollcall/acp-client";
import {
  createRuntime,
  type JoinedConversation,
  type LiveConversation,
  type LiveRuntime,
} from "@rollcall/acp-runtime";
import { onAbort } from "@rollcall/helpers";
import type { Launch } from "../launch/launch.js";
import { warn } from "../program/report.js";
import type { Promptable } from "../run/open.js";
import { reachOwner } from "./owner/reach.js";
import { withStoredEndpoint } from "./stored.js";

/** Whoever fills a queue through the command is a script gone wrong, and should hear of it soon. */
const maxQueue = 100;

export interface Named {
  name: string;
  /** Where its log is. */
  stateDir: string;
}

export type AnyConversation = LiveConversation | JoinedConversation;

/** In this process, or through its owner if the plan says so. */
export async function openConversation(named: Named, launch: Launch): Promise<AnyConversation> {
  if (!launch.owner) return (await openHere(named, launch)).conversation;
  const joined = await reachOwner(named.name, launch);
  // The agent is the owner's, so what would end it here only disconnects.
  onAbort(launch.engineOptions.signal, () => void joined.close());
  return joined;
}

export async function openHere(
  named: Named,
  options: Launch,
): Promise<{ runtime: LiveRuntime; conversation: LiveConversation }> {
  const { name, stateDir } = named;
  const { host, hostName, stored, engine, engineOptions, sessionOptions } = options;
  const { cwd, ...launch } = withStoredEndpoint(engineOptions, stored);
  // Past a limit on file size, the write's own error says more than death by this signal.
  process.on("SIGXFSZ", () => {});
  // A process has one conversation, and a person who comes back to it should not wait for a start.
  const runtime = createRuntime({
    stateDir,
    engines: [engine],
    connect: (profile, asked) => host.connect(profile, asked),
    idleMs: 0,
    maxQueue,
  });
  const conversation = await runtime.open(name, {
    ...sessionOptions,
    engine: engine.id,
    cwd,
    host: hostName,
    resume: options.resume,
    launch,
  });
  const { length } = conversation.status.queue;
  if (length > 0) {
    warn(
      `${name} has queued prompts to run first (${length})`,
      `To see the results: rollcall sessions watch ${name}`,
    );
  }
  return { runtime, conversation };
}

/** For one turn. The notice of how it came back gains a field for JSON. */
export async function openForTurn(named: Named, options: Launch): Promise<Promptable> {
  if (options.owner) return joinForTurn(named, options);
  function onEvent(event: AgentEvent) {
    const { continuation } = conversation;
    const tellsIt = event.type === "notice" && continuation && event.raw === continuation;
    return options.sessionOptions.onEvent?.(tellsIt ? Object.assign({ ...event }, { continuation }) : event);
  }
  const { conversation } = await openHere(named, {
    ...options,
    sessionOptions: { ...options.sessionOptions, onEvent },
  });
  try {
    await conversation.start();
    return asPromptable(conversation);
  } catch (error) {
    await conversation.close({ keepQueue: true });
    throw error;
  }
}

/** An owner starts its agent when the prompt's turn comes, and logs the notice of how it came back. */
async function joinForTurn(named: Named, launch: Launch): Promise<Promptable> {
  const joined = await openConversation(named, launch);
  // As without an owner, a new conversation whose agent does not start is not kept.
  if (!launch.stored) await joined.start();
  return asPromptable(joined);
}

function asPromptable(conversation: AnyConversation): Promptable {
  return {
    prompt: (text, options) => conversation.prompt(text, options),
    events: (options) => conversation.events(options),
    close: () => conversation.close(),
    get model() {
      return conversation.session?.model;
    },
  };
}
