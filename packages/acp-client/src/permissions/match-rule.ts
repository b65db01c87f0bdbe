import { pathMatcher } from "./path-patterns.js";
import { absolutePath, isInside, realPath } from "./paths.js";
import { fileKinds, knownKinds, type Rule, writeKinds } from "./rules.js";
import type { Action, Scope } from "./types.js";
import { type Match, matchesWildcard } from "./wildcard.js";

type FileAction = Extract<Action, { type: "file" }>;

/** The kind of rule that is about this action. */
export function kindOf(action: Action): string {
  if (action.type === "command" || action.type === "subagent") return "execute";
  return "kind" in action ? action.kind : action.type;
}

export async function allows({ kind, pattern }: Rule, action: Action, scope: Scope): Promise<boolean> {
  if (kind === "all") return true;
  if (kind !== kindOf(action)) return false;
  switch (action.type) {
    case "command":
      return action.isAllowedBy(pattern);
    case "file":
      return allowsFile(pattern, action, scope);
    case "fetch":
      return pattern === undefined || (action.url !== undefined && allowsUrl(pattern, action.url));
    case "mcp":
      return pattern === undefined || matchesTool(pattern, action);
    default:
      return pattern === undefined || pattern === "*";
  }
}

export async function changesProtectedPath(
  { kind, path }: FileAction,
  { protectedPaths }: Scope,
): Promise<boolean> {
  if (path === undefined || !writeKinds.includes(kind)) return false;
  return (
    (await protectedPaths.includes(path)) || (kind !== "edit" && (await protectedPaths.liesWithin(path)))
  );
}

async function allowsFile(pattern: string | undefined, action: FileAction, scope: Scope): Promise<boolean> {
  const { kind, path } = action;
  const { roots, protectedPaths } = scope;
  if (path === undefined) return pattern === undefined && !writeKinds.includes(kind);
  if (pattern === undefined) return isInside(path, roots) && !(await changesProtectedPath(action, scope));
  if (!(await pathMatcher(pattern, roots)).allows(path)) return false;
  if (!(await changesProtectedPath(action, scope))) return true;
  // The pattern must name what is protected: `.vscode/**` does, and `**` or `*.json` does not.
  const named = roots.map((root) => absolutePath(pattern, root));
  const areProtected = await Promise.all(named.map((each) => protectedPaths.includes(each)));
  return areProtected.includes(true) || named.some((each) => realPath(each) === realPath(path));
}

/** A server's name can have a slash of its own. */
function matchesTool(pattern: string, { server, tool }: { server: string; tool: string }): boolean {
  return (
    matchesWildcard(pattern, server) ||
    (pattern.includes("/") && matchesWildcard(pattern, `${server}/${tool}`))
  );
}

/** To deny reading a file is to deny searching it, and to deny editing it is to deny deleting or moving it. */
function covers(ruleKind: string, kind: string): boolean {
  if (ruleKind === "all" || ruleKind === kind) return true;
  return ruleKind === "edit" ? writeKinds.includes(kind) : ruleKind === "read" && kind === "search";
}

export async function denies({ kind, pattern }: Rule, action: Action, scope: Scope): Promise<Match> {
  if (action.type === "command" && pattern !== undefined && fileKinds.includes(kind)) {
    const files = action.files?.().filter((file) => covers(kind, file.kind)) ?? [];
    const matcher = files.length > 0 ? await pathMatcher(pattern, scope.roots) : undefined;
    return files.some(({ path }) => matcher?.denies(path)) ? "yes" : "no";
  }
  const canDoAnything = action.type === "subagent" || !knownKinds.includes(kindOf(action));
  if (!covers(kind, kindOf(action))) return canDoAnything ? "maybe" : "no";
  if (pattern === undefined) return "yes";
  switch (action.type) {
    case "command":
      return action.isDeniedBy(pattern);
    case "file":
      return deniesFile(pattern, action, scope);
    case "fetch":
      return action.url === undefined ? "maybe" : deniesUrl(pattern, action.url);
    case "mcp":
      return deniesTool(pattern, action);
    default:
      return "maybe";
  }
}

async function deniesFile(pattern: string, { kind, path }: FileAction, { roots }: Scope): Promise<Match> {
  if (path === undefined) return "maybe";
  const matcher = await pathMatcher(pattern, roots);
  if (matcher.denies(path)) return "yes";
  // To read a folder is to list it. Any other call on one reaches all that it holds.
  return kind !== "read" && matcher.mayHold(path) ? "maybe" : "no";
}

/** Engines replace some characters of a name, and some join the two names so that the border is a guess. */
function deniesTool(pattern: string, { server, tool }: { server: string; tool: string }): Match {
  if (matchesTool(pattern, { server, tool })) return "yes";
  const flattened = (name: string) => name.toLowerCase().replace(/[^a-z\d*]+/g, "_");
  const wanted = flattened(pattern.includes("/") ? pattern : `${pattern}/*`);
  return server === "" || matchesWildcard(wanted, flattened(`${server}/${tool}`)) ? "maybe" : "no";
}

/** Where a request to it really goes: no user name, no default port, no `..`, and the host in lower case. */
function matchesTarget(pattern: string, { protocol, host, pathname, search }: URL): boolean {
  const target = `${protocol}//${host}${pathname}${search}`;
  return matchesWildcard(pattern, target) || matchesWildcard(pattern, target.replace(/\/$/, ""));
}

/** A `*` in the pattern's host does not reach into the URL's path. */
function allowsUrl(pattern: string, url: string): boolean {
  if (!URL.canParse(url)) return false;
  const parsed = new URL(url);
  const [host = ""] = pattern.replace(/^[^/]*:\/\//, "").split("/");
  return matchesWildcard(host, parsed.host) && matchesTarget(pattern, parsed);
}

function deniesUrl(pattern: string, url: string): Match {
  if (matchesWildcard(pattern, url)) return "yes";
  if (!URL.canParse(url)) return "maybe";
  return matchesTarget(pattern, new URL(url)) ? "yes" : "no";
}
