import { type EngineOptions, type EngineProfile } from "@rollcall/engine-profiles";
import { runCheck } from "./check.js";
import type { CheckResult, Task } from "./types.js";

/** Runs one check, as often as it is needed, where the agent runs. */
export interface Checker {
  run(this: void): Promise<CheckResult>;
  close(this: void): Promise<void>;
}

/** The workspace, and how the agent is started in it. */
export interface CheckPlace {
  cwd: string;
  engine?: EngineProfile;
  engineOptions?: EngineOptions;
}

export async function openChecker(
  line: string,
  { checkTimeoutMs, signal }: Pick<Task, "checkTimeoutMs" | "signal" | "onEvent">,
  { cwd, engineOptions = {} }: CheckPlace,
): Promise<Checker> {
  const { env, passEnv, secrets, spawn } = engineOptions;
  return {
    run: () => runCheck(line, { cwd, env, passEnv, secrets, spawn, signal, timeoutMs: checkTimeoutMs }),
    close: async () => {},
  };
}
