import { dirname } from "node:path";
import { isatty } from "node:tty";
import {
  applyResult,
  type CompareResult,
  compare as compareEngines,
  smallestPassing,
} from "@rollcall/acp-task";
import { problemLines, type Row, tableLines, updateRow } from "../compare/table.js";
import { type SessionFlags, toSpec } from "../launch/flags.js";
import { readSetup } from "../launch/setup.js";
import { stderr, stdout } from "../output/channel.js";
import { jsonLine } from "../output/json.js";
import { joinLines } from "../output/layout.js";
import { createLive } from "../output/live.js";
import { plainLine } from "../output/plain.js";
import { usageError } from "../program/errors.js";
import { exitCodeFor, exitCodes } from "../program/exit-codes.js";
import { type Interrupts, watchInterrupts } from "../program/interrupts.js";
import { warn } from "../program/report.js";
import type { Invocation } from "../program/types.js";
import { describeChanges } from "../render/task.js";
import { checkUseOfStdin, namesEngine, readPrompt } from "../run/prompt.js";
import { flagNames, type LimitFlags, toLimits } from "../task/flags.js";

interface CompareFlags extends SessionFlags, LimitFlags {
  check?: string;
  apply?: boolean;
  copy?: string[];
  setup?: string;
  json?: boolean;
  timeout?: number;
}

export async function compare(invocation: Invocation<CompareFlags>): Promise<number> {
  const { flags } = invocation;
  const interrupts = watchInterrupts();
  // The agents and the copies are cleaned up however this process ends.
  interrupts.kill.addEventListener("abort", () => process.exit(exitCodeFor(interrupts.cancel.reason)));
  try {
    const results = await runEngines(invocation, interrupts);
    if (flags.json) stdout.write(jsonLine(results, 2));
    else printResults(results);
    interrupts.cancel.throwIfAborted();

    const best = smallestPassing(results);
    const canAsk = !flags.json && !flags.apply && isatty(0) && stderr.isTerminal;
    const chosen = canAsk
      ? await (await import("../compare/choose.js")).choosePatch(results, interrupts.cancel)
      : flags.apply && best;
    if (chosen) {
      await applyResult(chosen, flags.cwd);
      const applied = `Applied the patch of ${plainLine(chosen.engine)}: ${describeChanges(chosen.changes)}`;
      stderr.write(
        `${chosen.changes?.length ? applied : "No engine that passed changed anything, so nothing was applied"}.\n`,
      );
    } else if (flags.apply) warn("No engine passed, so nothing was applied.");
    return best ? exitCodes.ok : exitCodes.checkFailed;
  } finally {
    interrupts.release();
  }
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
      live.stop();
      warn(`${row.engine}: ${event.text}`);
      live.start();
    },
    optionNames: { ...flagNames, changes: "compare" },
  }).finally(() => live.stop());
}

function printResults(results: readonly CompareResult[]): void {
  const rows = results.map((result) => ({ engine: result.engine, activity: "", result }));
  const patchFile = results.find(({ changes }) => changes?.length)?.patchFile;
  const paragraphs = [
    tableLines(rows, stdout),
    ...results.map((result) => problemLines(result, stdout)),
    patchFile ? [`The patches are in ${dirname(patchFile)}`] : [],
  ];
  stdout.write(
    paragraphs
      .filter((lines) => lines.length > 0)
      .map(joinLines)
      .join("\n"),
  );
}
