import type { ToolCall } from "../types/events.js";
import { actionsOf, suggestedActions } from "./actions.js";
import { explainMissing } from "./explain.js";
import { allows, denies } from "./match-rule.js";
import type { Rule, Rules } from "./rules.js";
import type { Action, Scope, Verdict } from "./types.js";
import type { Match } from "./wildcard.js";

/** Deny wins, and doubt fails closed: a call that a deny rule might cover is left open, whatever allows it. */
export async function judge({ allow, deny }: Rules, call: ToolCall, scope: Scope): Promise<Verdict> {
  const everything = allow.find(({ kind }) => kind === "all");
  if (everything && deny.length === 0) return allowedBy([everything]);
  const actions = await actionsOf(call, scope);

  const suggested = deny.length > 0 ? await suggestedActions(call, scope) : [];
  let doubted: Rule | undefined;
  for (const rule of deny) {
    const matches = await matchAll(rule, actions, scope);
    const named = rule.pattern === undefined ? [] : await matchAll(rule, suggested, scope);
    if ([...matches, ...named].includes("yes"))
      return { decision: "deny", reason: `the deny rule "${rule.source}" applies` };
    if (matches.includes("maybe")) doubted ??= rule;
  }
  if (doubted) return { decision: "open", reason: `the deny rule "${doubted.source}" might apply` };

  const used: Rule[] = [];
  const missing: Action[] = [];
  for (const action of actions.filter(({ free }) => !free)) {
    const rule = await findAllowing(allow, action, scope);
    if (rule) used.push(rule);
    else missing.push(action);
  }
  if (missing.length > 0) return explainMissing(missing, scope);
  if (used.length > 0) return allowedBy(used);
  // Such as a lone `cd`.
  if (allow.length > 0) return { decision: "allow", reason: "it needs no rule" };
  return { decision: "open", reason: "no rule allows it", remedy: { approve: "reads" } };
}

function matchAll(rule: Rule, actions: readonly Action[], scope: Scope): Promise<Match[]> {
  return Promise.all(actions.map((action) => denies(rule, action, scope)));
}

async function findAllowing(rules: readonly Rule[], action: Action, scope: Scope): Promise<Rule | undefined> {
  for (const rule of rules) if (await allows(rule, action, scope)) return rule;
  return undefined;
}

function allowedBy(rules: readonly Rule[]): Verdict {
  const sources = [...new Set(rules.map(({ source }) => `"${source}"`))];
  return {
    decision: "allow",
    reason: `${sources.join(" and ")} ${sources.length > 1 ? "allow" : "allows"} it`,
  };
}
