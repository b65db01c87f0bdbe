import type { SetupOptions } from "../load-setup.js";

export interface AddEngineOptions extends Omit<SetupOptions, "config"> {
  /** The config file to write, which need not exist yet. Default: the user's. */
  config?: string;
  /** A file or a URL: a registry, or Zed's, JetBrains' or acpx's settings. Default: the ACP registry. */
  from?: string;
  /** The id to give it here. Default: its id there. */
  as?: string;
  signal?: AbortSignal;
}

export interface AddedEngine {
  engine: string;
  configFile: string;
  /** The id of the known engine whose profile it has. */
  profile?: string;
  command: string;
  args: readonly string[];
}
