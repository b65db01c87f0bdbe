import type { AuthMethod } from "../types/agent.js";

const mostNames = 12;

export function loginHint(facts: {
  loginCommand?: string;
  authMethods: readonly AuthMethod[];
  withheld: readonly string[];
}): string {
  const { authMethods, withheld } = facts;
  const command = facts.loginCommand ?? authMethods.find((method) => method.command)?.command;
  const ids = authMethods.map((method) => method.id).join(", ");
  const login = command
    ? `Log in with: ${command}`
    : `Log in with the agent's own program${ids && ` (${ids})`}.`;
  if (withheld.length === 0) return login;
  const more = withheld.length > mostNames ? ` and ${withheld.length - mostNames} more` : "";
  const names = `${withheld.slice(0, mostNames).join(", ")}${more}`;
  return `${login}\nThese variables look like credentials and were withheld; pass one by name if it is needed: ${names}.`;
}
