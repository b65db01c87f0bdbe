import { RollcallError } from "@rollcall/acp-client";
import { readUserFile } from "@rollcall/helpers";
import * as z from "zod/mini";
import type { CheckStatus, EngineReport } from "../report.js";
import { parseWithSchema } from "./jsonc.js";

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
