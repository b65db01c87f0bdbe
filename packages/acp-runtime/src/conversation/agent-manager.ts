import type { AgentEvent, AgentEventHandler, Approve, Session } from "@rollcall/acp-client";
import type { LogWriter } from "../log/writer.js";
import { continuationNotice } from "../restore/notice.js";
import type { ConversationSettings } from "../types/conversation.js";
import type { Launcher } from "./launcher.js";
import { choiceNames, needsNewAgent, settingsToStore, withChanges } from "./settings.js";
import { type StartedAgent, startAgent, withTrueDecider } from "./start-agent.js";

export interface AgentManagerOptions {
  log: LogWriter;
  launcher: Launcher;
  settings: ConversationSettings;
  replayLimit: number;
  /** Called when the agent has started, has done something between turns, or has gone. */
  onActivity(): void;
}

type AgentState = { status: "never-started" } | { status: "running" | "ended"; started: StartedAgent };

/** Starts, reconfigures and ends a conversation's one agent. Calls to its async methods must not overlap. */
export class AgentManager {
  settings: ConversationSettings;
  #state: AgentState = { status: "never-started" };
  readonly #options: AgentManagerOptions;
  /** What the session showed once our choices were applied. */
  #applied: Partial<Pick<Session, (typeof choiceNames)[number]>> = {};

  constructor(options: AgentManagerOptions) {
    this.#options = options;
    this.settings = options.settings;
  }

  /** The latest agent, whether it still runs or not. */
  get latest(): StartedAgent | undefined {
    return this.#state.status === "never-started" ? undefined : this.#state.started;
  }

  get running(): StartedAgent | undefined {
    return this.#state.status === "running" ? this.#state.started : undefined;
  }

  setApprove(approve: Approve): void {
    this.settings = { ...this.settings, approve };
    if (this.running) this.running.session.approve = approve;
  }

  /** Gives the running agent, or starts one. `onNotice` is told how a new one got the history. */
  async ensure(
    signal?: AbortSignal,
    onNotice: AgentEventHandler = this.#betweenTurns,
  ): Promise<StartedAgent> {
    if (this.running && !this.running.mustBeReplaced) return this.running;
    await this.release();
    const currentSettings = () => this.settings;
    const started = await startAgent({
      ...this.#options,
      currentSettings,
      signal,
      onEvent: this.#betweenTurns,
    });
    this.#state = { status: "running", started };
    // The policy may have changed while the agent started.
    started.session.approve = this.settings.approve ?? started.session.approve;
    void started.agent.closed.then(() => this.#onExit(started));
    this.#noteApplied(started.session);
    this.#options.onActivity();
    const { continuation } = started;
    if (continuation.via !== "new")
      await onNotice(continuationNotice(this.#options.log.file.name, continuation));
    return started;
  }

  /** A choice is tried on the agent before it is kept, so a wrong one fails here and not in a later prompt. */
  async configure(changes: ConversationSettings): Promise<void> {
    const { model, effort, mode, config, ...others } = changes;
    const next = withChanges(this.settings, others);
    if (needsNewAgent(this.settings, next)) await this.release();
    // Merged again, since `approve` may have changed during the release.
    this.settings = withChanges(this.settings, others);
    if ([model, effort, mode, config].every((choice) => choice === undefined)) return;

    const { session } = await this.ensure();
    const choose = async (choice: ConversationSettings, apply: Promise<void>) => {
      await apply;
      this.forgetMovedChoices(session);
      this.settings = withChanges(this.settings, choice);
    };
    if (model !== undefined) await choose({ model }, session.setModel(model));
    if (effort !== undefined) await choose({ effort }, session.setEffort(effort));
    if (mode !== undefined) await choose({ mode }, session.setMode(mode));
    for (const [id, value] of Object.entries(config ?? {})) {
      await choose({ config: { [id]: value } }, session.setConfig(id, value));
    }
  }

  /** Drops a choice that the agent itself has changed, such as a plan mode that it left, so that it is not applied again. */
  forgetMovedChoices(session: Session): void {
    for (const name of choiceNames) {
      if (session[name] !== this.#applied[name]) this.settings = { ...this.settings, [name]: undefined };
    }
    this.#noteApplied(session);
  }

  storeSettings(): void {
    if (this.#options.log.header) this.latest?.recorder.settings(settingsToStore(this.settings));
  }

  /** Also clears up after an agent that died. */
  async release(): Promise<void> {
    if (this.#state.status === "never-started") return;
    const { status, started } = this.#state;
    this.#state = { status: "ended", started };
    await started.agent.close();
    // Only exit code 0 shows that it had time to store its session. It may have been dying, or been killed.
    const inOrder = status === "running" && (await started.agent.closed).exit?.code === 0;
    started.recorder.close({ inOrder });
  }

  #noteApplied({ model, mode, effort }: Session): void {
    this.#applied = { model, mode, effort };
  }

  #onExit(started: StartedAgent): void {
    if (this.running !== started) return;
    this.#state = { status: "ended", started };
    this.#options.onActivity();
  }

  readonly #betweenTurns = (event: AgentEvent): unknown => {
    // An agent that works in the background is not idle.
    if (event.type === "tool") this.#options.onActivity();
    return this.settings.onEvent?.(withTrueDecider(event, this.settings));
  };
}
