import { locations } from "./config/locations.js";
import type { Setup } from "./load-setup.js";

/** What a later run of Rollcall would obey, and the settings of the engines that the config and plugins add. */
export function protectedPathsOf({ configFile, stateDir, plugins, engines }: Setup): string[] {
  const ofEngines = engines.flatMap((engine) => engine.protectedPaths ?? []);
  return [configFile, locations().configFile, stateDir, ...plugins.map(({ path }) => path), ...ofEngines];
}
