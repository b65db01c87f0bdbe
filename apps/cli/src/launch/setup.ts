import { RollcallError } from "@rollcall/acp-client";
import { chooseEngine, loadSetup, type Setup } from "@rollcall/acp-host/setup";
import { demoAgent } from "@rollcall/acp-testkit";
import type { EngineProfile } from "@rollcall/engine-profiles";
import { masker } from "../output/channel.js";
import { describeError, usageError, warn } from "../program/errors.js";
import type { Invocation, SetupFlags } from "../program/flags.js";

export const demo: EngineProfile = {
  id: "demo",
  label: "Demo (scripted)",
  ...demoAgent(),
  capabilities: { close: true, embeddedContext: true },
  source: "documented",
};

/** The config, the plugins and every known engine. A plugin that fails is a warning. */
export async function readSetup(flags: SetupFlags): Promise<Setup> {
  const setup = await loadSetup({ config: flags.config, plugins: flags.plugin, engines: [demo], masker });
  for (const { message, hint } of setup.problems) warn(message, hint);
  return setup;
}

export interface Target {
  /** An engine's id, or a URL. */
  name?: string;
  /** The command line after `--`. */
  argv: readonly string[];
  host?: string;
}

/** The engine that was named, else the command after `--`, else the default. */
export function chooseTarget(setup: Setup, target: Target): EngineProfile {
  const { name, host } = target;
  const [command, ...args] = target.argv;
  if (command !== undefined) {
    if (name === undefined) return chooseEngine(setup, { engine: { command, args }, host });
    throw usageError(`Both "${name}" and a command after -- were given as the agent`, "Give one of the two.");
  }
  try {
    return chooseEngine(setup, { engine: name, host });
  } catch (error) {
    if (!/[\s/\\]/.test(name ?? "")) throw error;
    const { code, message, hint } = describeError(error);
    const usage = "A command goes after --, as in: rollcall probe -- my-agent --acp";
    throw new RollcallError(code, message, { hint: `${hint}\n${usage}` });
  }
}

/** The engines that the operands name, and the command after `--`. */
export function namedTargets(setup: Setup, { operands, argv }: Invocation, host?: string): EngineProfile[] {
  const named = [
    ...new Set([...new Set(operands)].map((name) => chooseTarget(setup, { name, argv: [], host }))),
  ];
  return argv.length > 0 ? [...named, chooseTarget(setup, { argv, host })] : named;
}
