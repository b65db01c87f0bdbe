import { capabilityNames } from "@rollcall/acp-client";
import { checkNames } from "../checks/all.js";
import type { CheckStatus, EngineReport } from "../report.js";

/** Each status has a shape of its own, so that none is told by colour alone. */
export const statusLegend: Readonly<Record<CheckStatus, { mark: string; meaning: string }>> = {
  verified: { mark: "✓", meaning: "it works" },
  unadvertised: { mark: "+", meaning: "it works, although the agent does not say so" },
  broken: { mark: "✗", meaning: "it is advertised or expected, and fails" },
  absent: { mark: "·", meaning: "it is neither claimed nor done" },
  untested: { mark: "?", meaning: "the check could show nothing" },
};

export interface MatrixNote {
  engine: string;
  status: CheckStatus | "unreachable";
  /** The checks that share this status and evidence. */
  checks: string[];
  evidence: string;
}

/** What every rendering shows. A column is an engine, since there are more checks than engines. */
export interface Matrix {
  /** The engines that could be reached. */
  columns: EngineReport[];
  sections: { title: string; checks: string[] }[];
  /** What a reader will want explained: all but the `verified` and the `absent`. */
  notes: MatrixNote[];
  /** For each engine of which most was untested, a warning to put first. */
  warnings: string[];
}

export function toMatrix(reports: readonly EngineReport[]): Matrix {
  const columns = reports.filter(({ unreachable }) => !unreachable);
  const shown = new Set(columns.flatMap(({ checks }) => Object.keys(checks)));
  const capabilities: readonly string[] = capabilityNames;
  const others = [...new Set([...checkNames, ...shown])].filter((name) => !capabilities.includes(name));
  const sections = [
    { title: "Capabilities", checks: capabilities.filter((name) => shown.has(name)) },
    { title: "Behaviour", checks: others.filter((name) => shown.has(name)) },
  ];
  return {
    columns,
    sections: sections.filter(({ checks }) => checks.length > 0),
    notes: reports.flatMap(notesOn),
    warnings: columns.flatMap((report) => [mostlyUntested(report) ?? [], unmeasured(report) ?? []].flat()),
  };
}

export function countOf({ checks }: EngineReport, status: CheckStatus): number {
  return Object.values(checks).filter((result) => result.status === status).length;
}

function mostlyUntested(report: EngineReport): string | undefined {
  const [untested, total] = [countOf(report, "untested"), Object.keys(report.checks).length];
  if (untested * 2 <= total) return undefined;
  const reasons = notesOn(report).filter(({ status }) => status === "untested");
  const commonest =
    reasons.sort((left, right) => right.checks.length - left.checks.length)[0]?.evidence ?? "";
  return `${untested} of ${total} checks were untested on ${report.engine}, so this run shows little. ${commonest}`;
}

function unmeasured({ engine, version, measuredVersion = version }: EngineReport): string | undefined {
  if (version === undefined || version === measuredVersion) return undefined;
  return `${engine} is at ${version}, and its profile was measured with ${measuredVersion}.`;
}

/** Such as "2.1.0", or "2.1.0 (v2)" over another version of the protocol. */
export function versionOf({ version = "?", protocolVersion = 1 }: EngineReport): string {
  return protocolVersion === 1 ? version : `${version} (v${protocolVersion})`;
}

function notesOn({ engine, unreachable, checks }: EngineReport): MatrixNote[] {
  if (unreachable) {
    const { reason, hint } = unreachable;
    // The table and Markdown put both on one line.
    const evidence = hint ? `${reason.replace(/(?<![.!?])$/, ".")}\n${hint}` : reason;
    return [{ engine, status: "unreachable", checks: [], evidence }];
  }
  const notes: MatrixNote[] = [];
  for (const [name, { status, evidence }] of Object.entries(checks)) {
    if (status === "verified" || status === "absent" || !evidence) continue;
    const same = notes.find((note) => note.status === status && note.evidence === evidence);
    if (same) same.checks.push(name);
    else notes.push({ engine, status, checks: [name], evidence });
  }
  return notes;
}
