import { setMaxListeners } from "node:events";
import { availableParallelism } from "node:os";
import { RollcallError } from "@rollcall/acp-client";
import type { EngineProfile } from "@rollcall/engine-profiles";
import pMap from "p-map";
import type { EngineReport } from "../report.js";
import type { VerifyOptions } from "./options.js";
import { verifyEngine } from "./verify-engine.js";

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
