import { type EngineReport, verifyEngines } from "@rollcall/acp-verify";
import type { EngineProfile } from "@rollcall/engine-profiles";
import { readVariable } from "../launch/flags.js";
import { interruptible } from "../program/interrupts.js";
import { showProgress } from "./progress.js";

export interface LabFlags {
  check?: string[];
  concurrency?: number;
  env?: string[];
  protocol?: number;
  timeout?: number;
  transcripts?: string;
}

/** Verifies the engines, with progress on stderr. An interruption is thrown once the agents and their labs are gone. */
export async function runChecks(engines: readonly EngineProfile[], flags: LabFlags): Promise<EngineReport[]> {
  const env = Object.fromEntries((flags.env ?? []).map(readVariable));
  const { check: checks, concurrency, protocol: protocolVersion, timeout, transcripts } = flags;
  const options = {
    env,
    checks,
    concurrency,
    protocolVersion,
    transcripts,
    timeoutMs: timeout && timeout * 1000,
  };
  const progress = showProgress(engines.length);
  return interruptible(({ cancel: signal }) =>
    verifyEngines(engines, { ...options, onProgress: progress.update, signal }),
  ).finally(() => progress.stop());
}
