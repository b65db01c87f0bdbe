import { isatty } from "node:tty";
import type { AgentEvent, SessionOptions } from "@rollcall/acp-client";
import type { Conversation, JoinedConversation, StoredConversation } from "@rollcall/acp-runtime";
import { runtimeOf } from "../conversations/choose.js";
import type { Launch } from "../launch/launch.js";
import { stderr, stdout } from "../output/channel.js";
import { joinLines } from "../output/layout.js";
import { plain } from "../output/plain.js";
import { Interruption, usageError } from "../program/errors.js";
import { exitCodes } from "../program/exit-codes.js";
import { type Interrupts, interruptible } from "../program/interrupts.js";
import { reportError, warn } from "../program/report.js";
import { atTerminal, type Terminal } from "../prompts/at-terminal.js";
import type { Renderer } from "../render/renderer.js";
import { createScreen } from "../render/screen.js";
import { textRenderer } from "../render/text.js";
import { shortPath } from "../render/tool.js";
import { findMentions } from "./attachments.js";
import { type ChatState, runOwnCommand } from "./commands.js";
import { Exchange } from "./exchange.js";
import { greetingLines } from "./greeting.js";
import { type Input, type Message, pipedInput } from "./input.js";
import { LateEvents } from "./late-events.js";
import { createChatScreen } from "./screen.js";
import { completions, isExit, toAgent } from "./slash.js";
import { TerminalInput } from "./terminal-input.js";
import { TurnChanges } from "./turn-changes.js";

export interface ChatPlan extends Launch {
  /** Its name, and where its log is. */
  named: { name: string; stateDir: string };
  /** Whether the conversation outlasts the chat. */
  kept: boolean;
  earlier?: StoredConversation;
}

/** A person goes on after a failure or a Ctrl-C. A script does not, since its later lines build on this one. */
export class Chat implements ChatState {
  readonly attached: Set<string> = new Set();
  readonly changes: TurnChanges = new TurnChanges();
  #plan: ChatPlan;
  readonly #attended = isatty(0) && stderr.isTerminal;
  readonly #renderer: Renderer;
  readonly #terminal: Terminal;
  readonly #input: Input;
  readonly #late: LateEvents;
  #conversation: Conversation | JoinedConversation | undefined;
  #interrupts: Interrupts | undefined;
  #exitCode: number = exitCodes.ok;

  constructor(plan: ChatPlan) {
    const onInterrupt = () => this.#interrupts?.interrupt();
    const complete = (line: string) => completions(line, this.#conversation?.session, this.folder);
    const cwd = plan.options.cwd ?? plan.stored?.cwd;
    this.#plan = plan;
    this.#input = this.#attended
      ? new TerminalInput({
          history: plan.earlier?.turns.map(({ prompt }) => prompt) ?? [],
          complete,
          onInterrupt,
        })
      : pipedInput();
    // An answer that goes to a file or a pipe stays the Markdown that it is.
    const draws = this.#attended && stdout.isTerminal;
    this.#renderer = textRenderer(
      { cwd },
      draws ? (status) => createChatScreen(status, () => this.#input.draftLines()) : createScreen,
    );
    this.#terminal = atTerminal(this.#renderer, { cwd, onInterrupt });
    this.#late = new LateEvents(this.#renderer, this.#input, this.#terminal);
  }

  get conversation(): Conversation | JoinedConversation {
    if (this.#conversation) return this.#conversation;
    throw new Error("The conversation is not open");
  }

  /** Attachments are read on this machine, so with a host they start from the current folder. */
  get folder(): string {
    return (this.#conversation?.host === undefined && this.#conversation?.cwd) || ".";
  }

  /** Resolves with the exit code. */
  async run(firstMessage: string | undefined): Promise<number> {
    try {
      await this.#step((signal) => this.#start(signal));
      if (firstMessage !== undefined) {
        if (this.#attended) stderr.write(`\n${stderr.style.cyan("›")} ${plain(firstMessage)}\n\n`);
        await this.#handle({ text: firstMessage, typed: firstMessage });
      }
      for (;;) {
        const message = await this.#step((signal) => this.#late.showWhile(() => this.#input.read(signal)));
        if (message === undefined || isExit(message.text)) return this.#exitCode;
        await this.#handle(message);
      }
    } finally {
      this.#input.close();
      await this.#step(() => Promise.all([this.#conversation?.close(), this.changes.close()]));
      this.#late.flush();
    }
  }

  read(): Promise<StoredConversation> {
    const { setup, named } = this.#plan;
    return runtimeOf(setup, named.stateDir).read(named.name);
  }

  /** A log can move only while it is closed, so the agent starts again at the next message. */
  async saveAs(name: string): Promise<void> {
    const { kept, named, setup, options } = this.#plan;
    if (kept)
      throw usageError(
        `This chat is stored already, as ${named.name}`,
        "rollcall sessions fork makes a copy.",
      );
    if (await runtimeOf(setup).find(name)) throw usageError(`There is already a conversation named ${name}`);
    const target = { name, stateDir: setup.stateDir };
    const { approve } = this.conversation;
    await this.conversation.close();
    try {
      await runtimeOf(setup, named.stateDir).move(named.name, target);
      this.#plan = { ...this.#plan, named: target, kept: true };
    } finally {
      // The log has the choices as they are now.
      const current = { model: undefined, mode: undefined, effort: undefined, approve, allow: undefined };
      this.#plan = { ...this.#plan, options: { ...options, ...current } };
      await this.#open();
    }
  }

  /** Runs a task that one interruption cancels, and a second ends by ending the agent. */
  #step<Result>(task: (cancel: AbortSignal) => Promise<Result>): Promise<Result> {
    return interruptible((interrupts) => {
      this.#interrupts = interrupts;
      interrupts.kill.addEventListener("abort", () => {
        if (this.#conversation && "kill" in this.#conversation) void this.#conversation.kill();
      });
      return task(interrupts.cancel);
    });
  }

  async #open(): Promise<void> {
    const { setup, named, options } = this.#plan;
    const onEvent = (event: AgentEvent) => this.#late.add(event);
    const runtime = runtimeOf(setup, named.stateDir);
    this.#conversation = await runtime.reach(named.name, { ...options, ...this.#handlers(), onEvent });
  }

  async #start(signal: AbortSignal): Promise<void> {
    const { named, kept, earlier } = this.#plan;
    await this.#open();
    const engine = this.conversation.profile;
    this.#renderer.waiting(`Starting ${engine.label}`);
    const session = await this.conversation.start({ signal }).finally(() => this.#renderer.end());
    if (this.#attended)
      stderr.write(joinLines(greetingLines(engine, session, kept ? named.name : undefined, earlier)));
  }

  /** The keys go to a prompt while it is open, also one that comes between turns. */
  #handlers(): Pick<SessionOptions, "onPermission" | "onQuestion"> {
    const { onPermission, onQuestion } = this.#terminal.handlers;
    const withKeys = <Answer>(ask: () => Answer | Promise<Answer>) =>
      this.#input.typingPaused().then(() => this.#input.lend(ask));
    return {
      onPermission: onPermission && ((...asked) => withKeys(() => onPermission(...asked))),
      onQuestion: onQuestion && ((...asked) => withKeys(() => onQuestion(...asked))),
    };
  }

  #handle(message: Message): Promise<void> {
    return this.#step((signal) => this.#answer(message, signal)).catch((error: unknown) => {
      const mustEnd = error instanceof Interruption && error.signal !== "SIGINT";
      if (mustEnd || !this.#attended) throw error;
      if (!(error instanceof Interruption)) reportError(error);
    });
  }

  async #answer(message: Message, signal: AbortSignal): Promise<void> {
    const text = message.text.trim();
    if (!text || (await runOwnCommand(text, this, signal))) return;
    const { conversation } = this;
    const attachments = this.#takeAttached(message).map((path) => ({ type: "file" as const, path }));
    const exchange = new Exchange({
      conversation,
      renderer: this.#renderer,
      terminal: this.#terminal,
      signal,
      attended: this.#attended,
      approve: conversation.approve,
    });
    // Only text can steer, so a command, or a message that names a file, waits for the end of the turn.
    const steer = (added: Message) =>
      !/^\s*\/|(^|\s)@\S/.test(added.typed) && exchange.steer(added.text.trim());
    await this.changes.record(conversation, async () => {
      const { outcome } = await this.#input.listenDuring(
        () => exchange.run(toAgent(text), attachments),
        steer,
      );
      if (!this.#attended && outcome !== "completed") this.#exitCode = exitCodes.otherOutcome;
    });
  }

  #takeAttached({ typed }: Message): string[] {
    const { paths, missing } = findMentions(typed, this.folder);
    for (const name of missing) warn(`@${name} is not a file here, so it is sent as text alone.`);
    const all = [...new Set([...this.attached, ...paths])];
    const page = { style: stderr.style, columns: stderr.columns, cwd: this.folder };
    for (const path of all) stderr.write(`${page.style.dim(`+ ${shortPath(path, page)}`)}\n`);
    this.attached.clear();
    return all;
  }
}
