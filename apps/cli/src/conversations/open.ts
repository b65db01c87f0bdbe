import type { AgentEvent } from "@rollcall/acp-client";
import { type Conversation, createRuntime } from "@rollcall/acp-runtime";
import type { Launch } from "../launch/launch.js";
import { warn } from "../program/report.js";
import type { Promptable } from "../run/open.js";
import { withStoredEndpoint } from "./stored.js";

export interface Named {
  name: string;
  /** Where its log is. */
  stateDir: string;
}

export function openConversation(named: Named, options: Launch): Promise<Conversation> {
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
  });
  return runtime.open(name, { ...sessionOptions, engine: engine.id, cwd, host: hostName, launch });
}

/** For one turn. The notice of how it came back gains a field for JSON, and a replay is told even when `quiet`. */
export async function openForTurn(named: Named, options: Launch, quiet: boolean): Promise<Promptable> {
  function onEvent(event: AgentEvent) {
    const { continuation } = conversation;
    const tellsIt = event.type === "notice" && continuation && event.raw === continuation;
    if (tellsIt && quiet && continuation.via === "replay") warn(event.text);
    return options.sessionOptions.onEvent?.(tellsIt ? Object.assign({ ...event }, { continuation }) : event);
  }
  const conversation = await openConversation(named, {
    ...options,
    sessionOptions: { ...options.sessionOptions, onEvent },
  });
  try {
    await conversation.start();
    return {
      prompt: (text, promptOptions) => conversation.prompt(text, promptOptions),
      close: () => conversation.close(),
      get model() {
        return conversation.session?.model;
      },
      get usage() {
        return conversation.session?.usage;
      },
    };
  } catch (error) {
    await conversation.close();
    throw error;
  }
}
