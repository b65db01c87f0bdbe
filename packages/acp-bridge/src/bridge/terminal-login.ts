import { type ConnectOptions, RollcallError } from "@rollcall/acp-client";
import { childEnvironment } from "@rollcall/acp-transport";
import { fieldsOf, parseJson } from "@rollcall/acp-transport/internal";
import { resolveExecutable } from "@rollcall/executable-resolver";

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

/** Gives the engine this process's terminal. */
export async function logIn(options: ConnectOptions, further: readonly string[]): Promise<void> {
  const { cwd, install, label } = options;
  const { command, args, env, windowsVerbatimArguments } = resolveExecutable({
    command: options.command,
    args: [...(options.args ?? []), ...further],
    env: childEnvironment({ ...options, env: { ...options.env, [loginVariable]: undefined } }).env,
    cwd,
    dirs: install?.dirs,
    npmPackage: install?.npmPackage,
  });
  const { execa } = await import("execa");
  const spawning = { cwd, env, extendEnv: false, windowsVerbatimArguments, cancelSignal: options.signal };
  const { failed } = await execa(command, args, { ...spawning, stdio: "inherit", reject: false });
  if (failed) throw new RollcallError("auth-required", `The login to ${label} failed`, { engine: label });
}
