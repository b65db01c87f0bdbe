import { setMaxListeners } from "node:events";
import type { AgentEventHandler, Approve, PromptOptions, TurnPolicy } from "@rollcall/acp-client";
import {
  checkPrompt,
  policyOf,
  promptUnattended,
  TurnStream,
  unsentResult,
  withoutPolicy,
} from "@rollcall/acp-client/internal";
import { checked, updateMirror } from "@rollcall/acp-host/link/internal";
import { mergeSettings, settingsFromStored } from "@rollcall/acp-host/spec/internal";
import type { EngineOptions, EngineProfile } from "@rollcall/engine-profiles";
import {
  abortError,
  bindHandlers,
  longestTimerMs,
  messageOf,
  omit,
  onAbort,
  withoutUndefined,
} from "@rollcall/helpers";
import { type ConversationPlan, readChanges, readPromptOptions } from "../conversation/plan.js";
import { type LogFile, stateDirOf } from "../log/file.js";
import { followTurn, readEvents, toAgentEvent } from "../log/follow.js";
import type {
  ConversationChanges,
  ConversationPromptOptions,
  ConversationSettings,
  ConversationTurn,
  JoinedConversation,
  SessionState,
} from "../types/conversation.js";
import type { ConversationEvent, EventOptions, RequestAnswer, StoredSettings } from "../types/events.js";
import { AskedRequests } from "./asked-requests.js";
import type { OwnerConnection } from "./connection.js";
import {
  type OwnerCalls,
  type OwnerState,
  promptOptions,
  refuseUnsendable,
  sendableSettings,
} from "./contract.js";

/** A conversation in its owner process. Calls go through the socket, and events come from the log. */
export class OwnerClient implements JoinedConversation {
  readonly name: string;
  readonly engine: string;
  readonly profile: EngineProfile;
  readonly cwd: string;
  readonly host: string | undefined;
  readonly ownerPid: number;
  settings: StoredSettings;
  session: SessionState | undefined;
  readonly #file: LogFile;
  readonly #connection: OwnerConnection;
  #given: ConversationSettings;
  #isListening = false;

  constructor(file: LogFile, connection: OwnerConnection, { profile, settings }: ConversationPlan) {
    const { hello, address } = connection;
    this.name = file.name;
    this.engine = hello.engine;
    this.cwd = hello.cwd;
    this.host = hello.host;
    this.ownerPid = address.pid;
    this.settings = hello.settings;
    this.session = hello.session;
    this.#file = file;
    this.#connection = connection;
    this.profile = profile;
    this.#given = bindHandlers(settings);
    setMaxListeners(0, connection.ended);
    // The agent is the owner's, so what would end it here only disconnects.
    onAbort(settings.launch?.signal, () => connection.close());
  }

  get stateDir(): string {
    return stateDirOf(this.#file);
  }

  get runsTasks(): boolean {
    return this.#connection.hello.runsTasks;
  }

  /** Hands a task to the owner. The result must be shown the task's events, and puts their requests to our handlers. */
  async sendTask(
    task: object,
    given: ConversationPromptOptions,
  ): Promise<(event: ConversationEvent) => void> {
    const all = { ...policyOf(this.#given), ...withoutUndefined(given) };
    await this.#connection.call("task", { task, ...this.#toWire(all) });
    this.#forgetChoices();
    const asking = new AskedRequests(this, all);
    onAbort(this.#connection.ended, () => asking.withdrawAll());
    return (event) => asking.follow(event);
  }

  get approve(): Approve {
    return this.#given.approve ?? "reads";
  }

  get launch(): EngineOptions {
    return this.#current.launch ?? {};
  }

  get #current(): ConversationSettings {
    return mergeSettings<ConversationSettings>(settingsFromStored(this.settings), this.#given);
  }

  prompt(text: string, options: ConversationPromptOptions = {}): ConversationTurn {
    const all = { ...policyOf(this.#given), ...withoutUndefined(bindHandlers(options)) };
    return this.#follow(this.#send(text, all), all);
  }

  async start({
    signal,
    settings,
  }: Pick<ConversationPromptOptions, "signal" | "settings"> = {}): Promise<SessionState> {
    const { onEvent } = this.#given;
    if (onEvent && !this.#isListening) void this.#listenBetweenTurns(onEvent);
    const changes = readPromptOptions({ settings }, this.#current).settings;
    const asked = { settings: this.#settingsWith(changes), ifIdle: !settings };
    this.#update(await this.#connection.call("start", asked, signal));
    return this.session as SessionState;
  }

  async configure(given: ConversationChanges): Promise<void> {
    const changes = readChanges(given, this.#current);
    const settings = sendableSettings(changes);
    if (Object.keys(settings).length > 0) await this.start({ settings });
    this.#given = mergeSettings(this.#given, bindHandlers(changes));
    if (Object.keys(settings).length > 0) this.#forgetChoices();
  }

  events(options?: EventOptions): AsyncIterable<ConversationEvent> {
    return readEvents(this.#file, options, this.#connection.ended);
  }

  answer(id: string, answer: RequestAnswer): Promise<void> {
    return this.#connection.call("answer", { id, answer });
  }

  steer(text: string): Promise<"injected" | "queued"> {
    return this.#steer(text, undefined, this.#given);
  }

  async cancel(turnId?: string): Promise<string | undefined> {
    return (await this.#connection.call("cancel", { turnId })).turnId;
  }

  async close(): Promise<void> {
    this.#connection.close();
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  #follow(stored: Promise<string>, options: ConversationPromptOptions): ConversationTurn {
    const { call, ended } = this.#connection;
    const turn = new TurnStream(options, async (stream) => {
      const id = await stored.catch((error: unknown) =>
        options.signal?.aborted ? undefined : Promise.reject(error),
      );
      if (id === undefined) return unsentResult();
      onAbort(stream.cancelled, () => void this.cancel(id).catch(() => {}));
      const asking = new AskedRequests(this, options);
      try {
        const result = await followTurn(stream, {
          file: this.#file,
          id,
          collect: options.collect,
          signal: ended,
          onEvent: (event) => asking.follow(event),
        });
        // The result stands even if the owner has gone by now.
        await call("state", {}, AbortSignal.timeout(1000)).then(this.#update, () => {});
        return result;
      } finally {
        void asking.followAfterTurn();
      }
    });
    turn.onInject = async (text) => call("inject", { text, turnId: await stored });
    const steer = async (text: string) => this.#steer(text, await stored, options);
    return Object.assign(turn, { stored: () => stored, steer });
  }

  async #steer(text: string, turnId: string | undefined, policy: TurnPolicy): Promise<"injected" | "queued"> {
    const { delivery, queuedId } = await this.#connection.call("steer", { text, turnId });
    const { onPermission, onQuestion } = policy;
    const { onEvent = () => {} } = this.#given;
    if (queuedId !== undefined && (this.#given.onEvent || onPermission || onQuestion)) {
      // The owner decides which of its requests are held, so those that have no handler here are left open.
      const handlers = { onPermission, onQuestion, holdRequests: true };
      const prompt = (_text: string, options?: PromptOptions) =>
        this.#follow(Promise.resolve(queuedId), { ...options, ...handlers });
      promptUnattended({ prompt }, text, (event) => this.#connection.ended.aborted || onEvent(event));
    }
    return delivery;
  }

  async #send(text: string, all: ConversationPromptOptions): Promise<string> {
    if (all.signal?.aborted) throw abortError(all.signal, "The prompt");
    checkPrompt(text, omit(withoutPolicy(all), ["key", "replaces", "settings", "allow", "deny"]));
    const id = await this.#connection.call("prompt", { text, ...this.#toWire(all) });
    this.#forgetChoices();
    return id;
  }

  #toWire(all: ConversationPromptOptions): Omit<OwnerCalls["prompt"][0], "text"> {
    const { onPermission, onQuestion, settings, ...rest } = readPromptOptions(
      omit(all, ["signal", "onEvent"]),
      this.#current,
    );
    const given = withoutUndefined({
      ...rest,
      // The owner must not fall back on the policy of whoever started it.
      approve: rest.approve ?? "reads",
      // A handler here can only answer a request that the owner holds.
      holdRequests: Boolean(rest.holdRequests || onPermission || onQuestion),
      answerTimeoutMs: rest.answerTimeoutMs && Math.min(rest.answerTimeoutMs, longestTimerMs),
    });
    refuseUnsendable(given);
    const options = checked(promptOptions, given, "The prompt's options", "invalid-option");
    return { options, settings: this.#settingsWith(settings) };
  }

  #settingsWith(changes: ConversationSettings = {}): ConversationChanges {
    return sendableSettings(mergeSettings<ConversationSettings>(this.#given, changes));
  }

  /** They are sent once, since the agent or another client may move on from them. */
  #forgetChoices(): void {
    this.#given = { ...this.#given, model: undefined, mode: undefined, effort: undefined, config: undefined };
  }

  async #listenBetweenTurns(onEvent: AgentEventHandler): Promise<void> {
    this.#isListening = true;
    let isInTurn = false;
    try {
      for await (const event of this.events()) {
        if (event.type === "turn-started") isInTurn = true;
        else if (event.type === "turn-ended" && event.result) isInTurn = false;
        const agentEvent =
          isInTurn || event.seq <= this.#connection.hello.seq ? undefined : toAgentEvent(event);
        if (agentEvent) await onEvent(agentEvent);
      }
    } catch (error) {
      onEvent({ type: "notice", level: "error", text: messageOf(error), raw: error });
    }
  }

  readonly #update = ({ settings, session }: OwnerState): void => {
    this.settings = settings;
    if (session) this.session = updateMirror(this.session ?? {}, session);
  };
}
