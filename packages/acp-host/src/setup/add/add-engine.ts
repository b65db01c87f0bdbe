import type { AddEngineOptions, AddedEngine } from "./add-to-config.js";

/** Adds an agent to the config, and keeps all else in that file. It installs and starts nothing. */
export async function addEngine(id: string, options: AddEngineOptions = {}): Promise<AddedEngine> {
  return (await import("./add-to-config.js")).addToConfig(id, options);
}
