import { changesProtectedPath, kindOf } from "./match-rule.js";
import { isInside, pathWithin, realPath } from "./paths.js";
import { knownKinds, readKinds, writeKinds } from "./rules.js";
import type { Action, Scope, Verdict } from "./types.js";

/** The verdict on a call of which these actions are not allowed: why not, and what would allow them. */
export async function explainMissing(actions: readonly Action[], scope: Scope): Promise<Verdict> {
  const notes = await Promise.all(actions.map((action) => noteOn(action, scope)));
  const note = notes.find(Boolean);
  const reason = `no rule allows it${note ? `, because ${note}` : ""}`;
  const found = actions.map((action) => ruleFor(action, scope));
  const rules = [...new Set(found.filter((rule) => rule !== undefined))];
  if (found.includes(undefined)) return { decision: "open", reason, remedy: { approve: "all" } };

  const kinds = actions.map(kindOf);
  const level = kinds.every((kind) => readKinds.includes(kind)) ? "reads" : "edits";
  const levelAllows = !note && kinds.every((kind) => readKinds.includes(kind) || writeKinds.includes(kind));
  // A rule with no pattern, or with a wildcard in it, would allow more than was asked for.
  const exact = rules.every((rule) => /^(?:(?:execute|fetch|mcp):[^*]+|\w+:[^*?{\\]+)$/.test(rule));
  return {
    decision: "open",
    reason,
    remedy: levelAllows ? { allow: rules, approve: level } : { allow: rules },
    exactRules: exact ? rules : undefined,
  };
}

async function noteOn(action: Action, scope: Scope): Promise<string | undefined> {
  if (action.type !== "file") return action.note;
  if (action.path === undefined)
    return writeKinds.includes(action.kind) ? "its file is not known" : undefined;
  if (!isInside(action.path, scope.roots)) return `${realPath(action.path)} is outside the workspace`;
  if (!(await changesProtectedPath(action, scope))) return undefined;
  return `${patternFor(action.path, scope)} is protected: it can make a tool run commands later`;
}

/** The narrowest rule that allows the action, if any but `all` does. */
function ruleFor(action: Action, scope: Scope): string | undefined {
  switch (action.type) {
    case "command":
      return action.pattern ? `execute:${action.pattern}` : undefined;
    case "subagent":
      return "execute";
    case "mcp":
      return `mcp:${action.server || "*"}/${action.tool}`;
    case "fetch": {
      if (!action.url || !URL.canParse(action.url)) return "fetch";
      const { protocol, host, pathname, search } = new URL(action.url);
      return `fetch:${protocol}//${host}${pathname}${search}`;
    }
    case "file":
      if (action.path !== undefined) return `${action.kind}:${patternFor(action.path, scope)}`;
      return writeKinds.includes(action.kind) ? undefined : action.kind;
    default:
      return knownKinds.includes(action.kind) ? action.kind : undefined;
  }
}

function patternFor(path: string, { roots: [root = "."] }: Scope): string {
  const real = realPath(path);
  const within = pathWithin(realPath(root), real);
  if (within === undefined) return process.platform === "win32" ? real.replaceAll("\\", "/") : real;
  return /^[!$~\s]/.test(within) ? `./${within}` : within || ".";
}
