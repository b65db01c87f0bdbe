import { isatty } from "node:tty";
import type { SessionOptions } from "@rollcall/acp-client";
import type { Conversation, JoinedConversation, StoredConversation } from "@rollcall/acp-runtime";
import { runtimeOf } from "../conversations/choose.js";
import type { SessionFlags } from "../launch/flags.js";
import { type Launch, readLaunch, withRecording } from "../launch/launch.js";
import { readSetup } from "../launch/setup.js";
import { stderr, stdout } from "../output/channel.js";
import { plain } from "../output/plain.js";
import { exitCodes, Interruption, reportError, warn } from "../program/errors.js";
import type { Invocation } from "../program/flags.js";
import { type Interrupts, interruptible } from "../program/interrupts.js";
import { atTerminal, type Terminal } from "../prompts/at-terminal.js";
import type { Renderer } from "../render/renderer.js";
import { createScreen } from "../render/screen.js";
import { textRenderer } from "../render/text.js";
import { shortPath } from "../render/tool.js";
import { readsAsPrompt } from "../run/prompt.js";
import { findMentions } from "./attachments.js";
import { type ChatState, runOwnCommand } from "./commands.js";
import { Exchange } from "./exchange.js";
import { History } from "./history.js";
import { type Input, type Message, pipedInput, TerminalInput } from "./input.js";
import { LateEvents } from "./late-events.js";
import { createChatScreen } from "./screen.js";
import { completions, greetingLines, isExit, toAgent } from "./slash.js";
import { StoredChat } from "./stored-chat.js";
import { TurnChanges } from "./turn-changes.js";

export async function chat(given: Invocation<SessionFlags>): Promise<number> {
  const setup = await readSetup(given.flags);
  const [first, second] = given.operands;
  const hasNoTarget = first !== undefined && second === undefined && readsAsPrompt(setup, first, given);
  const [name, firstMessage] = hasNoTarget ? [undefined, first] : [first, second];
  const launch = await readLaunch(setup, name, given);
  const earlier = launch.stored && (await runtimeOf(setup, launch.stateDir).read(launch.stored.name));
  return withRecording(given.flags.record, (tap) =>
    new Chat({ ...launch, options: { ...launch.options, tap } }, earlier).run(firstMessage),
  );
}

/** A person goes on after a failure or a Ctrl-C. A script does not, since its later lines build on this one. */
class Chat implements ChatState {
  readonly attached: Set<string> = new Set();
  readonly changes: TurnChanges = new TurnChanges();
  readonly stored: StoredChat;
  readonly input: Input;
  readonly #earlier: StoredConversation | undefined;
  readonly #attended = isatty(0) && stderr.isTerminal;
  readonly #renderer: Renderer;
  readonly #terminal: Terminal;
  readonly #late: LateEvents;
  #interrupts: Interrupts | undefined;
  #exitCode: number = exitCodes.ok;

  constructor(launch: Launch, earlier: StoredConversation | undefined) {
    const onInterrupt = () => this.#interrupts?.interrupt();
    const cwd = launch.options.cwd ?? launch.stored?.cwd;
    const history = new History(launch.setup.stateDir);
    this.#earlier = earlier;
    this.stored = new StoredChat(launch, this.#attended, () => ({
      ...this.#handlers(),
      onEvent: (event) => this.#late.add(event),
    }));
    const engines = launch.setup.engines.map(({ id }) => id);
    const prompts = new Set(earlier?.turns.map(({ prompt }) => prompt));
    this.input = this.#attended
      ? new TerminalInput({
          history: [...history.read().filter((text) => !prompts.has(text)), ...prompts],
          onMessage: (text) => isExit(text) || history.add(text.trim()),
          complete: (line) => completions(line, this.stored.current?.session, this.folder, engines),
          onInterrupt,
        })
      : pipedInput();
    // An answer that goes to a file or a pipe stays the Markdown that it is.
    const draws = this.#attended && stdout.isTerminal;
    this.#renderer = textRenderer(
      { cwd },
      draws ? (status) => createChatScreen(status, () => this.input.draftLines()) : createScreen,
    );
    this.#terminal = atTerminal(this.#renderer, { cwd, onInterrupt });
    this.#late = new LateEvents(this.#renderer, this.input, this.#terminal);
  }

  get conversation(): Conversation | JoinedConversation {
    return this.stored.conversation;
  }

  /** Attachments are read on this machine, so with a host they start from the current folder. */
  get folder(): string {
    return (this.stored.current?.host === undefined && this.stored.current?.cwd) || ".";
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
        const message = await this.#step((signal) => this.#late.showWhile(() => this.input.read(signal)));
        if (message === undefined || isExit(message.text)) return this.#exitCode;
        await this.#handle(message);
      }
    } finally {
      this.input.close();
      await this.#step(() => this.#close());
      this.#late.flush();
    }
  }

  waitFor<Result>(what: string, task: () => Promise<Result>): Promise<Result> {
    this.#renderer.waiting(what);
    return task().finally(() => this.#renderer.end());
  }

  /** Runs a task that one interruption cancels, and a second ends by ending the agent. */
  #step<Result>(task: (cancel: AbortSignal) => Promise<Result>): Promise<Result> {
    return interruptible((interrupts) => {
      this.#interrupts = interrupts;
      interrupts.kill.addEventListener("abort", () => {
        const { current } = this.stored;
        if (current && "kill" in current) void current.kill();
      });
      return task(interrupts.cancel);
    });
  }

  async #start(signal: AbortSignal): Promise<void> {
    await this.stored.begin();
    const { profile } = this.conversation;
    const session = await this.waitFor(`Starting ${profile.label}`, () =>
      this.conversation.start({ signal }),
    );
    if (this.#attended)
      stderr.writeLines(greetingLines(profile, session, this.stored.lastingName, this.#earlier));
  }

  async #close(): Promise<void> {
    const [name] = await Promise.all([this.stored.close(), this.changes.close()]);
    if (name !== undefined && this.#attended)
      stderr.write(`${stderr.style.dim(`To come back: rollcall chat --session ${name}`)}\n`);
  }

  /** The keys go to a prompt while it is open, also one that comes between turns. */
  #handlers(): Pick<SessionOptions, "onPermission" | "onQuestion"> {
    const { onPermission, onQuestion } = this.#terminal.handlers;
    const withKeys = <Answer>(ask: () => Answer | Promise<Answer>) =>
      this.input.typingPaused().then(() => this.input.lend(ask));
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
    });
    // Only text can steer, so a command, or a message that names a file, waits for the end of the turn.
    const steer = (added: Message) =>
      !/^\s*\/|(^|\s)@\S/.test(added.typed) && exchange.steer(added.text.trim());
    await this.changes.record(conversation, async () => {
      const { outcome } = await this.input.listenDuring(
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
    const page = { ...stderr, cwd: this.folder };
    for (const path of all) stderr.write(`${page.style.dim(`+ ${shortPath(path, page)}`)}\n`);
    this.attached.clear();
    return all;
  }
}
