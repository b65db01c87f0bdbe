import { existsSync } from "node:fs";
import { splitWords } from "./shell/words.js";

/** Matching a glob takes much longer than its length suggests. */
const longestGlob = 1024;
const mostGlobMarks = 32;

export interface RuleContext {
  list: "allow" | "deny";
  /** False where the agent's disk may not be ours. */
  sharesDisk: boolean;
}

/** Why a rule can never match what its author meant, and what to write. Nothing for a sound rule. */
export function whyNeverMatches(
  { kind, pattern }: { kind: string; pattern?: string },
  context: RuleContext,
): string | undefined {
  if (pattern === undefined) return undefined;
  if (kind === "execute") return commandFault(pattern, context);
  if (kind === "fetch") return urlFault(pattern);
  if (kind === "mcp") return toolFault(pattern);
  if (kind === "think" || kind === "switch_mode") return `such a call has nothing to match. Write "${kind}"`;
  return pathFault(pattern, context);
}

function commandFault(pattern: string, { list }: RuleContext): string | undefined {
  const split = splitWords(pattern);
  if (!split) {
    return "a rule is one command, with no operator, redirection, comment or open quote. Write a rule for each command, and an edit rule for a file that is written";
  }
  // A deny rule also matches an expansion as it is written.
  if (split.expands && list === "allow")
    return "an expansion cannot be known before it runs. Write its value, or *";
  return undefined;
}

function urlFault(pattern: string): string | undefined {
  const [, scheme, host = "", rest = ""] = /^(?:([^/]*):\/\/)?([^/?#]*)(.*)$/s.exec(pattern) ?? [];
  if (scheme === undefined && !/^[a-z]*\*/.test(pattern))
    return `a pattern is a whole URL. Write "fetch:https://${host}${rest || "/*"}"`;
  if (
    /[A-Z@]/.test(`${scheme}${host}`) ||
    /^(?:https.*:443|http:.*:80)$/.test(`${scheme}:${host}`) ||
    rest.includes("#")
  )
    return "a URL is matched as it is requested: its host in lower case, with no user name, default port or fragment";
  return undefined;
}

function toolFault(pattern: string): string | undefined {
  const isMiswritten = /^\/|\/$|^mcp__/.test(pattern);
  return isMiswritten ? 'write "mcp:SERVER" or "mcp:SERVER/TOOL"' : undefined;
}

function pathFault(pattern: string, { sharesDisk }: RuleContext): string | undefined {
  if (pattern.length > longestGlob || pattern.split(/[*([{]/).length > mostGlobMarks + 1)
    return `a path's pattern is limited to ${longestGlob} characters, and ${mostGlobMarks} stars and opening brackets`;
  if (pattern.startsWith("!")) return "a pattern cannot be negated. Use a rule in the other list";
  if (/^\$(?:\{\w+\}|[A-Z_]+)(?:\/|$)/.test(pattern))
    return "variables are not expanded. Write the path, or ~ for the home folder";
  // In a .gitignore file a leading slash means the project's folder, and people carry that habit over.
  const top = /^\/[^/*?[{]+(?=\/|$)/.exec(pattern)?.[0];
  if (top === undefined || !sharesDisk || existsSync(top)) return undefined;
  return `a leading slash is the root of the disk, which has no ${top}. For a path in the workspace, write ${pattern.slice(1)}`;
}
