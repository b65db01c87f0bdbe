import type { Setup } from "@rollcall/acp-host/setup";
import type { EngineOptions, EngineProfile } from "@rollcall/engine-profiles";
import { apiKey } from "../output/secret.js";
import { usageError } from "../program/exit-codes.js";

export interface EngineFlags {
  cwd?: string;
  endpoint?: string;
  model?: string;
  env?: string[];
  host?: string;
  protocol?: number;
  idleTimeout?: number;
  record?: string;
}

/** What the flags, the config and ROLLCALL_API_KEY ask of an engine, as plain data. */
export function engineOptions(engine: EngineProfile, flags: EngineFlags, setup: Setup): EngineOptions {
  const { cwd, endpoint: url, model, env = [], protocol, idleTimeout } = flags;
  const handsOverKey = apiKey !== undefined && (engine.takes?.apiKey || url !== undefined);
  return {
    cwd,
    env: {
      // Unset, and not withheld: the engine has the key under a name of its own, and no hint must say otherwise.
      ...(handsOverKey && { ROLLCALL_API_KEY: undefined }),
      ...Object.fromEntries(env.map(readVariable)),
    },
    protocolVersion: protocol,
    timeouts: idleTimeout === undefined ? {} : { idleMs: idleTimeout * 1000 },
    stateDir: setup.stateDir,
    // The key may be set for a whole shell, so an engine that takes none is no mistake.
    apiKey: engine.takes?.apiKey ? apiKey : undefined,
    endpoint: url === undefined ? undefined : { url, apiKey, model },
    secrets: apiKey ? [apiKey] : [],
  };
}

/** An entry of `--env`. A bare name takes our own value. */
export function readVariable(entry: string): [string, string] {
  const equals = entry.indexOf("=");
  if (equals > 0) return [entry.slice(0, equals), entry.slice(equals + 1)];
  if (equals === 0 || entry === "") throw usageError("--env needs a name", "Write NAME or NAME=VALUE.");
  const value = process.env[entry];
  if (value === undefined)
    throw usageError(`--env ${entry}: that variable is not set`, "Write NAME=VALUE to set it.");
  return [entry, value];
}
