import type { TurnPolicy } from "@rollcall/acp-client";
import type { JoinedConversation } from "../types/conversation.js";
import type { ConversationEvent, PendingRequest } from "../types/events.js";

/** Puts one turn's requests to a handler in this process, and withdraws each when the log has its answer. */
export class AskedRequests {
  readonly #owner: JoinedConversation;
  readonly #policy: TurnPolicy;
  readonly #open = new Map<string, AbortController>();
  #seq = 0;

  constructor(owner: JoinedConversation, policy: TurnPolicy) {
    this.#owner = owner;
    this.#policy = policy;
  }

  follow(event: ConversationEvent): void {
    this.#seq = event.seq;
    if (event.type === "answer") this.#withdraw(event.id);
    if (event.type !== "request") return;
    const controller = new AbortController();
    this.#open.set(event.request.id, controller);
    void this.#ask(event.request, controller.signal);
  }

  /** A subagent's request can outlive the turn. Those that are left when the events end are withdrawn. */
  async followAfterTurn(): Promise<void> {
    if (this.#open.size === 0) return;
    try {
      for await (const event of this.#owner.events({ after: this.#seq })) {
        if (event.type === "answer") this.#withdraw(event.id);
        if (this.#open.size === 0) return;
      }
    } catch {
      // The turn has its result already, and the next use of the log reports what is wrong with it.
    }
    this.withdrawAll();
  }

  withdrawAll(): void {
    for (const id of this.#open.keys()) this.#withdraw(id);
  }

  async #ask(request: PendingRequest, signal: AbortSignal): Promise<void> {
    const { onPermission, onQuestion, holdRequests } = this.#policy;
    if (holdRequests && !(request.kind === "permission" ? onPermission : onQuestion)) return;
    try {
      const answer =
        request.kind === "permission"
          ? await onPermission?.({ ...request, raw: undefined }, { signal })
          : await onQuestion?.(request.question, { signal });
      if (!signal.aborted) await this.#owner.answer(request.id, answer ?? "deny");
    } catch {
      // As in a session, a handler that throws or answers wrongly denies. Someone else may have answered first.
      if (!signal.aborted) await this.#owner.answer(request.id, "deny").catch(() => {});
    }
  }

  #withdraw(id: string): void {
    this.#open.get(id)?.abort();
    this.#open.delete(id);
  }
}
