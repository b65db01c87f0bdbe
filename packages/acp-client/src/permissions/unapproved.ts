import { isFinal } from "../tools/call-state.js";
import type { ToolCall } from "../types/events.js";

/** A call that has ended is remembered for its late updates, but not for ever. */
const mostRemembered = 4096;

/** A call that failed with no exit code never started, as when its input was wrong. */
function hasRun({ status, exitCode, command, output }: ToolCall): boolean {
  if (status === "completed" || exitCode !== undefined) return true;
  return status !== "failed" && status !== "pending" && command !== undefined && Boolean(output);
}

/** Finds the calls that ran although nobody was asked, and that the policy would not have allowed. */
export class UnapprovedCalls {
  readonly #isAcceptable: (call: ToolCall) => Promise<boolean>;
  /** The calls that were asked about or have been judged, and whether each has ended. */
  readonly #settled = new Map<string, { ended: boolean }>();
  #judging: Promise<void> = Promise.resolve();
  readonly #found: ToolCall[] = [];

  constructor(isAcceptable: (call: ToolCall) => Promise<boolean>) {
    this.#isAcceptable = isAcceptable;
  }

  markAsked(id: string): void {
    this.#remember(id, false);
  }

  follow(call: ToolCall): void {
    const settled = this.#settled.get(call.id);
    if (isFinal(call.status)) {
      if (settled) settled.ended = true;
      else this.#judge(call, true);
    }
    // Some models give every call the same id.
    else if (settled?.ended) this.#settled.delete(call.id);
  }

  /** Those found since the last time. `open` are the calls that the turn leaves running. */
  async take(open: readonly ToolCall[]): Promise<ToolCall[]> {
    for (const call of open) {
      const settled = this.#settled.get(call.id);
      // A call that never started will not report again, so its id is free for the next turn.
      if (settled) settled.ended = call.status === "pending";
      else this.#judge(call, false);
    }
    await this.#judging;
    return this.#found.splice(0);
  }

  #judge(call: ToolCall, ended: boolean): void {
    if (!hasRun(call)) return;
    this.#remember(call.id, ended);
    // It is judged by the policy of this moment, and listed in its order.
    const acceptable = this.#isAcceptable(call).catch(() => false);
    this.#judging = this.#judging.then(async () => {
      if (!(await acceptable)) this.#found.push(call);
    });
  }

  #remember(id: string, ended: boolean): void {
    this.#settled.delete(id);
    this.#settled.set(id, { ended });
    if (this.#settled.size > mostRemembered) this.#settled.delete(this.#settled.keys().next().value ?? id);
  }
}
