import {
  type EngineReport,
  readRecipe,
  type VerifyOptions,
  type VerifyProgress,
  verifyEngines,
} from "@rollcall/acp-verify";
import type { EngineProfile } from "@rollcall/engine-profiles";
import { refuseUrl } from "@rollcall/helpers";
import { readVariable } from "../launch/flags.js";
import { stderr } from "../output/channel.js";
import { duration, plural } from "../output/layout.js";
import { createLive } from "../output/live.js";
import { plainLine } from "../output/plain.js";
import { usageError } from "../program/errors.js";
import { interruptible } from "../program/interrupts.js";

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
  const options = {
    env,
    checks,
    concurrency,
    protocolVersion,
    recipes: await recipesFor(engines, flags.recipe),
    transcripts,
    timeoutMs: timeout && timeout * 1000,
  };
  const progress = showProgress(engines.length);
  return interruptible(({ cancel: signal }) =>
    verifyEngines(engines, { ...options, onProgress: progress.update, signal }),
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
