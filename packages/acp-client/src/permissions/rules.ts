import { RollcallError } from "@rollcall/acp-transport";
import { isFields, lookUp } from "@rollcall/helpers";
import type { Approve } from "../types/permissions.js";
import { whyNeverMatches } from "./dead-rules.js";

export interface Rule {
  /** As the user wrote it. */
  source: string;
  kind: string;
  pattern?: string;
}

export interface Rules {
  allow: Rule[];
  deny: Rule[];
}

export const readKinds: readonly string[] = ["read", "search", "think"];
export const writeKinds: readonly string[] = ["edit", "delete", "move"];
export const fileKinds: readonly string[] = ["read", "search", ...writeKinds];
export const knownKinds: readonly string[] = [
  ...readKinds,
  ...writeKinds,
  "execute",
  "fetch",
  "mcp",
  "switch_mode",
];

const levels: Record<string, readonly string[]> = {
  none: [],
  reads: readKinds,
  edits: [...readKinds, ...writeKinds],
  all: ["all"],
};

function invalid(message: string): RollcallError {
  return new RollcallError("invalid-option", message);
}

function parseRule(source: unknown): Rule[] {
  if (typeof source !== "string") throw invalid("A permission rule is a string, such as edit:src/**.");
  const level = lookUp(levels, source);
  if (level) return level.map((kind) => ({ source, kind }));
  const [kind = "", ...rest] = source.split(":");
  const pattern = rest.length > 0 ? rest.join(":").trim() : undefined;
  if (!knownKinds.includes(kind)) {
    throw invalid(
      `The rule "${source}" names no kind of tool. Write KIND[:PATTERN], with one of: ${knownKinds.join(", ")}.`,
    );
  }
  if (pattern === "")
    throw invalid(`The rule "${source}" has an empty pattern. Write "${kind}" for every such call.`);
  return [{ source, kind, pattern }];
}

export function rulesOf(approve: Approve): Rules {
  if (typeof approve === "string" && lookUp(levels, approve)) return { allow: parseRule(approve), deny: [] };
  const { allow = [], deny = [], ...unknown } = isFields(approve) ? approve : { approve };
  if (!Array.isArray(allow) || !Array.isArray(deny) || Object.keys(unknown).length > 0) {
    throw invalid(
      `approve is none, reads, edits, all, or lists of { allow, deny } rules, and not ${JSON.stringify(approve)}.`,
    );
  }
  return { allow: allow.flatMap(parseRule), deny: deny.flatMap(parseRule) };
}

/** Returns its argument, or throws `invalid-option` naming the rule at fault. */
export function checkApprove(approve: unknown): Approve {
  return checkApproveFor(approve, { sharesDisk: true });
}

/** `sharesDisk` is false for a policy that another machine will apply, whose folders cannot be checked here. */
export function checkApproveFor(approve: unknown, disk: { sharesDisk: boolean }): Approve {
  const [fault] = withoutDeadRules(approve as Approve, disk).faults;
  if (fault) throw invalid(fault);
  return approve as Approve;
}

export function allowsEveryEdit(approve: Approve): boolean {
  const { allow, deny } = rulesOf(approve);
  const coversEdits = ({ kind }: Rule) => kind === "all" || kind === "edit";
  return !deny.some(coversEdits) && allow.some((rule) => coversEdits(rule) && rule.pattern === undefined);
}

/** The patterns of the files that a policy denies reading, if there are any. */
export function deniedReads(approve: Approve = "reads"): string[] | undefined {
  const patterns = rulesOf(approve).deny.flatMap(({ kind, pattern }) => (kind === "read" && pattern) || []);
  return patterns.length > 0 ? patterns : undefined;
}

/** An earlier version took rules that can never match, so a stored policy loses them with a warning, and still opens. */
export function withoutDeadRules(
  approve: Approve,
  { sharesDisk }: { sharesDisk: boolean },
): { approve: Approve; faults: string[] } {
  const rules = rulesOf(approve);
  const faults: string[] = [];
  const keep = (list: "allow" | "deny") => {
    const sources = rules[list].flatMap((rule) => {
      const why = whyNeverMatches(rule, { list, sharesDisk });
      if (!why) return rule.source;
      faults.push(`The rule "${rule.source}" can never match: ${why}.`);
      // Such a rule did stop `curl URL | sh`, so its first command stays denied.
      const first = /^[^;&|()<>`'"#\\\n]+/.exec(rule.pattern ?? "")?.[0];
      return list === "deny" && rule.kind === "execute" && first ? `execute:${first.trim()}` : [];
    });
    return [...new Set(sources)];
  };
  const kept = { allow: keep("allow"), deny: keep("deny") };
  return { approve: faults.length > 0 ? kept : approve, faults };
}
