import { type EngineReport, readRecipe, type VerifyOptions, verifyEngines } from "@rollcall/acp-verify";
import type { EngineProfile } from "@rollcall/engine-profiles";
import { refuseUrl } from "@rollcall/helpers";
import { readVariable } from "../launch/flags.js";
import { usageError } from "../program/errors.js";
import { interruptible } from "../program/interrupts.js";
import { showProgress } from "./progress.js";

export interface LabFlags {
  check?: string[];
  concurrency?: number;
  env?: string[];
  protocol?: number;
  recipe?: string;
  timeout?: number;
  transcripts?: string;
}

/** Verifies the engines, with progress on stderr. An interruption is thrown once the agents and their labs are gone. */
export async function runChecks(engines: readonly EngineProfile[], flags: LabFlags): Promise<EngineReport[]> {
  for (const engine of engines) refuseUrl(engine, "Verifying");
  const env = Object.fromEntries((flags.env ?? []).map(readVariable));
  const { check: checks, concurrency, protocol: protocolVersion, timeout, transcripts } = flags;
  const options = {
    env,
    checks,
    concurrency,
    protocolVersion,
    recipes: await recipesFor(engines, flags.recipe),
    transcripts,
    timeoutMs: timeout && timeout * 1000,
  };
  const progress = showProgress(engines.length);
  return interruptible(({ cancel: signal }) =>
    verifyEngines(engines, { ...options, onProgress: progress.update, signal }),
  ).finally(() => progress.stop());
}

async function recipesFor(
  engines: readonly EngineProfile[],
  file: string | undefined,
): Promise<VerifyOptions["recipes"]> {
  if (file === undefined) return undefined;
  const [engine, another] = engines;
  if (!engine || another)
    throw usageError("--recipe describes one agent", "Name just that one, or give its command after --.");
  return { [engine.id]: await readRecipe(file) };
}
