import { dirname } from "node:path";
import { isatty } from "node:tty";
import type { ToolCall } from "@rollcall/acp-client";
import {
  applyResult,
  type CompareProgress,
  type CompareResult,
  compare as compareEngines,
  smallestPassing,
} from "@rollcall/acp-task";
import { formatCost, formatCount } from "@rollcall/helpers";
import { type SessionFlags, toSpec } from "../launch/flags.js";
import { readSetup } from "../launch/setup.js";
import { jsonLine, stderr, stdout } from "../output/channel.js";
import { clip, duration, hang, pad, paragraphs, plural, width } from "../output/layout.js";
import { createLive } from "../output/live.js";
import { plain, plainLine } from "../output/plain.js";
import { exitCodeFor, exitCodes, usageError, warn } from "../program/errors.js";
import type { Invocation } from "../program/flags.js";
import { type Interrupts, interruptible } from "../program/interrupts.js";
import { callInBrief } from "../render/explain.js";
import { activityOf, checkLines, describeChanges } from "../render/summary.js";
import type { Page } from "../render/tool.js";
import { checkUseOfStdin, namesEngine, readPrompt } from "../run/prompt.js";
import { flagNames, type TaskFlags, toLimits } from "../task/flags.js";

interface CompareFlags extends SessionFlags, TaskFlags {
  check?: string;
  apply?: boolean;
}

export async function compare(invocation: Invocation<CompareFlags>): Promise<number> {
  const { flags } = invocation;
  return interruptible(async (interrupts) => {
    // The agents and the copies are cleaned up however this process ends.
    interrupts.kill.addEventListener("abort", () => process.exit(exitCodeFor(interrupts.cancel.reason)));
    const results = await runEngines(invocation, interrupts);
    if (flags.json) stdout.write(jsonLine(results, 2));
    else printResults(results);
    interrupts.cancel.throwIfAborted();

    const best = smallestPassing(results);
    const canAsk = !flags.json && !flags.apply && isatty(0) && stderr.isTerminal;
    const chosen = canAsk
      ? await (await import("../prompts/patch.js")).choosePatch(results, interrupts.cancel)
      : flags.apply && best;
    if (chosen) {
      await applyResult(chosen, flags.cwd);
      const applied = `Applied the patch of ${plainLine(chosen.engine)}: ${describeChanges(chosen.changes)}`;
      stderr.write(
        `${chosen.changes?.length ? applied : "No engine that passed changed anything, so nothing was applied"}.\n`,
      );
    } else if (flags.apply) warn("No engine passed, so nothing was applied.");
    return best ? exitCodes.ok : exitCodes.checkFailed;
  });
}

async function runEngines({ operands, flags }: Invocation<CompareFlags>, { cancel }: Interrupts) {
  const setup = await readSetup(flags);
  const readsStdin = operands.at(-1) === "-";
  const engines = operands.slice(0, readsStdin ? -1 : undefined);
  const last = engines.at(-1) ?? "";
  // Before a -, a single word is taken for an engine, as in `run`.
  const typed = !readsStdin || (/\s/.test(last) && !namesEngine(setup, last)) ? engines.pop() : undefined;
  if (engines.length === 0 || (typed !== undefined && namesEngine(setup, typed))) {
    throw usageError(
      "compare needs engines, and then a prompt",
      'Write rollcall compare TARGET TARGET "PROMPT".',
    );
  }
  if (flags.checkTimeout !== undefined && (flags.check ?? flags.setup) === undefined)
    throw usageError("--check-timeout needs --check or --setup");
  checkUseOfStdin(readsStdin, flags, "put - after the prompt");
  const request = toSpec(flags);
  const rows = engines.map((engine): Row => ({ engine, activity: "" }));
  const live = createLive(stderr, (spinner) => tableLines(rows, stderr, spinner));
  const options = {
    ...request,
    ...toLimits(flags),
    timeouts: { ...request.timeouts, turnMs: flags.timeout && flags.timeout * 1000 },
    prompt: await readPrompt({ typed, readsStdin }, cancel),
    check: flags.check,
    copy: flags.copy,
    setupCommand: flags.setup,
    signal: cancel,
  };
  live.start();
  return compareEngines({
    ...options,
    setup,
    engines,
    onProgress(index, progress) {
      const row = rows[index] as Row;
      updateRow(row, progress);
      const { event } = progress.type === "event" ? progress : {};
      if (event?.type !== "notice" || event.level === "info") return;
      live.erase();
      warn(`${row.engine}: ${event.text}`);
    },
    optionNames: { ...flagNames, changes: "compare" },
  }).finally(() => live.stop());
}

function printResults(results: readonly CompareResult[]): void {
  const rows = results.map((result) => ({ engine: result.engine, activity: "", result }));
  const patchFile = results.find(({ changes }) => changes?.length)?.patchFile;
  const problems = results.map((result) => problemLines(result, stdout));
  const where = patchFile ? [`The patches are in ${dirname(patchFile)}`] : [];
  stdout.writeLines(paragraphs([tableLines(rows, stdout), ...problems, where]));
}

/** One engine, while it works and afterwards. */
interface Row {
  engine: string;
  activity: string;
  result?: CompareResult;
}

const keptColumns = 4;
const activities = {
  copying: "Copying the files",
  preparing: "Running the set-up",
  starting: "Starting",
  checking: "Running the check",
};

function updateRow(row: Row, progress: CompareProgress): void {
  if (progress.type === "done") row.result = progress.result;
  else if (progress.type !== "event") row.activity = activities[progress.type];
  else row.activity = activityOf(progress.event) ?? row.activity;
}

/** An engine that is still at work shows what it is doing, in place of its figures. */
function tableLines(rows: readonly Row[], page: Page, spinner = " "): string[] {
  const { dim, cyan, green, red } = page.style;
  const header = ["engine", "outcome", "check", "changes", "time", "tokens", "cost"];
  const cells = rows.map(({ engine, result }) => [
    clip(plainLine(engine), 20),
    ...(result ? cellsOf(result) : []),
  ]);
  const widths = header.map((title, column) => {
    const widest = Math.max(...cells.map((row) => width(row[column] ?? "")));
    return widest && Math.max(widest, title.length);
  });
  // On a narrow terminal the last columns go, since a row that wraps cannot be read.
  while (
    widths.length > keptColumns &&
    widths.reduce((sum, size) => sum + (size && size + 2), 0) > page.columns
  )
    widths.pop();
  const align = (row: readonly string[]) =>
    widths
      .flatMap((size, column) => (size > 0 ? pad(row[column] ?? "", size) : []))
      .join("  ")
      .trimEnd();
  const lines = rows.map(({ result, activity }, index) => {
    const line = align(cells[index] ?? []);
    if (result) return `${result.passed ? green("✓") : red("✗")} ${line}`;
    const name = pad(line, widths[0] ?? 0);
    return `${cyan(spinner)} ${name}  ${dim(clip(activity, page.columns - width(name) - 5))}`;
  });
  return [dim(`  ${align(header)}`), ...lines];
}

function cellsOf(result: CompareResult): string[] {
  const { outcome, check, durationMs, usage, cost } = result;
  const tokens = usage && (usage.totalTokens ?? (usage.inputTokens ?? 0) + (usage.outputTokens ?? 0));
  const checked =
    outcome === "error" || outcome === "cancelled" ? "not run" : check?.altered ? "altered" : "failed";
  return [
    outcome,
    check ? (check.passed ? "passed" : checked) : "",
    describeChanges(result.changes),
    duration(durationMs),
    tokens ? `${formatCount(tokens)}${usage?.partial ? "+" : ""}` : "",
    cost ? formatCost(cost) : "",
  ];
}

/** Why an engine did not pass, and what it was refused. */
function problemLines(result: CompareResult, { style, columns }: Page): string[] {
  const { engine, error, check, denied, unapproved, hint } = result;
  const say = (text: string) => hang("", `${style.bold(plainLine(engine))}: ${plain(text).trim()}`, columns);
  const lines: string[] = [];
  if (error) lines.push(...say(`${error.message}\n${error.hint ?? ""}`));
  else if (hint) lines.push(...say(hint));
  const sample = (calls: readonly ToolCall[]) =>
    `${plural(calls.length, "call")}, such as "${clip(callInBrief(calls[0] as ToolCall), 60)}"`;
  if (denied.length > 0)
    lines.push(...say(`The policy denied ${sample(denied)}. See --approve and --allow.`));
  if (unapproved.length > 0)
    lines.push(...say(`It ran ${sample(unapproved)}, unasked and against the policy.`));
  if (check && !check.passed && !error && result.outcome !== "cancelled") {
    lines.push(
      ...say(check.altered ? "Without those changes, the check failed." : "The check failed."),
      ...checkLines(check, { style, columns }),
    );
  }
  return lines;
}
