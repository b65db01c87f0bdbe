import { type Capabilities, capabilityNames, effectiveCapabilities } from "@rollcall/acp-client";
import type { EngineProfile } from "@rollcall/engine-profiles";
import { type EngineReport, works } from "../report.js";
import type { Move } from "./finding.js";

/** What a `measured` profile declares, outright or for this version, and the report does not bear out. */
export function unproven(profile: EngineProfile, report: EngineReport, protocolVersion: number): Move[] {
  if (profile.source !== "measured") return [];
  const { engine, version, checks } = report;
  const { unadvertised, ...flags } = profile.capabilities;
  const declared = effectiveCapabilities({ advertised: flags as Capabilities, version, unadvertised });
  return capabilityNames
    .filter((name) => declared[name] && !works(checks[name]?.status))
    .map((name) => {
      const { status = "not checked", evidence = "" } = checks[name] ?? {};
      const message = `Its profile declares ${name}, which is ${status}. ${evidence}`.trim();
      return { engine, protocolVersion, kind: "unproven", name, message };
    });
}
