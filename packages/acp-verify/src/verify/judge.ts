import { RollcallError } from "@rollcall/acp-client";
import { type Check, Finding, knownLimit, reasonOf } from "../checks/check.js";
import type { CheckResult, CheckStatus } from "../report.js";
import { oncePerTrial, type Trial } from "../trial/trial.js";

/** `claimed` is whether the agent advertised it, and is left out for a check that is no capability. */
export async function judge(
  trial: Trial,
  name: string,
  check: Check,
  claimed?: boolean,
): Promise<CheckResult> {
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
export async function blockedResult(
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
