import { RpcError } from "@rollcall/acp-transport";
import { messageOf, rpcCodes } from "@rollcall/helpers";
import type { SessionScope } from "../session/scope.js";
import { withdrawable, withdrawn } from "../session/withdrawable.js";
import { isFinal } from "../tools/call-state.js";
import type { AgentEvent, ToolCall } from "../types/events.js";
import { mayStartSubagent } from "./actions.js";
import { type BridgeAction, Grants } from "./grants.js";
import { SessionPolicy } from "./session-policy.js";
import type { Verdict } from "./types.js";
import { UnapprovedCalls } from "./unapproved.js";

export type Ruling = Pick<
  Extract<AgentEvent, { type: "permission" }>,
  "decision" | "by" | "reason" | "remedy"
>;

/** A session, with the gate that judges what its agent asks to do. */
export type GatedScope = SessionScope & { readonly gate: Gate };

const gone: Ruling = { decision: "cancelled", by: "policy", reason: "the request was withdrawn" };

const isAllowed = ({ decision }: Ruling) => decision === "allow" || decision === "always";

/** Decides what one session's agent may do: by the policy, then by the handler, and never twice for one action. */
export class Gate {
  readonly policy: SessionPolicy;
  readonly #session: SessionScope;
  readonly #grants: Grants;
  readonly #unapproved = new UnapprovedCalls((call) => this.policy.acceptsUnasked(call));
  #sawSubagentStart = false;

  constructor(session: SessionScope) {
    this.#session = session;
    this.policy = new SessionPolicy(session);
    this.#grants = new Grants(session.cwd);
  }

  /** Some engines do not mark a subagent's requests, so once one has started, any request may be a subagent's. */
  get maySubagentAsk(): boolean {
    return this.#sawSubagentStart || this.#session.feed.subagents.count > 0;
  }

  /** Must see each new state of each tool call. */
  follow(call: ToolCall): void {
    if (call.command !== undefined && isFinal(call.status)) this.policy.forgetDisk();
    this.#sawSubagentStart ||= mayStartSubagent(call);
    this.#grants.follow(call);
    this.#unapproved.follow(call);
  }

  async decide(call: ToolCall, raw: unknown, signal: AbortSignal, known?: Verdict): Promise<Ruling> {
    const { options, withdrawals } = this.#session;
    const signals = [signal, ...withdrawals];
    const { decision, reason, remedy, exactRules } = known ?? (await this.policy.judge(call));
    if (signals.some((each) => each?.aborted)) return gone;
    if (decision !== "open") return { decision, by: "policy", reason };
    if (this.#bridgeWillJudge(call))
      return { decision: "allow", by: "policy", reason: "its line is judged when it is run" };
    const { onPermission } = options;
    if (!onPermission) return { decision: "deny", by: "policy", reason, remedy };

    const request = { call, canAlways: exactRules !== undefined, alwaysRules: exactRules, reason, raw };
    try {
      const answer = await withdrawable(signals, (signal) => onPermission(request, { signal }));
      if (answer === withdrawn) return gone;
      if (answer !== "allow" && answer !== "always")
        return { decision: "deny", by: "handler", reason, remedy };
      if (answer === "allow" || !exactRules) return { decision: "allow", by: "handler", reason };
      this.policy.allowFromNowOn(exactRules);
      return {
        decision: "always",
        by: "handler",
        reason: `allowed for the session: ${exactRules.join(", ")}`,
      };
    } catch (error) {
      return { decision: "deny", by: "handler", reason: `onPermission threw: ${messageOf(error)}` };
    }
  }

  record(call: ToolCall, ruling: Ruling, raw: unknown): void {
    const { feed } = this.#session;
    if (feed.tools.has(call.id)) this.#grants.add(call, { allowed: isAllowed(ruling), by: ruling.by });
    this.#unapproved.markAsked(call.id);
    if (ruling.decision === "deny") feed.tools.markRefused(call.id);
    feed.emit({ type: "permission", call, ...ruling, raw });
  }

  /** Resolves with why the action may not happen, or with nothing when it may. */
  async refusalOf(action: BridgeAction, raw: unknown, signal: AbortSignal): Promise<string | undefined> {
    if ([signal, ...this.#session.withdrawals].some((each) => each?.aborted)) return gone.reason;
    const id = this.#grants.announcedAs(action) ?? this.#session.feed.tools.mintId();
    const call: ToolCall = { id, status: "pending", ...action };
    const verdict = await this.policy.judge(call);

    const grant = verdict.decision === "deny" ? undefined : this.#grants.take(action);
    if (grant?.allowed === false) return "it was denied when the agent asked";
    // The bridge knows exactly what will happen, so an earlier answer of the policy is checked against that.
    if (grant && (grant.by === "handler" || verdict.decision === "allow")) return undefined;

    const ruling = await this.decide(call, raw, signal, verdict);
    this.record(call, ruling, raw);
    // The command runs now, which uses up the grant that was just recorded.
    if (action.command !== undefined && isAllowed(ruling)) this.#grants.take(action);
    return isAllowed(ruling) ? undefined : ruling.reason;
  }

  takeUnapproved(): Promise<ToolCall[]> {
    return this.#unapproved.take(this.#session.feed.tools.open());
  }

  endTurn(): void {
    this.#grants.clear();
    this.policy.forgetDisk();
  }

  #bridgeWillJudge({ kind, command, mcp }: ToolCall): boolean {
    const { link, protocol, terminal } = this.#session.context;
    const hasNoLine = kind === "execute" && command === undefined && !mcp;
    return hasNoLine && Boolean(link.dialect.commandsUseBridge && terminal && protocol.hasBridges);
  }
}

/** ACP has no code for this, so the message carries it to the model. */
export function permissionDenied(reason: string): RpcError {
  return new RpcError(rpcCodes.internalError, `Permission denied: ${reason}.`);
}
