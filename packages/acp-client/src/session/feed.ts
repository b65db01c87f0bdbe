import { entriesOf, type Fields, fieldsOf, textOf, withoutUndefined } from "@rollcall/acp-transport/internal";
import type { Flow } from "../agent/flow.js";
import { ToolCalls } from "../tools/tool-calls.js";
import { MessageFold } from "../turn/message-fold.js";
import { OrderedListener } from "../turn/ordered-listener.js";
import type { TurnSummary } from "../turn/turn-summary.js";
import type { Dialect } from "../types/dialect.js";
import type { AgentEvent, SessionUsage, SlashCommand, ToolCall } from "../types/events.js";
import type { AgentEventHandler } from "../types/turn.js";
import { Settings } from "./settings.js";
import { TokenMeter } from "./token-meter.js";

export type Speaker = "text" | "thought" | "user";

/** The running turn, as the feed sees it. */
export interface TurnSink {
  readonly id: string;
  readonly summary: TurnSummary;
  /** Fires when the turn is cancelled or over. */
  readonly withdrawn: AbortSignal;
  push(event: AgentEvent): void;
  endSoon(stopReason: string): void;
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
}

const historyEvents = new Set<string>(["text", "thought", "user", "revision", "media", "tool", "plan"]);

/** Folds one session's updates into its state, and into events for the running turn or the session's listener. */
export class SessionFeed {
  readonly settings: Settings;
  readonly tools: ToolCalls;
  readonly tokens: TokenMeter;
  commands: readonly SlashCommand[] = [];
  usage: SessionUsage = {};
  turn: TurnSink | undefined;
  replaying = false;
  replayed = 0;
  frames = 0;
  /** The agent's requests that we have not answered yet. */
  openRequests = 0;
  lastFrame = "none";
  workState: "idle" | "running" = "idle";
  onWorkState: ((update: Fields) => void) | undefined;
  /** Sees each new state of a tool call, history left out. */
  onToolCall: ((call: ToolCall) => void) | undefined;
  readonly listener: OrderedListener;
  readonly #options: FeedOptions;
  readonly #messagesOutsideTurns = new MessageFold({ keepsText: false });
  #isHistory = false;

  constructor(options: FeedOptions) {
    const { cwd, dialect, onEvent } = options;
    this.#options = options;
    // The session has no caller to fail when its listener throws.
    this.listener = new OrderedListener(onEvent);
    this.settings = new Settings(dialect.modes);
    this.tokens = new TokenMeter(dialect);
    this.tools = new ToolCalls({ cwd, dialect, mcpServers: options.mcpServers ?? [] });
  }

  read(update: Fields): void {
    const name = textOf(update.sessionUpdate) ?? "session/update";
    this.frames++;
    this.lastFrame = name;
    this.#isHistory = this.replaying || fieldsOf(update._meta).isReplay === true;
    const { readers, dialect } = this.#options;
    const notice = dialect.readUpdateNotice?.(update);
    if (notice) this.emit({ type: "notice", ...notice, raw: update });
    else if (Object.hasOwn(readers, name)) readers[name]?.(update, this);
    else this.emit({ type: "other", name, raw: update });
    this.#isHistory = false;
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

  endReplay(): void {
    this.replaying = false;
    this.tools.settle("cancelled");
  }

  emit(event: AgentEvent): void {
    if (this.#isHistory && historyEvents.has(event.type)) {
      event.replay = true;
      this.replayed++;
    }
    if (this.turn && !event.replay) return this.turn.push(event);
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
    const messages = this.turn && !this.#isHistory ? this.turn.summary.messages : this.#messagesOutsideTurns;
    const streamed = messages.get(messageId);
    if (!streamed) {
      for (const block of blocks) this.#block(speaker, block, messageId, raw);
      return;
    }
    const text = blocks.map((block) => textOf(block.text) ?? "").join("");
    const before = streamed.text;
    if (before !== undefined && text.startsWith(before)) {
      this.#block(speaker, { text: text.slice(before.length) }, messageId, raw);
    } else {
      this.emit({ type: "revision", of: speaker, text, messageId, raw });
    }
  }

  reportTool(call: ToolCall | undefined, raw: Fields): void {
    if (call && !this.#isHistory) this.onToolCall?.(call);
    this.emit(call ? { type: "tool", call, raw } : { type: "other", name: this.lastFrame, raw });
  }

  reportUsage(usage: SessionUsage, raw: Fields): void {
    this.usage = { ...this.usage, ...usage };
    this.emit({ type: "usage", usage: this.usage, raw });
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

  #block(type: Speaker, block: Fields, messageId: string | undefined, raw: Fields): void {
    const { text } = block;
    if (typeof text !== "string") return this.#media(type, block, raw);
    if (text === "") return this.#isHistory ? undefined : this.tokens.readChunk(raw);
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
