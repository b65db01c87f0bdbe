import { statSync } from "node:fs";
import {
  type AgentEvent,
  type AgentEventHandler,
  type Approve,
  deniedReads,
  type Session,
  type TurnPolicy,
} from "@rollcall/acp-client";
import { policyOf } from "@rollcall/acp-client/internal";
import { mergeSettings, settingsFromStored, settingsToStore } from "@rollcall/acp-host/spec/internal";
import { type Masker, messageOf } from "@rollcall/helpers";
import { warnOf } from "../agent.js";
import { maskFor, Recorder } from "../log/recorder.js";
import { isSameData } from "../log/records.js";
import type { ConversationSettings } from "../types/conversation.js";
import { OpenRequests } from "./open-requests.js";
import { choiceNames, isSameSetting, needsNewAgent, withPromptSettings } from "./plan.js";
import { continuationNotice } from "./replay.js";
import { type StartedAgent, type StartRequest, startAgent } from "./start-agent.js";

export interface AgentManagerOptions extends StartRequest {
  /** Called when the agent has started, has done something between turns, or has gone. */
  onActivity(): void;
  /** A write to the log failed that no caller was waiting for. Returns whether a turn has failed with it. */
  failRunningTurn(error: unknown): boolean;
}

/** Starts, reconfigures and ends a conversation's one agent. Calls to its async methods must not overlap. */
export class AgentManager {
  settings: ConversationSettings;
  readonly recorder: Recorder;
  readonly requests: OpenRequests;
  /** The latest agent, whether it still runs or not. */
  latest: StartedAgent | undefined;
  running: StartedAgent | undefined;
  readonly #options: AgentManagerOptions;
  /** What the latest prompt had for itself. */
  turnPolicy: TurnPolicy = {};
  /** What the session showed once our choices were applied. */
  #applied: Partial<Pick<Session, (typeof choiceNames)[number]>> = {};
  #mask: { settings: ConversationSettings; mask: Masker } | undefined;

  constructor(options: AgentManagerOptions) {
    const { log, plan } = options;
    const onFailure = (error: unknown) => {
      if (!options.failRunningTurn(error)) this.#reportFailure(error);
    };
    this.#options = options;
    this.settings = mergeSettings<ConversationSettings>(
      settingsFromStored(log.state.settings),
      plan.settings,
    );
    this.recorder = new Recorder({ log, currentMask: () => this.mask, onFailure });
    this.requests = new OpenRequests({
      state: log.state,
      recorder: this.recorder,
      currentPolicy: () => this.policy,
      onFailure,
    });
  }

  get mask(): Masker {
    const { settings } = this;
    if (this.#mask?.settings !== settings)
      this.#mask = { settings, mask: maskFor(settings, this.#options.plan.profile) };
    return this.#mask.mask;
  }

  get policy(): TurnPolicy & { approve: Approve } {
    return { approve: "reads", ...policyOf(this.settings), ...this.turnPolicy };
  }

  setTurnPolicy(policy: TurnPolicy): void {
    this.turnPolicy = policyOf(policy);
    this.#applyApprove();
  }

  /** Work that a turn leaves running keeps its policy, but not its handlers, whose caller has gone on. */
  dropTurnHandlers(): void {
    this.setTurnPolicy({ ...this.turnPolicy, onPermission: undefined, onQuestion: undefined });
  }

  /** Takes effect at once, also in a turn that had a policy of its own. */
  setApprove(approve: Approve, deny: ConversationSettings["deny"]): void {
    this.settings = { ...this.settings, approve, deny };
    this.setTurnPolicy({ ...this.turnPolicy, approve: undefined });
  }

  /** What may not be read is fixed at an agent's start. */
  get #isReusable(): boolean {
    const { running } = this;
    if (!running || running.mustBeReplaced) return false;
    return (deniedReads(this.policy.approve) ?? []).every((pattern) => running.denied?.includes(pattern));
  }

  /** Gives the running agent, or starts one. `onNotice` is told how a new one got the history. */
  async ensure(signal?: AbortSignal, onNotice: AgentEventHandler = this.#notify): Promise<StartedAgent> {
    const { log, plan } = this.#options;
    // An agent whose folder was removed and made again still sits in the old one, and sees no files.
    const { host, cwd: folder = "." } = plan.location;
    const folderId =
      host === undefined ? statSync(folder, { bigint: true, throwIfNoEntry: false })?.ino : undefined;
    if (this.running && this.#isReusable && this.running.folderId === folderId) return this.running;
    await this.release();
    const { onPermission, onQuestion } = this.requests;
    const settings = { ...this.settings, approve: this.policy.approve, onPermission, onQuestion };
    this.recorder.agentStarting();
    if (!this.latest) await warnOf(plan.warnings, this.#betweenTurns);
    const started = await startAgent(this.#options, settings, signal, this.#betweenTurns);
    const { session, continuation } = Object.assign(started, {
      folderId,
      denied: deniedReads(settings.approve),
    });
    this.latest = this.running = started;
    const cwd = log.header?.host !== undefined && session.cwd !== log.header.cwd ? session.cwd : undefined;
    this.recorder.sessionOpened({ engine: plan.profile.id, via: continuation.via, id: session.id, cwd });
    // The policy may have changed while the agent started.
    this.#applyApprove();
    void started.agent.closed.then(() => this.#onExit(started));
    this.#noteApplied(session);
    this.#options.onActivity();
    if (continuation.via !== "new") {
      const notice = continuationNotice(log.file.name, continuation);
      this.recorder.event(notice);
      await onNotice(notice);
    }
    return started;
  }

  /** As `ensure`, with a prompt's own settings. They are kept only if the agent takes them. */
  async ensureWith(
    given: ConversationSettings | undefined,
    signal: AbortSignal,
    onNotice?: AgentEventHandler,
  ): Promise<StartedAgent> {
    if (!given) return this.ensure(signal, onNotice);
    const before = this.settings;
    const next = withPromptSettings(before, given);
    if (needsNewAgent(before, next)) await this.release();
    if (this.#isReusable) {
      const changed = [...choiceNames, "config" as const].filter(
        (name) => !isSameSetting(next[name], before[name]),
      );
      await this.configure(Object.fromEntries(changed.map((name) => [name, next[name]])));
      return this.ensure(signal, onNotice);
    }
    this.settings = this.#withPolicy(next);
    return this.ensure(signal, onNotice).catch((error: unknown) => {
      this.settings = this.#withPolicy(before);
      throw error;
    });
  }

  /** Goes back to earlier settings, but for the policy. The next start applies them. */
  async restoreSettings(earlier: ConversationSettings): Promise<void> {
    if (isSameData(settingsToStore(earlier), settingsToStore(this.settings))) return;
    await this.release();
    this.settings = this.#withPolicy(
      mergeSettings(settingsFromStored(settingsToStore(this.settings)), earlier),
    );
  }

  /** A choice is tried on the agent before it is kept, so a wrong one fails here and not in a later prompt. */
  async configure(changes: ConversationSettings): Promise<void> {
    const { model, effort, mode, config, ...others } = changes;
    if (needsNewAgent(this.settings, mergeSettings(this.settings, others))) await this.release();
    // Merged again, since `approve` may have changed during the release.
    if (Object.keys(others).length > 0) this.settings = mergeSettings(this.settings, others);
    if ([model, effort, mode, config].every((choice) => choice === undefined)) return;

    const { session } = await this.ensure();
    const choose = async (choice: ConversationSettings, apply: Promise<void>) => {
      await apply;
      this.forgetMovedChoices(session);
      this.settings = { ...this.settings, ...choice };
    };
    if (model !== undefined) await choose({ model }, session.setModel(model));
    if (effort !== undefined) await choose({ effort }, session.setEffort(effort));
    if (mode !== undefined) await choose({ mode }, session.setMode(mode));
    for (const [id, value] of Object.entries(config ?? {})) {
      await choose({ config: { ...this.settings.config, [id]: value } }, session.setConfig(id, value));
    }
  }

  /** Drops a choice that the agent itself has changed, such as a plan mode that it left, so that it is not applied again. */
  forgetMovedChoices(session: Session): void {
    for (const name of choiceNames) {
      if (session[name] !== this.#applied[name]) this.settings = { ...this.settings, [name]: undefined };
    }
    this.#noteApplied(session);
  }

  /** Only settings that an agent has taken are stored. */
  storeSettings(): void {
    if (this.latest) this.recorder.settings(settingsToStore(this.settings));
  }

  /** Also clears up after an agent that died. */
  async release(): Promise<void> {
    const { latest, running } = this;
    if (!latest) return;
    this.running = undefined;
    await latest.agent.close();
    // Only exit code 0 shows that it had time to store its session. It may have been dying, or been killed.
    const inOrder = (await running?.agent.closed)?.exit?.code === 0;
    this.recorder.agentEnded({ inOrder });
  }

  /** The policy changes at once, so it may be newer than these settings. */
  #withPolicy(settings: ConversationSettings): ConversationSettings {
    return { ...settings, approve: this.settings.approve, deny: this.settings.deny };
  }

  #applyApprove(): void {
    const { approve } = this.policy;
    if (this.running && this.running.session.approve !== approve) this.running.session.approve = approve;
  }

  #noteApplied({ model, mode, effort }: Session): void {
    this.#applied = { model, mode, effort };
  }

  #onExit(started: StartedAgent): void {
    if (this.running !== started) return;
    this.running = undefined;
    this.#options.onActivity();
  }

  #reportFailure(error: unknown): unknown {
    return this.#notify({ type: "notice", level: "error", text: messageOf(error), raw: error });
  }

  readonly #notify = (event: AgentEvent): unknown => this.settings.onEvent?.(event);

  readonly #betweenTurns = (given: AgentEvent): unknown => {
    const event = this.requests.correct(given);
    try {
      this.recorder.event(event);
    } catch (error) {
      this.#reportFailure(error);
    }
    // An agent that works in the background is not idle.
    if (event.type === "tool") this.#options.onActivity();
    return this.#notify(event);
  };
}
