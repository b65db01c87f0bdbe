import { setMaxListeners } from "node:events";
import { existsSync } from "node:fs";
import type { Diagnosis } from "@rollcall/acp-host";
import { planSession } from "@rollcall/acp-host/setup";
import { diagnosisLines, setupLines } from "../doctor/report.js";
import { type EngineFlags, toRequest } from "../launch/flags.js";
import { enginesOn, reachHost } from "../launch/host.js";
import { readSetup } from "../launch/setup.js";
import { chooseTarget } from "../launch/target.js";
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
  const target = named ? chooseTarget(setup, { name, argv, host: flags.host }) : undefined;
  if (!target && flags.endpoint)
    throw usageError("--endpoint needs one engine to hand it to", "Name the engine.");
  // Opening a session is given minutes elsewhere, which nobody who asks what is wrong wants to wait.
  const limitMs = (flags.timeout ?? 60) * 1000;
  const timeouts = { sessionMs: limitMs, ...(flags.timeout !== undefined && { initializeMs: limitMs }) };

  const interrupts = watchInterrupts();
  const signal = interrupts.cancel;
  setMaxListeners(0, signal);
  const host = await reachHost(setup, flags.host, interrupts);
  const engines = target ? [target] : enginesOn(setup, host, flags.host);
  const live = createLive(stdout, (spinner) => [`${spinner} Examining ${plural(engines.length, "engine")}`]);
  if (!flags.json) live.start();

  const diagnoses = await Promise.all(
    engines.map(async (engine) => {
      const { engineOptions } = await planSession(setup, { ...toRequest(flags), engine, timeouts, signal });
      return { ...(await host.diagnose(engine, engineOptions)), engine: engine.id };
    }),
  ).finally(async () => {
    live.stop();
    await host.close();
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
