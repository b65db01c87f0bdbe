import { appendFile, lstat, mkdir, rm, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import { RollcallError } from "@rollcall/acp-client";
import { installedEngines } from "@rollcall/acp-host/setup";
import {
  type CheckStatus,
  type EngineReport,
  renderHtml,
  renderJunit,
  renderMarkdown,
  renderTable,
} from "@rollcall/acp-verify";
import { maskJson } from "@rollcall/helpers";
import { namedTargets, readSetup } from "../launch/setup.js";
import { jsonLine, masker, type Style, stdout } from "../output/channel.js";
import { exitCodes, usageError } from "../program/errors.js";
import type { Invocation } from "../program/flags.js";
import { type LabFlags, runChecks } from "../verify/run-checks.js";

interface VerifyFlags extends LabFlags {
  markdown?: boolean;
  html?: string;
  junit?: string;
}

const colours: Record<CheckStatus, keyof Style> = {
  verified: "green",
  unadvertised: "cyan",
  broken: "red",
  absent: "dim",
  untested: "yellow",
};

export async function verify(invocation: Invocation<VerifyFlags>): Promise<number> {
  const { flags } = invocation;
  if (flags.json && flags.markdown)
    throw usageError("--json and --markdown both go to stdout", "Give one of the two.");
  const setup = await readSetup(flags);
  const named = namedTargets(setup, invocation);
  const engines = named.length > 0 ? named : installedEngines(setup);
  const writePage = await prepareReportFile("the page", flags.html, renderHtml);
  const writeJunit = await prepareReportFile("the JUnit report", flags.junit, renderJunit);

  const reports = await runChecks(engines, flags);
  stdout.write(render(reports, flags));
  await Promise.all([writePage(reports), writeJunit(reports)]);

  const results = reports.flatMap(({ checks }) => Object.values(checks));
  if (results.some(({ status }) => status === "broken")) return exitCodes.failed;
  return reports.some(({ unreachable }) => unreachable) ? exitCodes.unreachable : exitCodes.ok;
}

function render(
  reports: readonly EngineReport[],
  { json, markdown }: Invocation<VerifyFlags>["flags"],
): string {
  if (json) return jsonLine(reports, 2);
  if (markdown) return renderMarkdown(reports);
  return renderTable(reports, {
    columns: stdout.isTerminal ? stdout.columns : 80,
    paint: (text, status) => stdout.style[colours[status]](text),
  });
}

type Reports = readonly EngineReport[];

/** Finds out now, and not after minutes of checks, whether the file can be written. An earlier one stays till then. */
async function prepareReportFile(
  what: string,
  file: string | undefined,
  render: (reports: Reports) => string,
): Promise<(reports: Reports) => Promise<void>> {
  if (file === undefined) return async () => {};
  const fail = (code: string) => (cause: Error) => {
    throw new RollcallError(code, `Cannot write ${what} to ${file}: ${cause.message}`, { cause });
  };
  await tryOut(file).catch(fail("usage"));
  return (reports) => writeFile(file, render(maskJson(reports, masker))).catch(fail("write-failed"));
}

async function tryOut(file: string): Promise<void> {
  await mkdir(dirname(file), { recursive: true });
  const existed = await lstat(file).catch(() => undefined);
  await appendFile(file, "");
  if (!existed) await rm(file);
}
