import type { AgentEvent, AgentEventHandler, Session } from "@rollcall/acp-client";
import type { LogWriter } from "../log/writer.js";
import { continuationNotice } from "../restore/notice.js";
import type { ConversationSettings } from "../types/conversation.js";
import { type Child, startChild } from "./child.js";
import type { Launcher } from "./launcher.js";
import { carriedOf, choiceNames, needsNewAgent, withChanges } from "./settings.js";

export interface KeeperOptions {
  log: LogWriter;
  launcher: Launcher;
  settings: ConversationSettings;
  replayLimit: number;
  /** Called when the agent has started, has done something between turns, or has gone. */
  onActivity(): void;
}

/** Keeps a conversation's one agent in step with its settings. Its methods must not overlap. */
export class Keeper {
  settings: ConversationSettings;
  /** The latest, whether it runs or not. */
  latest: Child | undefined;
  running: Child | undefined;
  readonly #options: KeeperOptions;
  /** What the session showed once our choices were applied. */
  #applied: Partial<Pick<Session, (typeof choiceNames)[number]>> = {};

  constructor(options: KeeperOptions) {
    this.#options = options;
    this.settings = options.settings;
  }

  /** The running agent, or else a new one. `tell` hears how the conversation came back. */
  async ensure(signal?: AbortSignal, tell: AgentEventHandler = this.#betweenTurns): Promise<Child> {
    if (this.running && !this.running.inDoubt) return this.running;
    await this.release();
    const { settings } = this;
    const child = await startChild({ ...this.#options, settings, signal, onEvent: this.#betweenTurns });
    this.latest = this.running = child;
    // It may have changed while the agent started.
    child.session.approve = this.settings.approve ?? child.session.approve;
    void child.agent.closed.then(() => this.#lose(child));
    this.#noteApplied(child.session);
    this.#options.onActivity();
    const { continuation } = child;
    if (continuation.via !== "new") await tell(continuationNotice(this.#options.log.file.name, continuation));
    return child;
  }

  /** A choice is tried on the agent before it is kept, so a wrong one fails here and spoils no later prompt. */
  async configure(changes: ConversationSettings): Promise<void> {
    const { model, effort, mode, config, ...others } = changes;
    const next = withChanges(this.settings, others);
    if (needsNewAgent(this.settings, next)) await this.release();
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

  /** A choice that the agent has moved away from, as it leaves a plan mode, must not be forced on it again. */
  forgetMovedChoices(session: Session): void {
    for (const name of choiceNames) {
      if (session[name] !== this.#applied[name]) this.settings = { ...this.settings, [name]: undefined };
    }
    this.#noteApplied(session);
  }

  storeSettings(): void {
    if (this.#options.log.header) this.latest?.recorder.settings(carriedOf(this.settings));
  }

  /** Also clears up after an agent that died. */
  async release(): Promise<void> {
    const { running, latest } = this;
    this.running = undefined;
    await latest?.agent.close();
    // Having been asked to end proves nothing: it may have been dying already, or have had to be killed.
    const ending = await running?.agent.closed;
    latest?.recorder.close({ inOrder: ending?.exit?.code === 0 });
  }

  #noteApplied({ model, mode, effort }: Session): void {
    this.#applied = { model, mode, effort };
  }

  #lose(child: Child): void {
    if (this.running !== child) return;
    this.running = undefined;
    this.#options.onActivity();
  }

  readonly #betweenTurns = (event: AgentEvent): unknown => {
    // Work in the background is no idleness.
    if (event.type === "tool") this.#options.onActivity();
    return this.settings.onEvent?.(event);
  };
}
