import { probeAgent } from "@rollcall/acp-probe";
import {
  connectOptions,
  defineEngine,
  type EngineOptions,
  type EngineProfile,
} from "@rollcall/engine-profiles";
import { diagnose } from "../../setup/doctor/diagnose.js";
import type { Setup } from "../../setup/load-setup.js";
import { envFromWire } from "../contract/env.js";
import type { Launch } from "../contract/launch.js";
import { finishing, type ServiceOf, type Worker } from "./worker.js";

export function engineService(worker: Worker): ServiceOf<"engine"> {
  return {
    async "engine/probe"(launch, signal) {
      const { profile, options } = readLaunch(launch, worker.setup());
      const cwd = options.cwd ?? worker.tempDir;
      return finishing(worker, connectOptions(profile, { ...options, cwd, signal }).then(probeAgent));
    },
    "engine/diagnose"(launch, signal) {
      const { profile, options } = readLaunch(launch, worker.setup());
      return finishing(worker, diagnose(profile, { ...options, signal }));
    },
  };
}

export function readLaunch(launch: Launch, setup: Setup): { profile: EngineProfile; options: EngineOptions } {
  const options = { ...launch.options, env: envFromWire(launch.options.env), stateDir: setup.stateDir };
  return { profile: chooseProfile(launch, setup), options };
}

/** The host knows best where its engines are, so its own profile comes first. */
function chooseProfile({ id, definition }: Launch, setup: Setup): EngineProfile {
  if (!definition || setup.engines.some((engine) => engine.id === id)) return setup.engine(id ?? "");
  const { label = id ?? definition.command, env } = definition;
  return defineEngine({ ...definition, id: id ?? "custom", label, env: envFromWire(env) });
}
