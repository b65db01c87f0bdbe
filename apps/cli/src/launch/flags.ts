import type { SessionRequest } from "@rollcall/acp-host/setup";
import { usageError } from "../program/errors.js";
import { type SandboxFlags, sandboxOf } from "./sandbox.js";

export interface EngineFlags extends SandboxFlags {
  cwd?: string;
  endpoint?: string;
  model?: string;
  env?: string[];
  host?: string;
  protocol?: number;
  idleTimeout?: number;
  record?: string;
}

export interface SessionFlags extends EngineFlags {
  session?: string;
  continue?: boolean;
  resume?: string;
  warm?: boolean;
  warmFor?: number;
  detach?: boolean;
  answerTimeout?: number;
  approve?: "none" | "reads" | "edits" | "all";
  allow?: string[];
  deny?: string[];
  mode?: string;
  effort?: string;
  instructions?: string;
  mcpConfig?: string;
}

const sameInRequest = [
  "host",
  "cwd",
  "endpoint",
  "model",
  "mode",
  "effort",
  "instructions",
  "approve",
  "allow",
  "deny",
  "mcpConfig",
] as const;

/** What the flags ask for, in the library's terms. */
export function toRequest(flags: SessionFlags): SessionRequest {
  return {
    ...Object.fromEntries(sameInRequest.map((name) => [name, flags[name]])),
    env: Object.fromEntries((flags.env ?? []).map(readVariable)),
    protocolVersion: flags.protocol,
    sandbox: sandboxOf(flags),
    timeouts: flags.idleTimeout === undefined ? {} : { idleMs: flags.idleTimeout * 1000 },
  };
}

/** For a command that opens no session of the user's, where only an endpoint can take a model. */
export function refuseModelAlone({ model, endpoint }: EngineFlags, hint: string): void {
  if (model !== undefined && endpoint === undefined)
    throw usageError("--model names the model of an --endpoint", hint);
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
