import type { Choice } from "@rollcall/acp-client";
import type { EngineLimit } from "@rollcall/engine-profiles";

/** All that can be learned about an engine without a prompt. What is unknown is absent. */
export interface Diagnosis {
  engine: string;
  label: string;
  status: "ready" | "login-needed" | "not-installed" | "failed" | (string & {});
  /** Why it is not ready. */
  problem?: { code: string; message: string; hint?: string };
  command: string;
  args: readonly string[];
  /** The file that the command resolved to. */
  path?: string;
  /** Where we looked for what is missing. */
  searched?: readonly string[];
  /** The Node that it got, for an engine that needs a recent one. */
  node?: { path: string; version: string; needs: string };
  version?: string;
  /** The version that its profile was measured with. */
  measuredVersion?: string;
  protocolVersion?: number;
  /** `ok` means that a session opened. Some engines only find out at the first prompt. */
  login: "ok" | "needed" | "unknown" | (string & {});
  loginCommand?: string;
  /** The names of the variables that look like credentials, and that it does not get. */
  withheld: readonly string[];
  model?: string;
  models: readonly Choice[];
  mode?: string;
  modes: readonly Choice[];
  effort?: string;
  efforts: readonly Choice[];
  limits: readonly EngineLimit[];
  /** Whether a sandbox can start on the engine's machine. If not, why, and what to install. */
  sandbox?: { available: boolean; message?: string; hint?: string };
}
