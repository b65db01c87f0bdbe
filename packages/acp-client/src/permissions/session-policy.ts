import type { SessionScope } from "../session/scope.js";
import type { ToolCall } from "../types/events.js";
import { mayStartSubagent } from "./actions.js";
import { realPath } from "./paths.js";
import { judge } from "./policy.js";
import { ProtectedPaths } from "./protected-paths.js";
import { fileKinds, readKinds, rulesOf } from "./rules.js";
import type { Scope, Verdict } from "./types.js";

/** One session's policy: `approve` as it is now, the MCP servers marked `allowed`, and every "always" so far. */
export class SessionPolicy {
  readonly #session: SessionScope;
  readonly #scope: Scope;
  readonly #always = new Set<string>();

  constructor(session: SessionScope) {
    const { roots, context } = session;
    const protectedPaths = new ProtectedPaths(roots, context.protectedPaths);
    this.#session = session;
    this.#scope = { roots, protectedPaths, subagentsAsk: context.link.dialect.subagentsAsk };
  }

  allowFromNowOn(rules: readonly string[]): void {
    for (const rule of rules) this.#always.add(rule);
  }

  /** A command, or the user between turns, may have changed which paths are protected. */
  forgetDisk(): void {
    this.#scope.protectedPaths.forget();
  }

  async judge(call: ToolCall, furtherRules: readonly string[] = []): Promise<Verdict> {
    const { approve, options } = this.#session;
    if (this.#isOnPlan(call)) return { decision: "allow", reason: "it is the agent's own plan" };
    const servers = (options.mcpServers ?? [])
      .filter(({ allowed }) => allowed)
      .map(({ name }) => `mcp:${name}`);
    const { allow, deny } = rulesOf(approve);
    const added = rulesOf({ allow: [...servers, ...this.#always, ...furtherRules] }).allow;
    return judge({ allow: [...allow, ...added], deny }, call, this.#scope);
  }

  /** Whether a call that ran unasked is allowed, or is a command that the engine holds to be read-only. */
  async acceptsUnasked(call: ToolCall): Promise<boolean> {
    if (!this.#hasEffect(call)) return true;
    const { readOnlyCommands = [] } = this.#session.context.link.dialect;
    const { decision } = await this.judge(
      call,
      readOnlyCommands.map((pattern) => `execute:${pattern}`),
    );
    const isCalledRead =
      readOnlyCommands.length > 0 && call.command !== undefined && readKinds.includes(call.kind);
    return decision === "allow" || (decision === "open" && isCalledRead);
  }

  /** An engine's own bookkeeping, such as a to-do list or a search among its tools, is no business of the policy. */
  #hasEffect(call: ToolCall): boolean {
    if (call.mcp || call.command !== undefined || call.diffs.length > 0) return true;
    if (mayStartSubagent(call)) return !this.#scope.subagentsAsk;
    return [...fileKinds, "execute", "fetch"].includes(call.kind);
  }

  #isOnPlan({ kind, command, mcp, paths }: ToolCall): boolean {
    const { dialect } = this.#session.context.link;
    const onFiles = (kind === "edit" || kind === "read") && command === undefined && !mcp && paths.length > 0;
    return onFiles && paths.every((path) => dialect.isPlanFile?.(realPath(path)));
  }
}
