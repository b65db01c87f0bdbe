import { appendFile, lstat, mkdir, rm, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import { RollcallError } from "@rollcall/acp-client";
import { installedEngines } from "@rollcall/acp-host/setup";
import {
  type CheckStatus,
  type EngineReport,
  readRecipe,
  renderHtml,
  renderJunit,
  renderMarkdown,
  renderTable,
  type VerifyOptions,
  type VerifyProgress,
  verifyEngines,
} from "@rollcall/acp-verify";
import type { EngineProfile } from "@rollcall/engine-profiles";
import { maskJson, refuseUrl } from "@rollcall/helpers";
import { readVariable } from "../launch/flags.js";
import { namedTargets, readSetup } from "../launch/setup.js";
import { jsonLine, masker, type Style, stderr, stdout } from "../output/channel.js";
import { duration, plural } from "../output/layout.js";
import { createLive } from "../output/live.js";
import { plainLine } from "../output/plain.js";
import { exitCodes, usageError } from "../program/errors.js";
import type { Invocation } from "../program/flags.js";
import { interruptible } from "../program/interrupts.js";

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
  const columns = stdout.isTerminal ? stdout.columns : 80;
  const paint = (text: string, status: CheckStatus) => stdout.style[colours[status]](text);
  if (flags.json) stdout.write(jsonLine(reports, 2));
  else stdout.write(flags.markdown ? renderMarkdown(reports) : renderTable(reports, { columns, paint }));
  await Promise.all([writePage(reports), writeJunit(reports)]);

  const results = reports.flatMap(({ checks }) => Object.values(checks));
  if (results.some(({ status }) => status === "broken")) return exitCodes.failed;
  return reports.some(({ unreachable }) => unreachable) ? exitCodes.unreachable : exitCodes.ok;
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

export interface LabFlags {
  check?: string[];
  concurrency?: number;
  env?: string[];
  protocol?: number;
  recipe?: string;
  timeout?: number;
  transcripts?: string;
}

/** Verifies the engines, with progress on stderr. An interruption is thrown once the agents and their labs are gone. */
export async function runChecks(engines: readonly EngineProfile[], flags: LabFlags): Promise<EngineReport[]> {
  for (const engine of engines) refuseUrl(engine, "Verifying");
  const env = Object.fromEntries((flags.env ?? []).map(readVariable));
  const { check: checks, concurrency, protocol: protocolVersion, timeout, transcripts } = flags;
  const recipes = await recipesFor(engines, flags.recipe);
  const options = { env, checks, concurrency, protocolVersion, recipes, transcripts };
  const progress = showProgress(engines.length);
  return interruptible(({ cancel: signal }) =>
    verifyEngines(engines, {
      ...options,
      timeoutMs: timeout && timeout * 1000,
      onProgress: progress.update,
      signal,
    }),
  ).finally(() => progress.stop());
}

async function recipesFor(
  engines: readonly EngineProfile[],
  file: string | undefined,
): Promise<VerifyOptions["recipes"]> {
  if (file === undefined) return undefined;
  const [engine, another] = engines;
  if (!engine || another)
    throw usageError("--recipe describes one agent", "Name just that one, or give its command after --.");
  return { [engine.id]: await readRecipe(file) };
}

/** A terminal shows each engine's current check. A log gets a line as each engine starts and ends. */
function showProgress(engines: number) {
  const startedAt = performance.now();
  const elapsed = () => duration(performance.now() - startedAt);
  const running = new Map<string, string>();
  const live = createLive(stderr, (spinner) => [
    `${stderr.style.cyan(spinner)} Verifying ${plural(engines, "engine")}, ${elapsed()}`,
    ...running.values(),
  ]);
  live.start();

  return {
    update(this: void, { engine, check, done, total }: VerifyProgress) {
      const name = plainLine(engine);
      if (done === 0 && !stderr.isTerminal) stderr.write(`${name}: started after ${elapsed()}\n`);
      running.set(engine, `  ${name} ${stderr.style.dim(`${done}/${total} ${check}`)}`);
      if (done < total) return;
      running.delete(engine);
      live.erase();
      stderr.write(`${stderr.style.dim(`${name}: ${plural(total, "check")} done after ${elapsed()}`)}\n`);
    },
    stop: () => live.stop(),
  };
}
