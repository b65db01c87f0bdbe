import { RollcallError } from "@rollcall/acp-client";
import { readUserFile } from "@rollcall/helpers";
import * as z from "zod/mini";
import { parseWithSchema } from "./stored/jsonc.js";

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

export const status: z.ZodMiniType<CheckStatus> = z.enum([
  "verified",
  "unadvertised",
  "broken",
  "absent",
  "untested",
]);

const report = z.object({
  engine: z.string().check(z.minLength(1)),
  version: z.optional(z.string()),
  measuredVersion: z.optional(z.string()),
  protocolVersion: z.optional(z.int()),
  advertised: z.optional(z.array(z.string())),
  unreachable: z.optional(z.object({ code: z.string(), reason: z.string(), hint: z.optional(z.string()) })),
  checks: z.record(z.string(), z.object({ status, evidence: z.string() })),
});

const reports = z
  .array(report)
  .check(
    z.refine(
      (all) => new Set(all.map(({ engine }) => engine)).size === all.length,
      "an engine is given twice",
    ),
  );

/** Reads reports that were saved as JSON. Rejects with `invalid-report`. */
export async function readReports(file: string): Promise<EngineReport[]> {
  const code = "invalid-report";
  const hint = "It must hold what rollcall verify --json prints.";
  const text = await readUserFile(file, code);
  if (text === undefined) throw new RollcallError(code, `There is no file ${file}`, { hint });
  return parseWithSchema({ name: file, text, code, hint }, reports);
}
