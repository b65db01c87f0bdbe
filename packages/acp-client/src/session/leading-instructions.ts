import type { Outcome } from "../types/turn.js";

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
