export type CheckStatus = "verified" | "broken" | "unadvertised" | "absent" | "untested";

export interface CheckResult {
  status: CheckStatus;
  /** What was done and seen, in a sentence or two. It can quote the agent. */
  evidence: string;
}

/** One engine's part of the matrix. A capability's check has the capability's name. */
export interface EngineReport {
  engine: string;
  version?: string;
  /** The version that its profile was measured with. */
  measuredVersion?: string;
  protocolVersion?: number;
  /** The capability names that the agent advertised. */
  advertised?: string[];
  /** Why nothing could be checked. */
  unreachable?: { code: string; reason: string; hint?: string };
  checks: Record<string, CheckResult>;
}

export function works(status: CheckStatus | undefined): boolean {
  return status === "verified" || status === "unadvertised";
}
