import { setMaxListeners } from "node:events";
import { existsSync } from "node:fs";
import { type Diagnosis, diagnose } from "@rollcall/acp-host";
import { diagnosisLines, setupLines } from "../doctor/report.js";
import { type EngineFlags, engineOptions } from "../launch/engine-options.js";
import { openMachine } from "../launch/machine.js";
import { readSetup } from "../launch/setup.js";
import { chooseEngine } from "../launch/target.js";
import { stdout } from "../output/channel.js";
import { jsonLine } from "../output/json.js";
import { joinLines, plural } from "../output/layout.js";
import { createLive } from "../output/live.js";
import { exitCodes, usageError } from "../program/exit-codes.js";
import { watchInterrupts } from "../program/interrupts.js";
import type { Invocation } from "../program/types.js";

interface DoctorFlags extends EngineFlags {
  json?: boolean;
  timeout?: number;
}

export async function doctor({ operands: [name], flags, argv }: Invocation<DoctorFlags>): Promise<number> {
  if (flags.model !== undefined && flags.endpoint === undefined)
    throw usageError(
      "--model names the model of an --endpoint",
      "Without it, doctor lists the engine's own.",
    );
  if (flags.cwd !== undefined && flags.host === undefined && !existsSync(flags.cwd))
    throw usageError(`The folder ${flags.cwd} does not exist`);
  const setup = await readSetup(flags);
  const named = name !== undefined || argv.length > 0;
  const target = named ? chooseEngine(setup, { name, argv, remote: flags.host !== undefined }) : undefined;
  if (!target && flags.endpoint)
    throw usageError("--endpoint needs one engine to hand it to", "Name the engine.");
  // Opening a session is given minutes elsewhere, which nobody who asks what is wrong wants to wait.
  const limitMs = (flags.timeout ?? 60) * 1000;
  const timeouts = { sessionMs: limitMs, ...(flags.timeout !== undefined && { initializeMs: limitMs }) };

  const interrupts = watchInterrupts();
  const signal = interrupts.cancel;
  setMaxListeners(0, signal);
  const machine = await openMachine(setup, flags.host, interrupts);
  const engines = target ? [target] : (machine.engines ?? setup.engines);
  const live = createLive(stdout, (spinner) => [`${spinner} Examining ${plural(engines.length, "engine")}`]);
  if (!flags.json) live.start();

  const examine = machine.diagnose ?? diagnose;
  const diagnoses = await Promise.all(
    engines.map(async (engine) => {
      const found = await examine(engine, { ...engineOptions(engine, flags, setup), timeouts, signal });
      return { ...found, engine: engine.id };
    }),
  ).finally(async () => {
    live.stop();
    await machine.close();
    interrupts.release();
    signal.throwIfAborted();
  });

  if (flags.json) stdout.write(jsonLine(diagnoses, 2));
  else {
    const heading = target || flags.host ? [] : [...setupLines(setup, stdout), ""];
    stdout.write(joinLines([...heading, ...diagnosisLines(diagnoses, { ...stdout, brief: !target })]));
  }
  if (target) return exitCodeOf(diagnoses[0]);
  const broken = setup.problems.length > 0 || diagnoses.some(({ status }) => status === "failed");
  return broken ? exitCodes.failed : exitCodes.ok;
}

function exitCodeOf(diagnosis: Diagnosis | undefined): number {
  if (diagnosis?.status === "ready") return exitCodes.ok;
  return diagnosis?.status === "login-needed" ? exitCodes.login : exitCodes.unreachable;
}
