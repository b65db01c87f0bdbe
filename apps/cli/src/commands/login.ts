import { login as logIn, logout as logOut } from "@rollcall/acp-host";
import type { EngineProfile } from "@rollcall/engine-profiles";
import { readVariable } from "../launch/flags.js";
import { chooseTarget, readSetup } from "../launch/setup.js";
import { stderr, stdout } from "../output/channel.js";
import { plainLine } from "../output/plain.js";
import { usageError } from "../program/errors.js";
import type { Invocation } from "../program/flags.js";
import { interruptible } from "../program/interrupts.js";

interface LoginFlags {
  method?: string;
  env?: string[];
}

export function login(invocation: Invocation<LoginFlags>): Promise<void> {
  return changeLogin(invocation, logIn, ({ label }) => `The login to ${label} has ended without an error.`);
}

export function logout(invocation: Invocation<LoginFlags>): Promise<void> {
  return changeLogin(invocation, logOut, ({ label }) => `Logged out of ${label}.`);
}

async function changeLogin(
  { operands: [name], flags, argv }: Invocation<LoginFlags>,
  change: typeof logIn,
  describe: (engine: EngineProfile) => string,
): Promise<void> {
  if (name === undefined && argv.length === 0)
    throw usageError("Name the engine", "rollcall engines lists them.");
  const setup = await readSetup(flags);
  const engine = chooseTarget(setup, { name, argv });
  const env = Object.fromEntries((flags.env ?? []).map(readVariable));
  // The login is about to write to the terminal itself.
  stderr.flush();
  await interruptible(({ cancel: signal }) =>
    change(engine, { env, method: flags.method, stateDir: setup.stateDir, signal }).finally(() =>
      signal.throwIfAborted(),
    ),
  );
  stdout.write(`${plainLine(describe(engine))}\n`);
}
