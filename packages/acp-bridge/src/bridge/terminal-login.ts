import { type ConnectOptions, RollcallError } from "@rollcall/acp-client";
import { createLauncher, fieldsOf, onAbort, parseJson } from "@rollcall/acp-transport/internal";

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
export async function logIn(options: ConnectOptions, loginArgs: readonly string[]): Promise<void> {
  const { command, args = [], label, signal } = options;
  const launcher = createLauncher({ ...options, env: { ...options.env, [loginVariable]: undefined } });
  const child = await launcher.spawnAgent({ command, args: [...args, ...loginArgs], interactive: true });
  // A custom `spawn` may give the login pipes in place of the terminal.
  if (child.stdin.writable) process.stdin.pipe(child.stdin).on("error", () => {});
  child.stdout.pipe(process.stdout);
  child.stderr?.pipe(process.stderr);

  const stop = () => child.terminate({ graceMs: 2000 });
  const stopListening = onAbort(signal, () => void stop());
  const { code } = await child.exited;
  stopListening();
  process.stdin.unpipe(child.stdin);
  await stop();
  if (code !== 0) throw new RollcallError("auth-required", `The login to ${label} failed`, { engine: label });
}
