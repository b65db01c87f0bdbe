import type { AuthMethod } from "../types/agent.js";
import type { Dialect } from "../types/dialect.js";

export function loginHint(
  { loginCommand, keyHint = "This agent takes no key from ROLLCALL_API_KEY." }: Dialect,
  authMethods: readonly AuthMethod[],
): string {
  const command = loginCommand ?? authMethods.find((method) => method.command)?.command;
  const ids = authMethods.map((method) => method.id).join(", ");
  const login = command
    ? `Log in with: ${command}`
    : `Log in with the agent's own program${ids && ` (${ids})`}.`;
  return `${login}\n${keyHint}`;
}
