import { messageOf } from "@rollcall/acp-transport/internal";
import type { SessionScope } from "../session/scope.js";
import { withdrawable, withdrawn } from "../session/withdrawable.js";
import type { AgentEvent, ToolCall } from "../types/events.js";
import type { PermissionRequest } from "../types/permissions.js";
import { realPath } from "./paths.js";
import { judge, type Verdict } from "./policy.js";
import { writeKinds } from "./rules.js";
import { isSameLine } from "./shell-line.js";

export type Ruling = Pick<Extract<AgentEvent, { type: "permission" }>, "decision" | "by" | "reason">;

/** A write or a command that the agent asks a bridge to carry out. */
export type BridgeAction = Pick<ToolCall, "kind" | "title" | "command" | "paths" | "diffs">;

/** A session, with the gate that judges what its agent asks to do. */
export type GatedScope = SessionScope & { readonly gate: Gate };

const gone: Ruling = { decision: "cancelled", by: "policy", reason: "the request was withdrawn" };

function isSameAction(call: ToolCall, action: BridgeAction): boolean {
  if (action.command !== undefined)
    return call.command !== undefined && isSameLine(call.command, action.command);
  const [target = ""] = action.paths.map((path) => realPath(path));
  return call.kind !== "read" && call.paths.some((path) => realPath(path) === target);
}

/** A call that was approved with no word of its command or its files covers one action of its kind. */
function isBlankFor(call: ToolCall, action: BridgeAction): boolean {
  if (call.command !== undefined) return false;
  if (action.command !== undefined)
    return call.kind === "execute" || (call.kind === "other" && call.paths.length === 0);
  return call.paths.length === 0 && (call.kind === "other" || writeKinds.includes(call.kind));
}

/** Decides what one session's agent may do: by the policy, then by the handler, and never twice for one action. */
export class Gate {
  readonly #session: SessionScope;
  /** By call id, each call as it was when it was judged. */
  readonly #rulings = new Map<string, { call: ToolCall; allowed: boolean }>();
  readonly #always = new Set<string>();

  constructor(session: SessionScope) {
    this.#session = session;
  }

  async judge(call: ToolCall): Promise<Verdict> {
    const { dialect } = this.#session.context.link;
    const onFiles =
      (call.kind === "edit" || call.kind === "read") && call.command === undefined && call.paths.length > 0;
    if (onFiles && call.paths.every((path) => dialect.isPlanFile?.(realPath(path)))) {
      return { decision: "allow", reason: "it is the agent's own plan" };
    }
    return judge(this.#session.approve, call, this.#session.roots);
  }

  async decide(request: PermissionRequest, signal: AbortSignal, known?: Verdict): Promise<Ruling> {
    const { options, withdrawals } = this.#session;
    const signals = [signal, ...withdrawals];
    const { decision, reason } = known ?? (await this.judge(request.call));
    if (signals.some((each) => each?.aborted)) return gone;
    if (decision !== "open") return { decision, by: "policy", reason };
    const { onPermission } = options;
    if (!onPermission) return { decision: "deny", by: "policy", reason };
    try {
      const answer = await withdrawable(signals, (signal) => onPermission(request, { signal }));
      if (answer === withdrawn) return gone;
      return { decision: answer === "allow" || answer === "always" ? answer : "deny", by: "handler", reason };
    } catch (error) {
      return { decision: "deny", by: "handler", reason: `onPermission threw: ${messageOf(error)}` };
    }
  }

  record(call: ToolCall, ruling: Ruling, raw: unknown): void {
    const { feed } = this.#session;
    const allowed = ruling.decision === "allow" || ruling.decision === "always";
    if (feed.tools.has(call.id)) this.#rulings.set(call.id, { call, allowed });
    if (ruling.decision === "deny") feed.tools.markRefused(call.id);
    feed.emit({ type: "permission", call, ...ruling, raw });
  }

  /** Resolves with why the action may not happen, or with nothing when it may. */
  async refusalOf(action: BridgeAction, raw: unknown, signal: AbortSignal): Promise<string | undefined> {
    const { tools } = this.#session.feed;
    if ([signal, ...this.#session.withdrawals].some((each) => each?.aborted)) return gone.reason;
    const announced = tools.open().find((call) => isSameAction(call, action));
    const call: ToolCall = { id: announced?.id ?? tools.mintId(), status: "pending", ...action };
    const verdict = await this.judge(call);
    const key = JSON.stringify([action.command, action.paths]);

    if (verdict.decision !== "deny") {
      const earlier = this.#takeRuling(action, announced);
      if (earlier === false) return "it was denied when the agent asked";
      if (earlier || this.#always.has(key)) return undefined;
    }
    const ruling = await this.decide({ call, canAlways: true, raw }, signal, verdict);
    if (ruling.decision === "always") this.#always.add(key);
    this.record(call, ruling, raw);
    if (action.command !== undefined) this.#rulings.delete(call.id);
    return ruling.decision === "allow" || ruling.decision === "always" ? undefined : ruling.reason;
  }

  forgetGrants(): void {
    this.#rulings.clear();
  }

  /** A ruling lasts while its call is open. One for a command, or for an unknown target, serves once. */
  #takeRuling(action: BridgeAction, announced: ToolCall | undefined): boolean | undefined {
    for (const id of this.#rulings.keys()) if (!this.#session.feed.tools.has(id)) this.#rulings.delete(id);
    const rulings = [...this.#rulings.values()].reverse();
    const exact = rulings.find(({ call }) => isSameAction(call, action));
    const owners = announced ? rulings.filter(({ call }) => call.id === announced.id) : rulings;
    const found = exact ?? owners.find(({ call, allowed }) => allowed && isBlankFor(call, action));
    if (found?.allowed && (!exact || action.command !== undefined)) this.#rulings.delete(found.call.id);
    return found?.allowed;
  }
}
