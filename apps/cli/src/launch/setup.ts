import { loadSetup, type Setup } from "@rollcall/acp-host/setup";
import { demoAgent } from "@rollcall/acp-testkit";
import type { EngineProfile } from "@rollcall/engine-profiles";
import { masker } from "../output/secret.js";
import { warn } from "../program/report.js";
import type { SetupFlags } from "../program/types.js";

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
