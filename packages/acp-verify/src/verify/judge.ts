import { RollcallError } from "@rollcall/acp-client";
import { type Check, Finding, knownLimit, reasonOf } from "../checks/check.js";
import type { CheckResult, CheckStatus } from "../report.js";
import type { Trial } from "../trial/trial.js";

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

export interface Means {
  recipe: boolean;
  /** The agent has been told where the scripted model is. */
  model: boolean;
  /** The result of the text turn, if it was tried. */
  text: CheckResult | undefined;
}

/** Why a check cannot be run. An agent that may be talking to a real model is never prompted. */
export function obstacle({ needs }: Check, { recipe, model, text }: Means): string | undefined {
  if (needs === undefined) return undefined;
  if (needs !== "model" && !recipe) return "There is no recipe with this agent's tool names.";
  if (!model) return "No variable with {url} in its value points this agent at the scripted model.";
  if (text && text.status !== "verified") return "It needs a plain turn, and that failed.";
  if (needs === "shell" && process.platform === "win32") return "Its commands need a POSIX shell.";
  return undefined;
}
