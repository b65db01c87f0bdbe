import { join } from "node:path";
import { type Agent, capabilityNames, RollcallError } from "@rollcall/acp-client";
import type { EngineProfile } from "@rollcall/engine-profiles";
import { measuredVersion } from "@rollcall/engine-profiles/internal";
import { recipes } from "@rollcall/engine-profiles/recipes";
import { checks } from "../checks/all.js";
import { openLab } from "../lab/lab.js";
import type { EngineReport } from "../report.js";
import { Trial } from "../trial/trial.js";
import { blockedResult, judge } from "./judge.js";
import { checkOptions, type VerifyOptions } from "./options.js";
import { keepTranscripts } from "./transcripts.js";

/** An engine that does not start is an answer too. */
export async function verifyEngine(
  profile: EngineProfile,
  options: VerifyOptions = {},
): Promise<EngineReport> {
  checkOptions(options);
  stopIfAborted(options);
  const { env, protocolVersion, timeoutMs = 60_000, signal } = options;
  // A profile that replaces a built-in one, and takes an endpoint as that does, is driven in the same way.
  const builtIn = profile.takes?.apis && recipes[profile.id];
  const recipe = options.recipes?.[profile.id] ?? profile.recipe ?? builtIn;
  const lab = await openLab({ profile, recipe, env });
  const trial = new Trial({ lab, recipe, protocolVersion, timeoutMs, signal });
  try {
    return await examine(trial, options);
  } finally {
    await trial.end();
    await lab.close();
  }
}

async function examine(trial: Trial, options: VerifyOptions): Promise<EngineReport> {
  const engine = trial.lab.profile.id;
  let agent: Agent;
  try {
    agent = await trial.agent();
  } catch (error) {
    stopIfAborted(options);
    if (!(error instanceof RollcallError) || error.code === "invalid-option") throw error;
    return { engine, unreachable: { code: error.code, reason: error.message, hint: error.hint }, checks: {} };
  }
  return {
    engine,
    version: agent.info.version,
    measuredVersion: measuredVersion(trial.lab.profile),
    protocolVersion: agent.protocolVersion,
    advertised: capabilityNames.filter((name) => agent.advertised[name]),
    checks: await runChecks(trial, agent.advertised, options),
  };
}

async function runChecks(
  trial: Trial,
  claims: Readonly<Record<string, boolean>>,
  options: VerifyOptions,
): Promise<EngineReport["checks"]> {
  const engine = trial.lab.profile.id;
  const chosen = Object.entries(checks).filter(([name]) => options.checks?.includes(name) ?? true);
  const keep = options.transcripts && (await keepTranscripts(trial, join(options.transcripts, engine)));
  const results: EngineReport["checks"] = {};

  for (const [done, [name, check]] of chosen.entries()) {
    const progress = { engine, check: name, done, total: chosen.length };
    options.onProgress?.(progress);
    const result =
      (await blockedResult(trial, check, results)) ?? (await judge(trial, name, check, claims[name]));
    stopIfAborted(options);
    if (keep) await keep(name);
    results[name] = result;
    options.onProgress?.({ ...progress, done: done + 1, result });
  }
  return results;
}

function stopIfAborted({ signal }: VerifyOptions): void {
  if (signal?.aborted)
    throw new RollcallError("aborted", "Verification was aborted", { cause: signal.reason });
}
