import { existsSync } from "node:fs";
import type { Diagnosis } from "@rollcall/acp-host";
import { diagnosisLines, setupLines } from "../doctor/report.js";
import { type EngineFlags, refuseModelAlone, toSpec } from "../launch/flags.js";
import { withEachEngine } from "../launch/host.js";
import { readSetup } from "../launch/setup.js";
import { chooseTarget } from "../launch/target.js";
import { stdout } from "../output/channel.js";
import { jsonLine } from "../output/json.js";
import { joinLines, plural } from "../output/layout.js";
import { createLive } from "../output/live.js";
import { usageError } from "../program/errors.js";
import { exitCodes } from "../program/exit-codes.js";
import type { Invocation } from "../program/types.js";

interface DoctorFlags extends EngineFlags {
  json?: boolean;
  timeout?: number;
}

export async function doctor({ operands: [name], flags, argv }: Invocation<DoctorFlags>): Promise<number> {
  refuseModelAlone(flags, "Without it, doctor lists the engine's own.");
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

  const request = { ...toSpec(flags), timeouts };
  const diagnoses = await withEachEngine(setup, target ? [target] : [], request, (host, plans) => {
    const live = createLive(stdout, (spinner) => [`${spinner} Examining ${plural(plans.length, "engine")}`]);
    if (!flags.json) live.start();
    const found = plans.map(async ({ engine, engineOptions }) => ({
      ...(await host.diagnose(engine, engineOptions)),
      engine: engine.id,
    }));
    return Promise.all(found).finally(() => live.stop());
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
