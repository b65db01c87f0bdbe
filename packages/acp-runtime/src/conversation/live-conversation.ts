import {
  checkApprove,
  type PromptOptions,
  RollcallError,
  type Turn,
  type TurnResult,
} from "@rollcall/acp-client";
import { checkPrompt, TurnStream, unsentResult } from "@rollcall/acp-client/internal";
import { newHeader } from "../log/create.js";
import type {
  Continuation,
  Conversation,
  ConversationSettings,
  SessionState,
} from "../types/conversation.js";
import { AgentManager, type AgentManagerOptions } from "./agent-manager.js";
import type { ConversationLocation } from "./location.js";
import { runTurn } from "./run-turn.js";
import { TaskQueue } from "./task-queue.js";
import type { PoolMember, WarmPool } from "./warm-pool.js";

export interface ConversationDependencies extends Omit<AgentManagerOptions, "onActivity"> {
  location: ConversationLocation;
  pool: WarmPool;
  onClosed(): void;
}

export class LiveConversation implements Conversation, PoolMember {
  readonly name: string;
  readonly engine: string;
  readonly #dependencies: ConversationDependencies;
  readonly #agents: AgentManager;
  readonly #tasks: TaskQueue;
  readonly #turns = new Set<Turn>();
  readonly #closing = new AbortController();
  #closed: Promise<void> | undefined;

  constructor(dependencies: ConversationDependencies) {
    const touch = () => dependencies.pool.touch(this);
    this.name = dependencies.log.file.name;
    this.engine = dependencies.location.engine;
    this.#dependencies = dependencies;
    this.#agents = new AgentManager({ ...dependencies, onActivity: touch });
    this.#tasks = new TaskQueue(touch);
  }

  get warm(): boolean {
    return this.#agents.running !== undefined;
  }
  get busy(): boolean {
    return this.#tasks.busy;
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

  prompt(text: string, options: PromptOptions = {}): Turn {
    const turn = new TurnStream(options, async (stream) => {
      this.#checkOpen();
      checkPrompt(text, options);
      return this.#tasks.addCancellable(stream.cancelled, unsentResult(), () =>
        this.#runPrompt(text, options, stream),
      );
    });
    this.#turns.add(turn);
    void turn.ended.then(() => this.#turns.delete(turn));
    return turn;
  }

  start({ signal }: { signal?: AbortSignal } = {}): Promise<SessionState> {
    const stop = signal ? AbortSignal.any([signal, this.#closing.signal]) : this.#closing.signal;
    return this.#enqueue(async () => (await this.#agents.ensure(stop)).session);
  }

  async configure({ approve, ...changes }: ConversationSettings): Promise<void> {
    const agents = this.#agents;
    if (approve !== undefined) agents.setApprove(checkApprove(approve));
    if (Object.keys(changes).length === 0) return;
    await this.#enqueue(() => agents.configure(changes).finally(() => agents.storeSettings()));
  }

  release(): Promise<void> {
    return this.#tasks.add(() => this.#agents.release());
  }

  releaseIdleAgent(): void {
    // Nobody waits for this. If the log cannot be written, the next prompt reports it.
    this.release().catch(() => {});
  }

  /** Runs a task while no agent is running, so that the agent has stored its whole session. */
  runWithoutAgent<Result>(task: (settings: ConversationSettings) => Promise<Result>): Promise<Result> {
    return this.#enqueue(async () => {
      await this.#agents.release();
      return task(this.#agents.settings);
    });
  }

  close(): Promise<void> {
    this.#closing.abort();
    for (const turn of this.#turns) turn.cancel();
    this.#closed ??= this.release()
      .finally(() => this.#dependencies.log.close())
      .finally(() => this.#dependencies.onClosed());
    return this.#closed;
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  async #runPrompt(text: string, options: PromptOptions, turn: TurnStream): Promise<TurnResult> {
    const { log, location } = this.#dependencies;
    const agents = this.#agents;
    const started = await agents
      .ensure(turn.cancelled, (notice) => turn.push(notice))
      .catch((error: unknown) => {
        if (!turn.cancelled.aborted) throw error;
      });
    if (!started || turn.cancelled.aborted) return unsentResult();
    if (!log.header) await log.create(newHeader({ ...location, cwd: started.session.cwd }));
    agents.storeSettings();
    const result = await runTurn(started, { text, options, turn, settings: agents.settings });
    agents.forgetMovedChoices(started.session);
    agents.storeSettings();
    return result;
  }

  async #enqueue<Result>(task: () => Promise<Result>): Promise<Result> {
    this.#checkOpen();
    return this.#tasks.add(() => {
      this.#checkOpen();
      return task();
    });
  }

  #checkOpen(): void {
    if (this.#closing.signal.aborted)
      throw new RollcallError("closed", `The conversation ${this.name} is closed`);
  }
}
