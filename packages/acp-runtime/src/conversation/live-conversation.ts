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
import { Keeper, type KeeperOptions } from "./keeper.js";
import { Line } from "./line.js";
import type { Place } from "./place.js";
import type { Pool, PoolMember } from "./pool.js";
import { runTurn } from "./run-turn.js";

export interface ConversationParts extends Omit<KeeperOptions, "onActivity"> {
  place: Place;
  pool: Pool;
  onClosed(): void;
}

export class LiveConversation implements Conversation, PoolMember {
  readonly name: string;
  readonly engine: string;
  readonly #parts: ConversationParts;
  readonly #keeper: Keeper;
  readonly #line: Line;
  readonly #turns = new Set<Turn>();
  readonly #closing = new AbortController();
  #closed: Promise<void> | undefined;

  constructor(parts: ConversationParts) {
    const touch = () => parts.pool.touch(this);
    this.name = parts.log.file.name;
    this.engine = parts.place.engine;
    this.#parts = parts;
    this.#keeper = new Keeper({ ...parts, onActivity: touch });
    this.#line = new Line(touch);
  }

  get warm(): boolean {
    return this.#keeper.running !== undefined;
  }
  get busy(): boolean {
    return this.#line.busy;
  }
  get pid(): number | undefined {
    return this.#keeper.running?.agent.pid;
  }
  get session(): SessionState | undefined {
    return this.#keeper.latest?.session;
  }
  get continuation(): Continuation | undefined {
    return this.#keeper.latest?.continuation;
  }

  prompt(text: string, options: PromptOptions = {}): Turn {
    const turn = new TurnStream(options, async (stream) => {
      this.#checkOpen();
      checkPrompt(text, options);
      return this.#line.joinUnless(stream.cancelled, unsentResult(), () =>
        this.#converse(text, options, stream),
      );
    });
    this.#turns.add(turn);
    void turn.ended.then(() => this.#turns.delete(turn));
    return turn;
  }

  start({ signal }: { signal?: AbortSignal } = {}): Promise<SessionState> {
    const giveUp = signal ? AbortSignal.any([signal, this.#closing.signal]) : this.#closing.signal;
    return this.#inLine(async () => (await this.#keeper.ensure(giveUp)).session);
  }

  async configure({ approve, ...changes }: ConversationSettings): Promise<void> {
    const keeper = this.#keeper;
    if (approve !== undefined) {
      keeper.settings = { ...keeper.settings, approve: checkApprove(approve) };
      if (keeper.running) keeper.running.session.approve = approve;
    }
    if (Object.keys(changes).length === 0) return;
    await this.#inLine(() => keeper.configure(changes).finally(() => keeper.storeSettings()));
  }

  release(): Promise<void> {
    return this.#line.join(() => this.#keeper.release());
  }

  rest(): void {
    // Nobody waits on this. A log that takes no more fails the next prompt.
    this.release().catch(() => {});
  }

  /** Runs a task while no agent is running, so that all it knew is on disk. */
  whileCold<Result>(task: (settings: ConversationSettings) => Promise<Result>): Promise<Result> {
    return this.#inLine(async () => {
      await this.#keeper.release();
      return task(this.#keeper.settings);
    });
  }

  close(): Promise<void> {
    this.#closing.abort();
    for (const turn of this.#turns) turn.cancel();
    this.#closed ??= this.release()
      .finally(() => this.#parts.log.close())
      .finally(() => this.#parts.onClosed());
    return this.#closed;
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  async #converse(text: string, options: PromptOptions, turn: TurnStream): Promise<TurnResult> {
    const { log, place } = this.#parts;
    const keeper = this.#keeper;
    const child = await keeper
      .ensure(turn.cancelled, (notice) => turn.push(notice))
      .catch((error: unknown) => {
        if (!turn.cancelled.aborted) throw error;
      });
    if (!child || turn.cancelled.aborted) return unsentResult();
    if (!log.header) await log.create(newHeader({ ...place, cwd: child.session.cwd }));
    keeper.storeSettings();
    const result = await runTurn(child, { text, options, turn });
    keeper.forgetMovedChoices(child.session);
    keeper.storeSettings();
    return result;
  }

  async #inLine<Result>(task: () => Promise<Result>): Promise<Result> {
    this.#checkOpen();
    return this.#line.join(() => {
      this.#checkOpen();
      return task();
    });
  }

  #checkOpen(): void {
    if (this.#closing.signal.aborted)
      throw new RollcallError("closed", `The conversation ${this.name} is closed`);
  }
}
