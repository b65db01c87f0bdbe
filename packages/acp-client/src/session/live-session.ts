import { setMaxListeners } from "node:events";
import { resolve } from "node:path";
import { type AsyncContext, bindHandlers, entriesOf, refuseUnknownOptions, textOf } from "@rollcall/helpers";
import type { AgentContext } from "../agent/context.js";
import { Terminals } from "../bridges/terminals.js";
import { Gate, type GatedScope } from "../permissions/gate.js";
import { allowsEveryEdit, checkApproveFor, deniedReads } from "../permissions/rules.js";
import { LeadingInstructions, runTurn, type TurnSession } from "../turn/run-turn.js";
import { promptUnattended, TurnStream } from "../turn/turn-stream.js";
import type { SessionUsage, SlashCommand } from "../types/events.js";
import type { Approve } from "../types/permissions.js";
import {
  type Choice,
  type ConfigOption,
  type Session,
  type SessionOptions,
  sessionOptionNames,
} from "../types/session.js";
import type { PromptOptions, Turn } from "../types/turn.js";
import { SessionFeed } from "./feed.js";
import { select, setOption } from "./select.js";
import type { Setting } from "./settings.js";
import { SetupChecks } from "./setup-checks.js";

const closeLimitMs = 3000;

/** Any number of open requests may listen to it. */
function sharedController(): AbortController {
  const controller = new AbortController();
  setMaxListeners(0, controller.signal);
  return controller;
}

export class LiveSession implements Session, GatedScope, TurnSession {
  id = "";
  readonly cwd: string;
  readonly remote = false;
  readonly roots: string[];
  readonly context: AgentContext;
  readonly options: SessionOptions;
  readonly feed: SessionFeed;
  readonly gate: Gate;
  readonly checks: SetupChecks;
  readonly terminals: Terminals;
  readonly instructions: LeadingInstructions = new LeadingInstructions();
  readonly #closing = sharedController();
  /** Withdraws the requests that are older than the running turn, when that is cancelled. */
  #nextCancel = sharedController();
  readonly #turns = new Set<TurnStream>();
  readonly #onClosed: () => void;
  #queue: Promise<unknown> = Promise.resolve();
  #ending: Promise<void> | undefined;
  #approve: Approve;
  #appliedApproval: string | undefined;
  #stoppedAsking = false;
  #chosenMode: string | undefined;

  constructor(context: AgentContext, options: SessionOptions, onClosed: () => void) {
    refuseUnknownOptions(options, sessionOptionNames, "a session");
    this.#approve = checkApproveFor(options.approve ?? "reads", context);
    this.context = context;
    this.options = bindHandlers(options);
    this.cwd = resolve(context.cwd, options.cwd ?? ".");
    this.roots = [this.cwd, ...(options.additionalDirectories ?? []).map((root) => resolve(this.cwd, root))];
    const { dialect, flow } = context.link;
    const readers = context.protocol.updates;
    const mcpServers = entriesOf(options.mcpServers).flatMap(({ name }) => textOf(name) ?? []);
    this.feed = new SessionFeed({
      cwd: this.cwd,
      dialect,
      flow,
      readers,
      mcpServers,
      onEvent: options.onEvent,
      onToolCall: (call) => {
        this.gate.follow(call);
        if (call.status === "failed") this.#restoreRules();
      },
    });
    this.gate = new Gate(this);
    this.checks = new SetupChecks(context.link.dialect, this.cwd);
    this.terminals = new Terminals(this);
    this.#onClosed = onClosed;
  }

  get approve(): Approve {
    return this.#approve;
  }
  set approve(approve: Approve) {
    this.#approve = checkApproveFor(approve, this.context);
    this.#cancelUnguardedTurn();
  }
  get model(): string | undefined {
    return this.feed.settings.picker("model").current;
  }
  get models(): readonly Choice[] {
    return this.feed.settings.picker("model").choices;
  }
  get mode(): string | undefined {
    return this.feed.settings.picker("mode").current;
  }
  get modes(): readonly Choice[] {
    return this.feed.settings.picker("mode").choices;
  }
  get effort(): string | undefined {
    return this.feed.settings.picker("effort").current;
  }
  get efforts(): readonly Choice[] {
    return this.feed.settings.picker("effort").choices;
  }
  get config(): readonly ConfigOption[] {
    return this.feed.settings.config;
  }
  get commands(): readonly SlashCommand[] {
    return this.feed.commands;
  }
  get usage(): SessionUsage {
    return this.feed.usage;
  }
  get sandboxed(): boolean {
    return this.context.confined !== undefined;
  }
  get replayed(): number {
    return this.feed.replayed;
  }

  /** The async context in which its next event will most likely be handled. */
  get listenerContext(): AsyncContext | undefined {
    const [turn] = this.#turns;
    return turn ? turn.listenerContext : this.feed.listener.context;
  }

  get withdrawals(): (AbortSignal | undefined)[] {
    return [this.#closing.signal, this.#nextCancel.signal, this.feed.turn?.withdrawn];
  }

  prompt(text: string, options: PromptOptions = {}): Turn {
    const turn = new TurnStream(
      options,
      (stream) => (this.#ending ? Promise.reject(this.#closedError()) : runTurn(this, stream, text, options)),
      (message) => promptUnattended(this, message, (event) => this.feed.listener.push(event)),
    );
    this.#turns.add(turn);
    void turn.ended.then(() => this.#turns.delete(turn));
    return turn;
  }

  async setModel(model: string): Promise<void> {
    await this.#select("model", model);
    this.checks.modelChosen = true;
  }

  async setMode(mode: string): Promise<void> {
    await this.#select("mode", mode);
    this.#chosenMode = this.mode;
  }

  setEffort(effort: string): Promise<void> {
    return this.#select("effort", effort);
  }

  async setConfig(id: string, value: string | boolean): Promise<void> {
    await setOption(this.#target(), id, value);
    if (id === this.feed.settings.optionFor("model")?.id) this.checks.modelChosen = true;
  }

  /** Lets the dialect follow the policy, without undoing a mode that the caller chose. */
  async applyApproval(): Promise<void> {
    const { dialect } = this.context.link;
    const approval = JSON.stringify(this.#approve);
    if (!dialect.applyApproval || approval === this.#appliedApproval) return;
    const chosen = this.#chosenMode === this.mode ? this.#chosenMode : undefined;
    this.#appliedApproval = undefined;
    this.#stoppedAsking = dialect.stopsAskingUnder?.(this.#approve) ?? false;
    try {
      await dialect.applyApproval(this, this.#approve, this.context.handshake.info);
      if (chosen !== undefined && this.mode !== chosen) await this.setMode(chosen);
    } finally {
      this.#chosenMode = chosen;
    }
    this.#appliedApproval = approval;
    // The policy may have changed meanwhile.
    await this.applyApproval();
  }

  /** All of `close` but leaving the table. */
  end(): Promise<void> {
    this.#ending ??= this.#end();
    return this.#ending;
  }

  async close(): Promise<void> {
    await this.end();
    this.#onClosed();
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  inOrder(task: () => Promise<void>): void {
    this.#queue = this.#queue.then(task);
  }

  checkSetup(): string[] {
    const { link, confined } = this.context;
    link.dialect.writeRules?.(this);
    this.#warnOfUnguardedEdits();
    if (link.dialect.readsUnasked && deniedReads(this.#approve)) {
      this.checks.warn(
        `${link.label} reads files without asking, so a deny rule cannot stop that. The sandbox hides the files of the rules that it starts with.`,
      );
    }
    const warnings = this.checks.beforePrompt(this.feed.settings, this.#approve);
    return [...warnings, ...(confined?.notices.takeWaiting() ?? [])];
  }

  onCancelled(turn: object): void {
    void this.terminals.stopTurn(turn);
    if (turn !== this.feed.turn) return;
    this.#nextCancel.abort();
    this.#nextCancel = sharedController();
  }

  /** An engine takes its mode at the start of a turn, so one that has stopped asking would ignore a tighter policy. */
  #cancelUnguardedTurn(): void {
    const { dialect, label } = this.context.link;
    const { turn } = this.feed;
    if (!turn || turn.withdrawn.aborted || !this.#stoppedAsking || dialect.stopsAskingUnder?.(this.#approve))
      return;
    const text = `${label} does not ask during this turn, so the turn is cancelled. The new policy holds from the next prompt.`;
    turn.push({ type: "notice", level: "warning", text });
    const [running] = this.#turns;
    running?.cancel();
  }

  #restoreRules(): void {
    try {
      this.context.link.dialect.writeRules?.(this);
    } catch {
      // The engine then refuses more than the policy does, and the next prompt reports the cause.
    }
  }

  #warnOfUnguardedEdits(): void {
    const { link, files, protocol } = this.context;
    const isGuarded = !link.dialect.editsUnasked || (files && protocol.hasBridges);
    if (isGuarded || allowsEveryEdit(this.#approve)) return;
    this.checks.warn(
      `${link.label} can edit files without asking, and the file bridge is off, so the policy cannot stop its edits. To turn the bridge on, pass \`files: true\`.`,
    );
  }

  async #end(): Promise<void> {
    const { link, capabilities } = this.context;
    for (const turn of this.#turns) turn.cancel();
    this.#closing.abort();
    await Promise.all([...[...this.#turns].map((turn) => turn.ended), this.terminals.close()]);
    if (!capabilities.close || !this.id || link.ended) return;
    // Closing never fails: whatever the agent keeps goes when it does.
    await link
      .call("session/close", { sessionId: this.id }, 0, AbortSignal.timeout(closeLimitMs))
      .catch(() => {});
  }

  async #select(setting: Setting, value: string): Promise<void> {
    const target = this.#target();
    const { dialect } = this.context.link;
    if (!dialect.select) return select(target, setting, value);
    await dialect.select({ setting, value, session: this }, (chosen, options) =>
      select(target, setting, chosen, options?.unlisted),
    );
  }

  #target(): Parameters<typeof select>[0] {
    if (this.#ending) throw this.#closedError();
    return { context: this.context, sessionId: this.id, settings: this.feed.settings };
  }

  #closedError(): Error {
    return this.context.link.refusal("closed", `has closed the session ${this.id}.`);
  }
}
