import { checkSandbox } from "@rollcall/acp-sandbox";
import { asRollcallError } from "../../boundary.js";
import type { Diagnosis } from "./diagnosis.js";

let running: Promise<Diagnosis["sandbox"]> | undefined;

/** Engines that are examined together share one trial. */
export function examineSandbox(): Promise<Diagnosis["sandbox"]> {
  running ??= checkSandbox()
    .then(
      () => ({ available: true }),
      (error: unknown) => {
        const { message, hint } = asRollcallError(error, "sandbox-unavailable");
        return { available: false, message, hint };
      },
    )
    .finally(() => {
      running = undefined;
    });
  return running;
}
