import { type EngineReport, verifyEngines } from "@rollcall/acp-verify";
import type { EngineProfile } from "@rollcall/engine-profiles";
import { readVariable } from "../launch/flags.js";
import { watchInterrupts } from "../program/interrupts.js";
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
  const interrupts = watchInterrupts();
  const progress = showProgress(engines.length);
  return verifyEngines(engines, {
    env,
    checks: flags.check,
    concurrency: flags.concurrency,
    protocolVersion: flags.protocol,
    timeoutMs: flags.timeout && flags.timeout * 1000,
    transcripts: flags.transcripts,
    onProgress: progress.update,
    signal: interrupts.cancel,
  }).finally(() => {
    progress.stop();
    interrupts.release();
    interrupts.cancel.throwIfAborted();
  });
}
