import type { Approve, Capabilities } from "@rollcall/acp-client";
import type { EngineOptions, EngineProfile } from "@rollcall/engine-profiles";

type ProfileKey = "command" | "args" | "label" | "passEnv" | "protocolVersion" | "bridges" | "timeouts";

/** What an entry under the config's `engines` says about that engine's sessions. */
export interface ConfiguredSettings {
  model?: string;
  mode?: string;
  effort?: string;
  endpoint?: string;
  /** The name of the variable that holds its key. */
  apiKeyEnv?: string;
  /** By name, as in an MCP file. */
  mcpServers?: Readonly<Record<string, unknown>>;
}

export interface EngineEntry extends Partial<Pick<EngineProfile, ProfileKey>>, ConfiguredSettings {
  env?: Readonly<Record<string, string | null>>;
  extends?: string;
  capabilities?: Partial<Capabilities>;
}

export interface Config {
  defaults?: { engine?: string; approve?: Approve; sandbox?: EngineOptions["sandbox"]; warm?: boolean };
  engines?: Readonly<Record<string, EngineEntry>>;
  hosts?: Readonly<Record<string, readonly string[]>>;
  prices?: EngineOptions["prices"];
  plugins?: readonly string[];
}

export type KeyPath = readonly PropertyKey[];

/** Something wrong at one key, and what to do about it. */
export interface Fault {
  path: KeyPath;
  problem: string;
  hint: string;
}
