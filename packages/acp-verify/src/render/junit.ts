import { legible } from "@rollcall/helpers";
import { htmlEscape } from "escape-goat";
import type { CheckStatus, EngineReport } from "../report.js";

type Verdict = "failure" | "error" | "skipped" | undefined;

interface TestCase {
  name: string;
  verdict: Verdict;
  message: string;
}

const verdicts: Readonly<Record<CheckStatus, Verdict>> = {
  verified: undefined,
  unadvertised: undefined,
  broken: "failure",
  absent: "skipped",
  untested: "skipped",
};

/** The reports as JUnit XML: a suite for each engine, and a case for each check. */
export function renderJunit(reports: readonly EngineReport[]): string {
  const suites = reports.map((report) => {
    const cases = casesOf(report);
    const lines = cases.map((one) => `    ${testCase(report.engine, one)}\n`).join("");
    return `  <testsuite name="${text(report.engine)}" ${totals(cases)}>\n${lines}  </testsuite>\n`;
  });
  const all = `<testsuites name="rollcall verify" ${totals(reports.flatMap(casesOf))}>`;
  return `<?xml version="1.0" encoding="UTF-8"?>\n${all}\n${suites.join("")}</testsuites>\n`;
}

function casesOf({ unreachable, checks }: EngineReport): TestCase[] {
  if (unreachable) {
    return [{ name: "start", verdict: "error", message: `${unreachable.reason} ${unreachable.hint ?? ""}` }];
  }
  return Object.entries(checks).map(([name, { status, evidence }]) => ({
    name,
    verdict: verdicts[status],
    message: `${status}: ${evidence}`,
  }));
}

function totals(cases: readonly TestCase[]): string {
  const count = (wanted: Verdict) => cases.filter(({ verdict }) => verdict === wanted).length;
  return `tests="${cases.length}" failures="${count("failure")}" errors="${count("error")}" skipped="${count("skipped")}"`;
}

function testCase(engine: string, { name, verdict, message }: TestCase): string {
  const said = text(message);
  const inside = verdict
    ? `<${verdict} message="${said}">${said}</${verdict}>`
    : `<system-out>${said}</system-out>`;
  return `<testcase classname="${text(engine)}" name="${text(name)}">${inside}</testcase>`;
}

/** XML has no way to write the two characters that are taken out. */
function text(raw: string): string {
  return htmlEscape(legible(raw).replace(/[\ufffe\uffff]/g, ""));
}
