import { entriesOf, type Fields, fieldsOf, textOf, withoutUndefined } from "@rollcall/acp-transport/internal";
import type { AgentContext } from "../agent/context.js";
import { ToolCalls } from "../tools/tool-calls.js";
import { Messages } from "../turn/messages.js";
import type { AgentEvent, SessionUsage, SlashCommand, ToolCall } from "../types/events.js";
import type { AgentEventHandler } from "../types/turn.js";
import { notifyListener } from "./notify-listener.js";
import { Settings } from "./settings.js";
import { TokenMeter } from "./token-meter.js";

export type Speaker = "text" | "thought" | "user";

/** The running turn, as the feed sees it. */
export interface TurnSink {
  readonly id: string;
  readonly messages: Messages;
  /** Fires when the turn is cancelled or over. */
  readonly withdrawn: AbortSignal;
  push(event: AgentEvent): void;
  endSoon(stopReason: string): void;
}

const history = new Set<string>(["text", "thought", "user", "revision", "media", "tool", "plan"]);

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
  owed = 0;
  lastFrame = "none";
  workState: "idle" | "running" = "idle";
  onWorkState: ((update: Fields) => void) | undefined;
  readonly #context: AgentContext;
  readonly #listener: AgentEventHandler | undefined;
  readonly #looseMessages = new Messages(false);
  #isHistory = false;

  constructor(context: AgentContext, cwd: string, listener: AgentEventHandler | undefined) {
    this.#context = context;
    this.#listener = listener;
    this.settings = new Settings(context.link.dialect.modes);
    this.tokens = new TokenMeter(context.link.dialect);
    this.tools = new ToolCalls(cwd, context.link.dialect);
  }

  read(update: Fields): void {
    const name = textOf(update.sessionUpdate) ?? "session/update";
    this.frames++;
    this.lastFrame = name;
    this.#isHistory = this.replaying || fieldsOf(update._meta).isReplay === true;
    const { updates } = this.#context.protocol;
    if (Object.hasOwn(updates, name)) updates[name]?.(update, this);
    else this.emit({ type: "other", name, raw: update });
    this.#isHistory = false;
  }

  /** A method with no meaning of its own here. Its payload is passed on. */
  readForeign(method: string, params: unknown): void {
    this.frames++;
    this.lastFrame = method;
    this.emit({ type: "other", name: method, raw: params });
  }

  /** Pauses the turn's clock until the result is called. */
  oweAnswer(method: string): () => void {
    this.frames++;
    this.owed++;
    this.lastFrame = method;
    return () => {
      this.frames++;
      this.owed--;
    };
  }

  endReplay(): void {
    this.replaying = false;
    this.tools.settle("cancelled");
  }

  emit(event: AgentEvent): void {
    if (this.#isHistory && history.has(event.type)) {
      event.replay = true;
      this.replayed++;
    }
    if (this.turn && !event.replay) this.turn.push(event);
    // The session has no caller to fail when its listener throws.
    else if (this.#listener) void notifyListener(this.#listener, event, this.#context.link.flow, () => {});
  }

  chunk(speaker: Speaker, update: Fields): void {
    this.#block(speaker, fieldsOf(update.content), textOf(update.messageId), update);
  }

  /** A whole message can be new, extend what was streamed, or take its place. */
  wholeMessage(speaker: Speaker, raw: Fields): void {
    const messageId = textOf(raw.messageId);
    if (raw.content === undefined || messageId === undefined) return;
    const blocks = entriesOf(raw.content);
    const messages = this.#messages();
    if (!messages.has(messageId)) {
      for (const block of blocks) this.#block(speaker, block, messageId, raw);
      return;
    }
    const text = blocks.map((block) => textOf(block.text) ?? "").join("");
    const before = messages.textOf(messageId);
    if (before !== undefined && text.startsWith(before)) {
      this.#block(speaker, { text: text.slice(before.length) }, messageId, raw);
    } else {
      messages.revise(messageId, text);
      this.emit({ type: "revision", of: speaker, text, messageId, raw });
    }
  }

  reportTool(call: ToolCall | undefined, raw: Fields): void {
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

  #messages(): Messages {
    return this.turn && !this.#isHistory ? this.turn.messages : this.#looseMessages;
  }

  #block(type: Speaker, block: Fields, messageId: string | undefined, raw: Fields): void {
    const { text } = block;
    if (typeof text !== "string") return this.#media(type, block, raw);
    if (text === "") return this.#isHistory ? undefined : this.tokens.readChunk(raw);
    const notice = type === "text" ? this.#context.link.dialect.readNotice?.(text) : undefined;
    if (notice && "mode" in notice) return this.reportMode(notice.mode, raw);
    if (notice) return this.emit({ type: "notice", ...notice, raw });
    this.#messages().append(type, messageId, text);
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
