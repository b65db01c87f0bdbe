import { type Match, matchesWildcard } from "./wildcard.js";

/** Where a request to it really goes: no user name, no default port, no `..`, and the host in lower case. */
function matchesTarget(pattern: string, { protocol, host, pathname, search }: URL): boolean {
  const target = `${protocol}//${host}${pathname}${search}`;
  return matchesWildcard(pattern, target) || matchesWildcard(pattern, target.replace(/\/$/, ""));
}

/** A `*` in the pattern's host does not reach into the URL's path. */
export function allowsUrl(pattern: string, url: string): boolean {
  if (!URL.canParse(url)) return false;
  const parsed = new URL(url);
  const [host = ""] = pattern.replace(/^[^/]*:\/\//, "").split("/");
  return matchesWildcard(host, parsed.host) && matchesTarget(pattern, parsed);
}

export function deniesUrl(pattern: string, url: string): Match {
  if (matchesWildcard(pattern, url)) return "yes";
  if (!URL.canParse(url)) return "maybe";
  return matchesTarget(pattern, new URL(url)) ? "yes" : "no";
}
