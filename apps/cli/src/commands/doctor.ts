import { existsSync } from "node:fs";
import { RollcallError } from "@rollcall/acp-client";
import type { Diagnosis, Host } from "@rollcall/acp-host";
import type { SessionPlan } from "@rollcall/acp-host/setup";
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
    const found = plans.map(async (plan) => ({
      ...(await (target ? host.diagnose(plan.engine, plan.engineOptions) : examineOneOfAll(host, plan))),
      engine: plan.engine.id,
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

/** The shell's key is for one vendor, and goes to none. What one engine refuses is its own answer, and stops no other. */
async function examineOneOfAll(host: Host, { engine, engineOptions }: SessionPlan): Promise<Diagnosis> {
  const isFromShell = engineOptions.apiKey === process.env.ROLLCALL_API_KEY?.trim();
  const options = isFromShell ? { ...engineOptions, apiKey: undefined } : engineOptions;
  try {
    return await host.diagnose(engine, options);
  } catch (error) {
    const refused =
      error instanceof RollcallError &&
      ["invalid-config", "invalid-option", "unsupported"].includes(error.code);
    if (!refused) throw error;
    const { id, label, command, args = [], limits = [] } = engine;
    const problem = { code: error.code, message: error.message, hint: error.hint };
    const unknown = { login: "unknown", withheld: [], models: [], modes: [], efforts: [] };
    return { engine: id, label, status: "failed", problem, command, args, limits, ...unknown };
  }
}

function exitCodeOf(diagnosis: Diagnosis | undefined): number {
  if (diagnosis?.status === "ready") return exitCodes.ok;
  return diagnosis?.status === "login-needed" ? exitCodes.login : exitCodes.unreachable;
}
