import { setTimeout as sleep } from "node:timers/promises";
import { isatty } from "node:tty";
import type { Agent, AgentEvent, SessionOptions } from "@rollcall/acp-client";
import { type AnyConversation, type Named, openConversation } from "../conversations/open.js";
import type { Launch } from "../launch/launch.js";
import { stderr } from "../output/channel.js";
import { joinLines } from "../output/layout.js";
import { exitCodes, Interruption } from "../program/exit-codes.js";
import { type Interrupts, interruptible } from "../program/interrupts.js";
import { reportError } from "../program/report.js";
import { atTerminal, type Terminal } from "../prompts/at-terminal.js";
import type { Renderer } from "../render/renderer.js";
import { greetingLines } from "./greeting.js";
import { type Input, pipedInput } from "./input.js";
import { LateEvents } from "./late-events.js";
import { completions, isExit, runOwnCommand } from "./slash.js";
import { TerminalInput } from "./terminal-input.js";

const lateUsageMs = 50;

export interface ChatPlan extends Launch {
  named: Named;
  /** Whether the conversation outlasts the chat. */
  kept: boolean;
  renderer: Renderer;
}

/** A person goes on after a failure or a Ctrl-C. A script does not, since its later lines build on this one. */
export class Chat {
  readonly #plan: ChatPlan;
  readonly #attended = isatty(0) && stderr.isTerminal;
  readonly #terminal: Terminal;
  readonly #input: Input;
  readonly #late: LateEvents;
  #conversation: AnyConversation | undefined;
  #agent: Agent | undefined;
  #interrupts: Interrupts | undefined;
  #exitCode: number = exitCodes.ok;

  constructor(plan: ChatPlan) {
    const onInterrupt = () => this.#interrupts?.interrupt();
    const history = plan.stored?.turns.map(({ prompt }) => prompt) ?? [];
    const complete = (line: string) => completions(line, this.#conversation?.session);
    this.#plan = plan;
    this.#terminal = atTerminal(plan.renderer, { cwd: plan.engineOptions.cwd, onInterrupt });
    this.#input = this.#attended ? new TerminalInput({ history, complete, onInterrupt }) : pipedInput();
    this.#late = new LateEvents(plan.renderer, this.#input);
  }

  /** Resolves with the exit code. */
  async run(): Promise<number> {
    try {
      const conversation = await this.#step((signal) => this.#open(signal));
      for (;;) {
        const message = await this.#step((signal) => this.#read(signal));
        if (message === undefined || isExit(message)) return this.#exitCode;
        await this.#step((signal) => this.#answer(conversation, message, signal)).catch((error: unknown) => {
          const mustEnd = error instanceof Interruption && error.signal !== "SIGINT";
          if (mustEnd || !this.#attended) throw error;
          if (!(error instanceof Interruption)) reportError(error);
        });
      }
    } finally {
      this.#input.close();
      await this.#step(async () => this.#conversation?.close());
      this.#late.flush();
    }
  }

  /** Runs a task that one interruption cancels, and a second ends by ending the agent. */
  #step<Result>(task: (cancel: AbortSignal) => Promise<Result>): Promise<Result> {
    return interruptible((interrupts) => {
      this.#interrupts = interrupts;
      interrupts.kill.addEventListener("abort", () => void this.#agent?.kill());
      return task(interrupts.cancel);
    });
  }

  async #open(signal: AbortSignal): Promise<AnyConversation> {
    const { named, kept, engine, host, stored, sessionOptions, renderer } = this.#plan;
    const connect: typeof host.connect = async (profile, options) =>
      (this.#agent = await host.connect(profile, options));
    const onEvent = (event: AgentEvent) => this.#late.add(event);
    this.#conversation = await openConversation(named, {
      ...this.#plan,
      host: { ...host, connect },
      sessionOptions: { ...sessionOptions, ...this.#handlers(), onEvent },
    });
    renderer.waiting(`Starting ${engine.label}`);
    const session = await this.#conversation.start({ signal }).finally(() => renderer.end());
    if (this.#attended)
      stderr.write(joinLines(greetingLines(engine, session, kept ? named.name : undefined, stored)));
    return this.#conversation;
  }

  /** The keys go to a prompt while it is open, also one that comes between turns. */
  #handlers(): Pick<SessionOptions, "onPermission" | "onQuestion"> {
    const { onPermission, onQuestion } = this.#terminal.handlers;
    return {
      onPermission: onPermission && ((...asked) => this.#input.lend(() => onPermission(...asked))),
      onQuestion: onQuestion && ((...asked) => this.#input.lend(() => onQuestion(...asked))),
    };
  }

  #read(signal: AbortSignal): Promise<string | undefined> {
    return this.#late.showWhile(() => this.#input.read(signal));
  }

  async #answer(conversation: AnyConversation, message: string, signal: AbortSignal): Promise<void> {
    if (!message.trim() || (await runOwnCommand(message, conversation, signal))) return;
    const { renderer } = this.#plan;
    const onEvent = this.#terminal.event;
    signal.addEventListener("abort", () => renderer.waiting("Cancelling; Ctrl-C again ends the agent"));
    renderer.waiting("Working");
    try {
      const result = await conversation.prompt(message.trim(), { signal, onEvent, collect: false }).result;
      // Some agents report the context's use just after the turn, and the summary should have it.
      if (this.#attended) await sleep(lateUsageMs);
      renderer.end(result);
      if (!this.#attended && result.outcome !== "completed") this.#exitCode = exitCodes.otherOutcome;
    } catch (error) {
      renderer.end();
      throw error;
    }
  }
}
