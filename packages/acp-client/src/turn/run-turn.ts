import type { ContentBlock } from "@agentclientprotocol/sdk";
import type { AgentContext } from "../agent/context.js";
import type { Flow } from "../agent/flow.js";
import type { Gate } from "../permissions/gate.js";
import type { SessionFeed } from "../session/feed.js";
import type { ToolCall } from "../types/events.js";
import type { Outcome, PromptOptions, TurnResult } from "../types/turn.js";
import { ActiveTurn } from "./active-turn.js";
import { attachmentBlock } from "./attachments.js";
import { checkPrompt, isSlashCommand } from "./prompt-text.js";
import type { TurnStream } from "./turn-stream.js";

/** What a turn needs of its session. */
export interface TurnSession {
  id: string;
  cwd: string;
  context: AgentContext;
  feed: SessionFeed;
  gate: Gate;
  instructions: LeadingInstructions;
  /** Runs the task once those before it have ended. */
  inOrder(task: () => Promise<void>): void;
  applyApproval(): Promise<void>;
  /** Gives the warnings for this turn, or throws to refuse it. */
  checkSetup(): string[];
  onCancelled(turn: object): void;
}

async function promptBlocks(
  session: TurnSession,
  texts: string[],
  options: PromptOptions,
): Promise<ContentBlock[]> {
  const { attachments = [] } = options;
  const attached = attachments.map((attachment) => attachmentBlock(attachment, session.cwd, session.context));
  return [
    ...texts.filter(Boolean).map((text) => ({ type: "text" as const, text })),
    ...(await Promise.all(attached)),
  ];
}

/** Runs one turn on a local agent. A failure goes to the stream, which rejects with it and this result. */
export function runTurn(
  session: TurnSession,
  stream: TurnStream,
  text: string,
  options: PromptOptions,
): Promise<TurnResult> {
  const { context, feed, gate, instructions } = session;
  const flow = new TurnFlow(context.link.flow);
  const turn = new ActiveTurn(context, feed, {
    collect: options.collect !== false,
    outputSchema: options.outputSchema,
    onEvent: (event) => flow.holdUntil(stream.push(event)),
    onTimeout: stream.fail,
  });

  stream.onInject = (message) => turn.inject(message);

  async function prepareAndSend(): Promise<unknown> {
    if (stream.cancelled.aborted) return undefined;
    checkPrompt(text, options);
    turn.mayBeEmpty = isSlashCommand(text, feed.commands);
    const lead = turn.mayBeEmpty ? "" : instructions.lead;
    const prompt = await promptBlocks(session, [lead, text], options);
    await session.applyApproval();
    if (stream.cancelled.aborted) return undefined;
    const warnings = session.checkSetup();

    feed.turn = turn;
    flow.start();
    for (const warning of warnings) turn.push({ type: "notice", level: "warning", text: warning });
    if (stream.cancelled.aborted) return undefined;
    return turn.send({ sessionId: session.id, prompt });
  }

  function leaveSession(): void {
    // A subagent can outlive the turn, and still waits for its answer.
    if (stream.failure || !gate.maySubagentAsk) turn.withdraw();
    flow.end();
    if (feed.turn !== turn) return;
    feed.turn = undefined;
    gate.endTurn();
    for (const message of turn.takeSteering()) {
      const notice = `The turn ended before the agent had read this message: ${message}`;
      turn.push({ type: "notice", level: "warning", text: notice });
    }
    for (const call of feed.endOpenCalls(stream.failure ? "failed" : "cancelled"))
      turn.push({ type: "tool", call });
  }

  function conclude(end: unknown): TurnResult {
    // Each of these steps runs a dialect's hook, whose fault must not leave the turn unsettled.
    try {
      leaveSession();
      const result = turn.resultOf(end);
      stream.failure ??= turn.hiddenFailure(result);
      if (!stream.failure)
        instructions.afterTurn(turn.mayBeEmpty ? text : undefined, result.outcome, turn.summary);
      return result;
    } catch (error) {
      stream.fail(error);
      return turn.summary.result("unknown");
    }
  }

  function findUnapproved(): Promise<ToolCall[]> {
    return feed.turn === turn ? gate.takeUnapproved() : Promise.resolve([]);
  }

  /** Leaves the session at once, since the next turn does not wait. A prompt that failed ends here too. */
  async function concludeAbandoned(): Promise<TurnResult> {
    const unapproved = findUnapproved();
    const result = conclude(undefined);
    return { ...result, unapproved: await unapproved };
  }

  return new Promise((resolve) => {
    function cancel(): void {
      turn.cancel();
      if (turn.phase !== "answered") session.onCancelled(turn);
      // With no prompt on the wire there is no answer to wait for. A login or a change of mode goes on alone.
      if (turn.phase === "abandoned") resolve(concludeAbandoned());
    }
    if (stream.cancelled.aborted) return cancel();
    stream.cancelled.addEventListener("abort", cancel);
    session.inOrder(async () => {
      const end = await prepareAndSend().catch((error: unknown) =>
        stream.fail(context.link.explain(error, "session/prompt")),
      );
      if (turn.phase === "abandoned") return;
      const unapproved = await findUnapproved();
      resolve({ ...conclude(end), unapproved });
    });
  });
}

/**
 * One turn's say in the agent's flow. All sessions share one pipe, and a slow consumer may be waiting for this
 * very turn, so while it runs the agent is held back only if its own consumer is behind too.
 */
class TurnFlow {
  readonly #flow: Flow;
  #awaited: Promise<unknown> | undefined;
  #undo: (() => void) | undefined;

  constructor(flow: Flow) {
    this.#flow = flow;
  }

  start(): void {
    this.#replace(this.#flow.keepReading());
  }

  /** Holds the agent back until the consumer has caught up. */
  holdUntil(caughtUp: Promise<unknown> | undefined): void {
    if (!caughtUp || caughtUp === this.#awaited) return;
    if (!this.#awaited && this.#undo) this.#replace(this.#flow.hold());
    this.#awaited = caughtUp;
    void caughtUp.then(() => {
      if (this.#awaited !== caughtUp) return;
      this.#awaited = undefined;
      if (this.#undo) this.#replace(this.#flow.keepReading());
    });
  }

  end(): void {
    this.#replace(undefined);
  }

  #replace(next: (() => void) | undefined): void {
    const undo = this.#undo;
    this.#undo = next;
    undo?.();
  }
}

const forgetsHistory = /^\s*\/(?:clear|new|reset|compact|compress)(?:\s|$)/;

/** Instructions for an agent that has no route for them. They lead each prompt until the model has kept one. */
export class LeadingInstructions {
  text: string | undefined;
  #areKept = false;

  get lead(): string {
    return this.text && !this.#areKept ? `${this.text}\n\n` : "";
  }

  /** An agent drops a prompt that was refused, and may drop one that got no answer. */
  afterTurn(command: string | undefined, outcome: Outcome, { outputEvents }: { outputEvents: number }): void {
    if (command === undefined) this.#areKept ||= outcome !== "refused" && outputEvents > 0;
    else if (forgetsHistory.test(command)) this.#areKept = false;
  }
}
