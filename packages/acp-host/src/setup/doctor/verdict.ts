import type { Inspection } from "@rollcall/acp-probe";
import type { EngineProfile } from "@rollcall/engine-profiles";
import type { Diagnosis } from "./diagnosis.js";
import { isTooOld } from "./node-runtime.js";

const brokenAddon = /Could not locate the bindings file|NODE_MODULE_VERSION|better_sqlite3\.node/;

/** Whether the engine is ready, and if not, the deepest cause that we know. */
export function verdict(
  { label, install }: EngineProfile,
  inspection: Inspection,
  node: Diagnosis["node"],
): Pick<Diagnosis, "status" | "problem"> {
  const said = (inspection.reachable ? inspection.error?.message : inspection.reason) ?? "";
  if (install && !(node && isTooOld(node)) && brokenAddon.test(said)) {
    const message = `${label} has a native module that is missing, or was built for another version of Node.`;
    const hint = `Install it again, so that its install scripts run: ${install.command}`;
    return { status: "failed", problem: { code: "broken-install", message, hint } };
  }
  if (inspection.reachable) {
    const { login, error } = inspection;
    if (login !== "needed") return { status: error ? "failed" : "ready", problem: error };
    const message = `${label} opens a session, but has no login or key to answer with.`;
    return { status: "login-needed", problem: error ?? { code: "auth-required", message } };
  }
  if (node && isTooOld(node)) {
    const message = `${label} needs Node ${node.needs} or later, and got Node ${node.version} (${node.path})`;
    const hint = `Put Node ${node.needs} or later first on PATH, or on the PATH in the engine's "env" in the config.`;
    return { status: "failed", problem: { code: "node-too-old", message, hint } };
  }
  const { code, reason: message, hint } = inspection;
  return { status: code === "not-installed" ? code : "failed", problem: { code, message, hint } };
}
