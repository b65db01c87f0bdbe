import { entriesOf, type Fields, fieldsOf, lookUp, textOf, withoutUndefined } from "@rollcall/helpers";
import type { Flow } from "../agent/flow.js";
import { textOfBlock } from "../tools/call-state.js";
import { SnapshotLimiter } from "../tools/snapshot-limiter.js";
import { type CallOwner, ToolCalls } from "../tools/tool-calls.js";
import { MessageFold } from "../turn/message-fold.js";
import { OrderedListener } from "../turn/ordered-listener.js";
import type { TurnSummary } from "../turn/turn-summary.js";
import type { Dialect } from "../types/dialect.js";
import type {
  AgentEvent,
  SessionUsage,
  SlashCommand,
  Subagent,
  ToolCall,
  TurnUsage,
} from "../types/events.js";
import type { AgentEventHandler } from "../types/turn.js";
import { Settings } from "./settings.js";
import { Subagents } from "./subagents.js";
import { TokenMeter } from "./token-meter.js";

export type Speaker = "text" | "thought" | "user";

/** The running turn, as the feed sees it. */
export interface TurnSink {
  readonly id: string;
  readonly summary: TurnSummary;
  /** Fires when the turn is cancelled, or is over and has left no subagent that may be asking. */
  readonly withdrawn: AbortSignal;
  push(event: AgentEvent): void;
  endSoon(stopReason: string): void;
  /** The steering messages that wait for an agent which asks for them. */
  takeSteering(): string[];
}

/** Over v2, this follows the running prompt to its end. */
export interface PromptWatcher {
  /** Until the agent has inserted the prompt, what it says is no answer to that. */
  readonly isInserted: boolean;
  onState(update: Fields, wasRunning: boolean): void;
  onUserMessage(update: Fields): void;
}

/** How to read each kind of update, in one version of the protocol. */
export type UpdateReaders = Readonly<Record<string, (update: Fields, feed: SessionFeed) => void>>;

export interface FeedOptions {
  cwd: string;
  dialect: Dialect;
  flow: Flow;
  readers: UpdateReaders;
  /** The names of the session's MCP servers. */
  mcpServers?: readonly string[];
  /** Gets the events that belong to no turn. */
  onEvent?: AgentEventHandler;
  /** Sees each new state of a tool call, history left out. */
  onToolCall?: (call: ToolCall) => void;
}

const historyEvents = new Set<string>([
  "text",
  "thought",
  "user",
  "revision",
  "media",
  "tool",
  "plan",
  "subagent",
]);
const messageEvents = new Set<string>(["text", "thought", "revision", "media"]);
/** What is read from a subagent's own session. Its state, settings and usage are not its parent's. */
const subagentUpdates = /^(?:agent_(?:message|thought)_chunk|tool_call.*|terminal_.*|subagent_update)$/;

/** Folds one session's updates into its state, and into events for the running turn or the session's listener. */
export class SessionFeed {
  readonly settings: Settings;
  readonly tools: ToolCalls;
  readonly tokens: TokenMeter;
  commands: readonly SlashCommand[] = [];
  usage: SessionUsage = {};
  /** Whether it had turns before this process opened it. Agents count their cost into its total. */
  reopened = false;
  turn: TurnSink | undefined;
  /** Runs once, while it can still add to that turn's events. */
  beforeNextTurnEnds: (() => Promise<void>) | undefined;
  replaying = false;
  replayed = 0;
  frames = 0;
  /** The agent's requests that we have not answered yet. */
  openRequests = 0;
  lastFrame = "none";
  readonly subagents: Subagents = new Subagents();
  readonly listener: OrderedListener;
  readonly #options: FeedOptions;
  readonly #messagesOutsideTurns = new MessageFold({ keepsText: false });
  readonly #snapshots = new SnapshotLimiter((call) => this.emit({ type: "tool", call }));
  #watcher: PromptWatcher | undefined;
  #isRunning = false;
  #latest: { name?: string; reader?: UpdateReaders[string] } = {};
  /** These two describe the update that is being read. */
  #isHistory = false;
  #owner: CallOwner | undefined;

  constructor(options: FeedOptions) {
    const { cwd, dialect, onEvent } = options;
    this.#options = options;
    // The session has no caller to fail when its listener throws.
    this.listener = new OrderedListener(onEvent);
    this.settings = new Settings(dialect.modes);
    this.tokens = new TokenMeter(dialect, this);
    this.tools = new ToolCalls({ cwd, dialect, mcpServers: options.mcpServers ?? [] });
  }

  /** `sessionId` is given for an update that names another session than ours. */
  read(update: Fields, sessionId?: unknown): void {
    const name = textOf(update.sessionUpdate) ?? "session/update";
    this.frames++;
    this.lastFrame = name;
    this.#isHistory = this.replaying || fieldsOf(update._meta).isReplay === true;
    const { readers, dialect } = this.#options;
    // Updates come in long runs of one kind, and a look-up must hash the name each time.
    if (name !== this.#latest.name) this.#latest = { name, reader: lookUp(readers, name) };
    const marked = dialect.readSubagent?.(update, this.#openCalls);
    this.#owner = this.ownerOf(sessionId) ?? (marked && this.#markedOwner(marked));
    const reader = !this.#owner || subagentUpdates.test(name) ? this.#latest.reader : undefined;
    const notice = dialect.readUpdateNotice?.(update);
    if (notice) this.emit({ type: "notice", ...notice, raw: update });
    else if (reader) reader(update, this);
    else this.emit({ type: "other", name, raw: update });
    this.#isHistory = false;
    this.#owner = undefined;
  }

  /** The subagent that has this session, if there is one. */
  ownerOf(sessionId: unknown): CallOwner | undefined {
    const subagent = sessionId === undefined ? undefined : this.subagents.get(sessionId);
    return subagent && { subagent, hasOwnSession: true };
  }

  /** A method with no meaning of its own here. Its payload is passed on. */
  readOther(method: string, params: unknown): void {
    this.frames++;
    this.lastFrame = method;
    this.emit({ type: "other", name: method, raw: params });
  }

  /** Pauses the turn's clock until the result is called. */
  trackRequest(method: string): () => void {
    this.frames++;
    this.openRequests++;
    this.lastFrame = method;
    return () => {
      this.frames++;
      this.openRequests--;
    };
  }

  watchPrompt(watcher: PromptWatcher | undefined): void {
    this.#watcher = watcher;
  }

  noteUserMessage(update: Fields): void {
    this.#watcher?.onUserMessage(update);
  }

  noteState(update: Fields): void {
    this.#watcher?.onState(update, this.#isRunning);
    this.#isRunning = update.state !== "idle";
  }

  endReplay(): void {
    if (this.replaying) this.endOpenCalls("cancelled");
    this.replaying = false;
  }

  endOpenCalls(status: "failed" | "cancelled"): ToolCall[] {
    const calls = this.tools.settle(status);
    for (const { id } of calls) this.#snapshots.forget(id);
    return calls;
  }

  emit(event: AgentEvent): void {
    if (event.type === "subagent") event.subagent = this.subagents.record(event.subagent, this.#openCalls);
    if (this.#isHistory && historyEvents.has(event.type)) {
      event.replay = true;
      this.replayed++;
    }
    const isOutsideTurn = event.replay || (this.#isBeforePrompt && messageEvents.has(event.type));
    if (this.turn && !isOutsideTurn) return this.turn.push(event);
    this.#messagesOutsideTurns.add(event);
    this.listener.push(event);
    void this.listener.busy?.then(this.#options.flow.hold());
  }

  chunk(speaker: Speaker, update: Fields): void {
    this.#block(speaker, fieldsOf(update.content), textOf(update.messageId), update);
  }

  /** A whole message can be new, extend what was streamed, or take its place. */
  wholeMessage(speaker: Speaker, raw: Fields): void {
    const messageId = textOf(raw.messageId);
    if (raw.content === undefined || messageId === undefined) return;
    const blocks = entriesOf(raw.content);
    const messages =
      this.turn && !this.#isHistory && !this.#isBeforePrompt
        ? this.turn.summary.messages
        : this.#messagesOutsideTurns;
    const streamed = messages.get(messageId);
    if (!streamed) {
      for (const block of blocks) this.#block(speaker, block, messageId, raw);
      return;
    }
    const text = blocks.map((block) => textOfBlock(block) ?? "").join("");
    const before = streamed.text?.toString();
    if (before !== undefined && text.startsWith(before)) {
      this.#block(speaker, { text: text.slice(before.length) }, messageId, raw);
    } else {
      this.emit({ type: "revision", of: speaker, text, messageId, raw });
    }
  }

  updateTool(patch: Fields, raw: Fields, how?: "announced"): void {
    const calls = this.tools.update(patch, how === "announced", this.#owner);
    if (calls.length === 0) this.reportTool(undefined, raw);
    for (const call of calls) this.reportTool(call, raw);
  }

  reportTool(call: ToolCall | undefined, raw: Fields): void {
    if (call && !this.#isHistory) this.#options.onToolCall?.(call);
    if (call && !this.#isHistory && !this.#snapshots.shouldSend(call, raw)) return;
    this.emit(call ? { type: "tool", call, raw } : { type: "other", name: this.lastFrame, raw });
  }

  reportUsage(usage: SessionUsage, raw: Fields): void {
    this.usage = withoutUndefined({ ...this.usage, ...usage });
    this.emit({ type: "usage", usage: this.usage, raw });
  }

  reportTokens(request: TurnUsage): void {
    if (this.turn && this.tokens.addRequest(request)) this.emit({ type: "usage", usage: this.usage });
  }

  reportCommands(commands: readonly SlashCommand[], raw: Fields): void {
    this.commands = commands;
    this.emit({ type: "commands", commands, raw });
  }

  reportMode(mode: string | undefined, raw?: Fields): void {
    this.settings.record("mode", mode);
    this.reportSettings(raw);
  }

  reportSettings(raw?: Fields): void {
    const [model, mode, effort] = (["model", "mode", "effort"] as const).map(
      (name) => this.settings.picker(name).current,
    );
    this.emit(withoutUndefined({ type: "settings", model, mode, effort, raw }));
  }

  get #isBeforePrompt(): boolean {
    return this.#watcher?.isInserted === false;
  }

  readonly #openCalls = (): ToolCall[] => this.tools.open();

  #markedOwner(marked: Subagent): CallOwner {
    return { subagent: this.subagents.record(marked, this.#openCalls), hasOwnSession: false };
  }

  #block(type: Speaker, block: Fields, messageId: string | undefined, raw: Fields): void {
    // In a user's message an embedded resource is an attachment, and no part of what was typed.
    const text = type === "user" ? textOf(block.text) : textOfBlock(block);
    if (text === undefined) return this.#media(type, block, raw);
    if (text === "") return this.#isHistory ? undefined : this.tokens.readChunk(raw);
    if (this.#owner) {
      const { subagent } = this.#owner;
      return this.emit({ type: "subagent", subagent, [type === "thought" ? "thought" : "text"]: text, raw });
    }
    const notice = type === "text" ? this.#options.dialect.readNotice?.(text) : undefined;
    if (notice && "mode" in notice) return this.reportMode(notice.mode, raw);
    if (notice) return this.emit({ type: "notice", ...notice, raw });
    this.emit(messageId === undefined ? { type, text, raw } : { type, text, messageId, raw });
  }

  #media(of: Speaker, block: Fields, raw: Fields): void {
    const { mimeType, data, blob, uri } = { ...block, ...fieldsOf(block.resource) };
    const media = withoutUndefined({
      mimeType: textOf(mimeType),
      data: textOf(data ?? blob),
      uri: textOf(uri),
    });
    this.emit(
      media.data || media.uri
        ? { type: "media", of, ...media, raw }
        : { type: "other", name: this.lastFrame, raw },
    );
  }
}
