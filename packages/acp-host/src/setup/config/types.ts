import type { Approve, Capabilities, Timeouts } from "@rollcall/acp-client";

export interface EngineEntry {
  command?: string;
  args?: readonly string[];
  env?: Readonly<Record<string, string | null>>;
  extends?: string;
  label?: string;
  passEnv?: readonly string[];
  protocolVersion?: number;
  capabilities?: Partial<Capabilities>;
  bridges?: { files?: boolean; terminal?: boolean };
  timeouts?: Timeouts;
}

export interface Config {
  defaults?: { engine?: string; approve?: Approve };
  engines?: Readonly<Record<string, EngineEntry>>;
  hosts?: Readonly<Record<string, readonly string[]>>;
  plugins?: readonly string[];
}

export type KeyPath = readonly PropertyKey[];

/** Something wrong at one key, and what to do about it. */
export interface Fault {
  path: KeyPath;
  problem: string;
  mend: string;
}
