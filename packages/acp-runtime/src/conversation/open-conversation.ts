import { setMaxListeners } from "node:events";
import { type Approve, type McpServer, RollcallError } from "@rollcall/acp-client";
import { settingsToStore } from "@rollcall/acp-host/spec/internal";
import type { EngineOptions, EngineProfile } from "@rollcall/engine-profiles";
import { abortError, bindHandlers, onAbort } from "@rollcall/helpers";
import { stateDirOf } from "../log/file.js";
import { readEvents } from "../log/follow.js";
import type { LogWriter } from "../log/writer.js";
import type {
  CloseOptions,
  Continuation,
  Conversation,
  ConversationChanges,
  ConversationPromptOptions,
  ConversationSettings,
  ConversationTurn,
  SessionState,
} from "../types/conversation.js";
import type {
  ConversationEvent,
  ConversationStatus,
  EventOptions,
  PendingRequest,
  RequestAnswer,
  StoredSettings,
} from "../types/events.js";
import { AgentManager, type AgentManagerOptions } from "./agent-manager.js";
import { type Job, Jobs } from "./jobs.js";
import { readChanges, readPromptOptions } from "./plan.js";
import { PromptQueue } from "./prompt-queue.js";
import { TaskQueue } from "./task-queue.js";
import type { PoolMember, WarmPool } from "./warm-pool.js";

export interface ConversationDependencies
  extends Omit<AgentManagerOptions, "onActivity" | "failRunningTurn"> {
  /** Whether its log was created for this opening. */
  isNew: boolean;
  maxQueue: number;
  pool: WarmPool;
  onClosed(): void;
}

/** A conversation whose lock this process holds. */
export class OpenConversation implements Conversation, PoolMember {
  readonly name: string;
  readonly engine: string;
  readonly host: string | undefined;
  readonly log: LogWriter;
  readonly prompts: PromptQueue;
  readonly #dependencies: ConversationDependencies;
  readonly #agents: AgentManager;
  readonly #tasks: TaskQueue;
  readonly #jobs: Jobs;
  /** Fires on a close that does not drain. */
  readonly #closing = new AbortController();
  /** Fires when the last record is written. */
  readonly #ended = new AbortController();
  #closed: Promise<void> | undefined;
  #beforeUnlock: (() => Promise<void>) | undefined;
  #wasUsed = false;

  constructor(dependencies: ConversationDependencies) {
    const { log, plan, pool, maxQueue } = dependencies;
    const { location, profile } = plan;
    const touch = () => pool.touch(this);
    const failRunningTurn = (error: unknown) => this.prompts.failRunningTurn(error);
    this.name = log.file.name;
    this.engine = location.engine;
    this.host = location.host;
    this.log = log;
    this.#dependencies = dependencies;
    this.#agents = new AgentManager({
      ...dependencies,
      plan: { ...plan, settings: bindHandlers(plan.settings) },
      onActivity: touch,
      failRunningTurn,
    });
    this.#tasks = new TaskQueue(touch);
    this.prompts = new PromptQueue({
      log,
      profile,
      agents: this.#agents,
      tasks: this.#tasks,
      maxQueue,
      checkOpen: () => this.#checkOpen(),
    });
    this.#jobs = new Jobs(this.prompts, this.#agents.recorder);
    setMaxListeners(0, this.#ended.signal);
    this.prompts.recover();
  }

  get profile(): EngineProfile {
    return this.#dependencies.plan.profile;
  }
  get stateDir(): string {
    return stateDirOf(this.log.file);
  }
  get cwd(): string {
    return this.#agents.latest?.session.cwd ?? this.#dependencies.plan.location.cwd ?? ".";
  }
  get settings(): StoredSettings {
    return settingsToStore(this.prompts.finalSettings);
  }
  get approve(): Approve {
    return this.#agents.settings.approve ?? "reads";
  }
  get mcpServers(): readonly McpServer[] {
    return this.prompts.finalSettings.mcpServers ?? [];
  }
  get launch(): EngineOptions {
    return { stateDir: this.#dependencies.engines.setup.stateDir, ...this.prompts.finalSettings.launch };
  }
  /** Set once `close` has been called. */
  get closing(): Promise<void> | undefined {
    return this.#closed;
  }
  get warm(): boolean {
    return this.#agents.running !== undefined;
  }
  get busy(): boolean {
    // The agent may wait for an answer between turns, and releasing it would withdraw the request.
    return this.#tasks.busy || this.#jobs.busy || this.log.state.pending.size > 0;
  }
  get pid(): number | undefined {
    return this.#agents.running?.agent.pid;
  }
  get session(): SessionState | undefined {
    return this.#agents.latest?.session;
  }
  get continuation(): Continuation | undefined {
    return this.#agents.latest?.continuation;
  }
  get status(): ConversationStatus {
    return this.log.state.status(this.name, this.#ended.signal.aborted ? undefined : process.pid);
  }
  get pending(): readonly PendingRequest[] {
    return [...this.log.state.pending.values()];
  }

  prompt(text: string, options: ConversationPromptOptions = {}): ConversationTurn {
    this.#wasUsed = true;
    return this.prompts.add(text, bindHandlers(options));
  }

  async steer(text: string): Promise<"injected" | "queued"> {
    return (await this.prompts.steer(text)).delivery;
  }

  async cancel(id?: string): Promise<string | undefined> {
    return (await this.#jobs.cancel(id, this.log.state.task?.id)) ?? this.prompts.cancel(id);
  }

  runJob<Result extends { outcome: string }>(
    id: string,
    signal: AbortSignal,
    work: (job: Job) => Promise<Result>,
  ): Promise<Result> {
    this.#checkOpen();
    return this.#jobs.run(id, signal, work).finally(() => this.#dependencies.pool.touch(this));
  }

  async answer(id: string, answer: RequestAnswer): Promise<void> {
    this.#agents.requests.answer(id, answer);
  }

  events(options?: EventOptions): AsyncIterable<ConversationEvent> {
    return readEvents(this.log.file, options, this.#ended.signal);
  }

  start({
    signal,
    settings,
  }: Pick<ConversationPromptOptions, "signal" | "settings"> = {}): Promise<SessionState> {
    const stop = signal ? AbortSignal.any([signal, this.#closing.signal]) : this.#closing.signal;
    this.#wasUsed = true;
    const started = this.#enqueue(async () => {
      if (signal?.aborted) throw abortError(signal, `The start of ${this.name}`);
      const changes = readPromptOptions({ settings }, this.#agents.settings).settings;
      const { session } = await this.#agents.ensureWith(changes, stop);
      if (settings || this.#agents.settings.launch?.sandbox) this.#agents.storeSettings();
      return session;
    });
    // It may be waiting behind a turn.
    return new Promise((resolve, reject) => {
      const stopListening = onAbort(
        signal,
        () => signal && reject(abortError(signal, `The start of ${this.name}`)),
      );
      void started.then(resolve, reject).finally(stopListening);
    });
  }

  async configure(given: ConversationChanges): Promise<void> {
    const agents = this.#agents;
    const { approve, deny, ...changes } = readChanges(given, agents.settings);
    if (approve !== undefined) agents.setApprove(approve, deny);
    if (Object.keys(changes).length === 0) return;
    const bound = bindHandlers(changes);
    await this.#enqueue(() => agents.configure(bound).finally(() => agents.storeSettings()));
  }

  release(): Promise<void> {
    return this.#tasks.add(() => this.#agents.release());
  }

  async kill(): Promise<void> {
    await this.#agents.latest?.agent.kill();
  }

  /** Runs a task while no agent is running, so that the agent has stored its whole session. */
  runWithoutAgent<Result>(task: (settings: ConversationSettings) => Promise<Result>): Promise<Result> {
    return this.#enqueue(async () => {
      await this.#agents.release();
      return task(this.#agents.settings);
    });
  }

  /** For clearing up files that the next writer will create again. */
  beforeUnlock(clearUp: () => Promise<void>): void {
    this.#checkOpen();
    if (this.#beforeUnlock) throw new RollcallError("invalid-option", `${this.name} is served already`);
    this.#beforeUnlock = clearUp;
  }

  close({ drain = false, keepQueue = false, removeIfUnused = false }: CloseOptions = {}): Promise<void> {
    this.#wasUsed ||= removeIfUnused;
    this.#closed ??= this.#finish();
    if (drain) return this.#closed;
    this.#closing.abort();
    this.#jobs.cancelAll();
    this.prompts.cancelAll({ keepQueue });
    return this.#closed;
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  async #finish(): Promise<void> {
    const { log, isNew } = this.#dependencies;
    try {
      await this.#jobs.allEnded();
      await this.prompts.allEnded();
      await this.release();
    } finally {
      await this.#beforeUnlock?.().catch(() => {});
      // A first try with an agent that does not start must not tie the name to that engine.
      const neverStarted = isNew && this.#wasUsed && !this.#agents.latest;
      await log
        .close({ remove: neverStarted && !this.prompts.wasAcknowledged && log.state.queue.size === 0 })
        .finally(() => {
          this.#ended.abort();
          this.#dependencies.onClosed();
        });
    }
  }

  async #enqueue<Result>(task: () => Promise<Result>): Promise<Result> {
    this.#checkOpen();
    return this.#tasks.add(() => {
      if (this.#closing.signal.aborted) this.#checkOpen();
      return task();
    });
  }

  #checkOpen(): void {
    if (this.#closed) throw new RollcallError("closed", `The conversation ${this.name} is closed`);
  }
}
