import { type ConnectOptions, RollcallError } from "@rollcall/acp-client";
import { logInAtTerminal } from "@rollcall/acp-transport";
import { fieldsOf, parseJson } from "@rollcall/helpers";

// For a terminal login, an editor runs its agent's command again with more arguments. That command is now the
// bridge's, which would not know them, so they travel in a variable instead.
const loginVariable = "ROLLCALL_BRIDGE_LOGIN";

export function routeLogins(methods: unknown): unknown {
  if (!Array.isArray(methods)) return methods;
  return methods.map((method: unknown) => {
    const { type, args, env } = fieldsOf(method);
    if (type !== "terminal") return method;
    const routed = { ...fieldsOf(env), [loginVariable]: JSON.stringify(args ?? []) };
    return { ...fieldsOf(method), args: [], env: routed };
  });
}

/** The engine's further arguments, when an editor has started this process to log in. */
export function loginArguments(): string[] | undefined {
  const text = process.env[loginVariable];
  if (text === undefined) return undefined;
  const args = parseJson(text);
  if (Array.isArray(args) && args.every((arg) => typeof arg === "string")) return args;
  throw new RollcallError("invalid-option", `${loginVariable} must be a JSON list of arguments`);
}

/** Runs the engine's login at this process's terminal, through `spawn`. */
export function logIn(options: ConnectOptions, loginArgs: readonly string[]): Promise<void> {
  const args = [...(options.args ?? []), ...loginArgs];
  return logInAtTerminal({ ...options, args, env: { ...options.env, [loginVariable]: undefined } });
}
