import type { AgentEvent, Remedy } from "@rollcall/acp-client";

const longestFlags = 400;

/** Why a request was judged as it was, and the flags that would allow it. */
export function reasonWithFlags({ reason, remedy }: Extract<AgentEvent, { type: "permission" }>): string {
  return remedy ? `${reason}. To allow it: ${flagsFor(remedy)}` : reason;
}

function flagsFor({ allow = [], approve }: Remedy): string {
  const rules = allow.map((rule) => `--allow ${quoted(rule)}`).join(" ");
  if (rules.length > longestFlags) return "--approve all";
  return [rules, approve && `--approve ${approve}`].filter(Boolean).join(" or ");
}

/** So that it can be pasted into a shell. */
function quoted(rule: string): string {
  return /["$`\\!\n]/.test(rule) ? `'${rule.replaceAll("'", `'\\''`)}'` : `"${rule}"`;
}
