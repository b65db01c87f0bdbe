import { parse } from "node:path";
import {
  type Agent,
  type AuthMethod,
  type ConnectOptions,
  connect,
  RollcallError,
} from "@rollcall/acp-client";
import { readTerminalLogin } from "@rollcall/acp-client/wire/internal";
import { logInAtTerminal } from "@rollcall/acp-transport";
import { connectOptions, type EngineOptions, type EngineProfile } from "@rollcall/engine-profiles";
import { countRunnerArguments } from "@rollcall/engine-profiles/internal";
import { isAgentUrl } from "@rollcall/helpers";

export interface LoginOptions extends Omit<EngineOptions, "apiKey" | "endpoint" | "sandbox"> {
  /** The id of one of the agent's login methods. */
  method?: string;
}

/**
 * Runs the agent's own login: its first method for a terminal, else its profile's login command, else its only other
 * method. A command gets this process's terminal. Rejects with `auth-required` if the login fails.
 */
export async function login(profile: EngineProfile, options: LoginOptions = {}): Promise<void> {
  const { method: wanted, ...engineOptions } = options;
  const launch = await connectOptions(profile, engineOptions);
  // An agent at a URL does not choose what runs on this machine.
  const isLocal = !isAgentUrl(profile.command);
  const profileCommand = isLocal && wanted === undefined ? loginCommandOf(profile, launch) : undefined;

  const agent = await connect(launch).catch((error: unknown) => {
    // Some agents do not start until they have a login.
    const { code } = error as RollcallError;
    if (profileCommand && (code === "exited" || code === "auth-required")) return undefined;
    throw error;
  });
  let command = profileCommand;
  try {
    const methods = agent?.authMethods.filter(({ id }) => id === (wanted ?? id)) ?? [];
    const [own] = isLocal ? methods.flatMap(({ id }) => readTerminalLogin(agent?.raw, id) ?? []) : [];
    if (own) {
      const program =
        own.command === undefined
          ? { args: [...(launch.args ?? []), ...own.args] }
          : { ...own, install: undefined };
      command = { ...launch, ...program, env: { ...launch.env, ...own.env } };
    }
    if (agent && !command) await agent.authenticate(wanted ?? onlyMethod(agent, profile).id, launch);
  } finally {
    await agent?.close();
  }
  if (command) await logInAtTerminal(command);
}

/** Asks the agent to forget its login. Rejects with `unsupported` if it offers no way to. */
export async function logout(
  profile: EngineProfile,
  options: Omit<LoginOptions, "method"> = {},
): Promise<void> {
  const agent = await connect(await connectOptions(profile, options));
  await agent.logout().finally(() => agent.close());
}

/** Where the profile's line starts with the engine's own program, the configured copy of that runs. */
function loginCommandOf(profile: EngineProfile, launch: ConnectOptions): ConnectOptions | undefined {
  const [program, ...args] = launch.dialect?.loginCommand?.split(" ") ?? [];
  if (!program) return undefined;
  const runner = launch.args?.slice(0, countRunnerArguments(launch.command, launch.args)) ?? [];
  if (runner.length > 0 || parse(profile.command).name === program)
    return { ...launch, args: [...runner, ...args] };
  return { ...launch, command: program, args, install: undefined };
}

function onlyMethod({ authMethods }: Agent, { label }: EngineProfile): AuthMethod {
  const [only, another] = authMethods;
  if (only && !another) return only;
  if (!only) {
    const hint = "It may need none, or take a key from a variable or its own settings.";
    throw new RollcallError("unsupported", `${label} offers no login`, { engine: label, hint });
  }
  const hint = `Choose one with --method: ${authMethods.map(({ id }) => id).join(", ")}`;
  throw new RollcallError("usage", `${label} has several ways to log in`, { engine: label, hint });
}
