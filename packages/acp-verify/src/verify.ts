import { setMaxListeners } from "node:events";
import { mkdir, writeFile } from "node:fs/promises";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { type Agent, capabilityNames, RollcallError } from "@rollcall/acp-client";
import type { EngineProfile } from "@rollcall/engine-profiles";
import { measuredVersion } from "@rollcall/engine-profiles/internal";
import { type Recipe, recipes } from "@rollcall/engine-profiles/recipes";
import pMap from "p-map";
import { checkNames, checks } from "./checks/all.js";
import { type Check, Finding, knownLimit, reasonOf } from "./checks/check.js";
import { openLab } from "./lab/lab.js";
import type { CheckResult, CheckStatus, EngineReport } from "./report.js";
import { oncePerTrial, Trial } from "./trial/trial.js";

/** Reported when a check starts, and with its `result` when it ends. */
export interface VerifyProgress {
  engine: string;
  check: string;
  done: number;
  total: number;
  result?: CheckResult;
}

export interface VerifyOptions {
  /** Set for the agent, which inherits next to nothing. `{url}` in a value is the scripted model's origin. */
  env?: Readonly<Record<string, string>>;
  protocolVersion?: number;
  /** Run only these. Default: all of `checkNames`. */
  checks?: readonly string[];
  /** By engine id, in place of the profiles' own. */
  recipes?: Readonly<Record<string, Recipe>>;
  /** A folder in which to keep each check's frames and model requests. */
  transcripts?: string;
  /** The longest that a start, a request or a turn may take. Default: one minute. */
  timeoutMs?: number;
  /** How many engines run at once. Default: one more than there are cores, and at most 4. */
  concurrency?: number;
  onProgress?: (progress: VerifyProgress) => void;
  /** Ends the agent and rejects with `aborted`. */
  signal?: AbortSignal;
}

function checkOptions({ checks = [], timeoutMs = 1 }: VerifyOptions): void {
  const unknown = checks.find((name) => !checkNames.includes(name));
  if (unknown !== undefined) {
    throw new RollcallError("invalid-option", `There is no check called "${unknown}"`, {
      hint: `The checks are: ${checkNames.join(", ")}.`,
    });
  }
  if (!(timeoutMs > 0))
    throw new RollcallError("invalid-option", `timeoutMs must be above 0, and is ${timeoutMs}`);
}

/** Uses each capability of each engine against a scripted model. The reports are in the order of the profiles. */
export async function verifyEngines(
  profiles: readonly EngineProfile[],
  { concurrency = Math.min(availableParallelism() + 1, 4), ...options }: VerifyOptions = {},
): Promise<EngineReport[]> {
  if (!Number.isInteger(concurrency) || concurrency < 1) {
    throw new RollcallError(
      "invalid-option",
      `concurrency must be a whole number above 0, and is ${concurrency}`,
    );
  }
  const twice = profiles.find(({ id }, index) => profiles.findIndex((other) => other.id === id) < index);
  if (twice) {
    throw new RollcallError("invalid-option", `Two engines are called "${twice.id}"`, {
      hint: "Their reports could not be told apart, so verify them one at a time.",
    });
  }
  // A failure stops the other engines, and is thrown only once they have cleaned up.
  const failure = new AbortController();
  const signal = AbortSignal.any([failure.signal, ...(options.signal ? [options.signal] : [])]);
  setMaxListeners(0, signal);
  const reports = await pMap(
    profiles,
    (profile) =>
      verifyEngine(profile, { ...options, signal }).catch((error: unknown) => failure.abort(error)),
    { concurrency },
  );
  failure.signal.throwIfAborted();
  return reports.filter((report) => report !== undefined);
}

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

/** `claimed` is whether the agent advertised it, and is left out for a check that is no capability. */
async function judge(trial: Trial, name: string, check: Check, claimed?: boolean): Promise<CheckResult> {
  try {
    return { status: claimed === false ? "unadvertised" : "verified", evidence: await check.run(trial) };
  } catch (error) {
    const status = statusOf(error, claimed);
    if (status === "broken") trial.dropSession();
    return { status, evidence: reasonOf(error) + (knownLimit(trial, `broken-${name}`) ?? "") };
  }
}

function statusOf(error: unknown, claimed: boolean | undefined): CheckStatus {
  if (error instanceof Finding && error.kind !== "failed") return error.kind;
  const declined = error instanceof RollcallError && error.code === "unsupported";
  return (claimed ?? !declined) ? "broken" : "absent";
}

/** Why the agent opens no session, if it does not. That needs no model, so it is tried on any agent. */
const sessionFault = oncePerTrial((trial) =>
  trial.session().then(
    () => undefined,
    (error: unknown) =>
      [reasonOf(error), error instanceof RollcallError && error.hint].filter(Boolean).join("\n"),
  ),
);

/** The result of a check that cannot be run. An agent that may be talking to a real model is never prompted. */
async function blockedResult(
  trial: Trial,
  { needs }: Check,
  earlier: Readonly<Record<string, CheckResult>>,
): Promise<CheckResult | undefined> {
  if (needs === undefined) return undefined;
  const untested = (evidence: string): CheckResult => ({ status: "untested", evidence });
  const fault = await sessionFault(trial);
  if (fault !== undefined) {
    // The first check to need a session is the one that is broken.
    const evidence = `No session could be opened. ${fault}`;
    const isTold = Object.values(earlier).some((result) => result.evidence === evidence);
    return isTold
      ? untested("It needs a session, and none could be opened.")
      : { status: "broken", evidence };
  }
  if (needs !== "model" && !trial.recipe) return untested("There is no recipe with this agent's tool names.");
  if (!trial.lab.pointed)
    return untested("No setting with {url} in it points this agent at the scripted model.");
  if (earlier.text && earlier.text.status !== "verified")
    return untested("It needs a plain turn, and that failed.");
  if (needs === "shell" && process.platform === "win32") return untested("Its commands need a POSIX shell.");
  return undefined;
}

/** Gives a function that writes, under a check's name, what has passed since its last call. */
async function keepTranscripts(trial: Trial, folder: string): Promise<(check: string) => Promise<void>> {
  const fail = (cause: unknown) => {
    throw new RollcallError("invalid-option", `Cannot keep transcripts in ${folder}: ${reasonOf(cause)}`, {
      cause,
    });
  };
  const write = (name: string, entries: readonly unknown[]) =>
    writeFile(join(folder, name), entries.map((entry) => `${JSON.stringify(entry)}\n`).join("")).catch(fail);
  await mkdir(folder, { recursive: true }).catch(fail);

  const kept = { frames: 0, requests: 0 };
  return async (check) => {
    const frames = trial.frames.slice(kept.frames);
    // Headers stay out, since they hold whatever key the agent was given.
    const requests = trial.lab.model.requests
      .slice(kept.requests)
      .map(({ path, body }) => ({ path, body: JSON.parse(body) as unknown }));
    kept.frames += frames.length;
    kept.requests += requests.length;
    await write(`${check}.jsonl`, frames);
    await write(`${check}.model.jsonl`, requests);
  };
}
