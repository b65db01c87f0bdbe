import { fieldsOf, textOf } from "@rollcall/acp-transport/internal";
import type { ToolCall } from "../types/events.js";
import type { Approve } from "../types/permissions.js";
import { allowsCommand, deniesCommand, type Match } from "./command-patterns.js";
import { pathMatcher } from "./path-patterns.js";
import { isInside } from "./paths.js";
import { knownKinds, type Rule, readKinds, rulesOf, writeKinds } from "./rules.js";
import { allowsUrl, deniesUrl } from "./url-patterns.js";

export interface Verdict {
  decision: "allow" | "deny" | "open";
  reason: string;
}

type Roots = readonly string[];

/** A shell line is a command, however harmless the agent says that it is. */
function kindOf(call: ToolCall): string {
  return call.command !== undefined && readKinds.includes(call.kind) ? "execute" : call.kind;
}

function urlOf(call: ToolCall): string | undefined {
  return textOf(fieldsOf(call.input).url);
}

async function allows({ kind, pattern }: Rule, call: ToolCall, roots: Roots): Promise<boolean> {
  if (kind === "all") return true;
  if (kind !== kindOf(call)) return false;
  if (kind === "execute") return call.command !== undefined && allowsCommand(pattern, call.command);
  if (kind === "fetch") {
    const url = urlOf(call);
    return pattern === undefined || (url !== undefined && allowsUrl(pattern, url));
  }
  if (call.paths.length === 0) return pattern === undefined && !writeKinds.includes(kind);
  if (pattern === undefined) return call.paths.every((path) => isInside(path, roots));
  const matcher = await pathMatcher(pattern, roots);
  return call.paths.every((path) => matcher.allows(path));
}

/** To deny reading a file is to deny searching it, and to deny editing it is to deny deleting or moving it. */
function covers(ruleKind: string, callKind: string): boolean {
  if (ruleKind === "all" || ruleKind === callKind) return true;
  return ruleKind === "edit" ? writeKinds.includes(callKind) : ruleKind === "read" && callKind === "search";
}

async function deniesPattern(kind: string, pattern: string, call: ToolCall, roots: Roots): Promise<Match> {
  if (kind === "execute") return call.command === undefined ? "maybe" : deniesCommand(pattern, call.command);
  if (kind === "fetch") {
    const url = urlOf(call);
    return url === undefined ? "maybe" : deniesUrl(pattern, url);
  }
  if (call.paths.length === 0) return "maybe";
  const matcher = await pathMatcher(pattern, roots);
  if (call.paths.some((path) => matcher.denies(path))) return "yes";
  // To read a folder is to list it. Any other call on one reaches all that it holds.
  return call.kind !== "read" && call.paths.some((path) => matcher.mayHold(path)) ? "maybe" : "no";
}

async function denies({ kind, pattern }: Rule, call: ToolCall, roots: Roots): Promise<Match> {
  const callKind = kindOf(call);
  const covered = covers(kind, callKind) || covers(kind, call.kind);
  if (!covered && knownKinds.includes(callKind)) return "no";
  if (pattern === undefined) return covered ? "yes" : "maybe";
  const match = await deniesPattern(kind, pattern, call, roots);
  return covered || match === "yes" ? match : "maybe";
}

/** Deny wins, and doubt fails closed: a call that a deny rule might cover is left open, whatever allows it. */
export async function judge(approve: Approve, call: ToolCall, roots: Roots): Promise<Verdict> {
  const { allow, deny } = rulesOf(approve);
  let doubted: Rule | undefined;
  for (const rule of deny) {
    const match = await denies(rule, call, roots);
    if (match === "yes") return { decision: "deny", reason: `the deny rule "${rule.source}" applies` };
    if (match === "maybe") doubted ??= rule;
  }
  if (doubted) return { decision: "open", reason: `the deny rule "${doubted.source}" might apply` };
  for (const rule of allow) {
    if (await allows(rule, call, roots)) return { decision: "allow", reason: `"${rule.source}" allows it` };
  }
  return { decision: "open", reason: "no rule allows it" };
}
