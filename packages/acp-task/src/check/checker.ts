import { RollcallError } from "@rollcall/acp-client";
import { connectOptions, type EngineOptions, type EngineProfile } from "@rollcall/engine-profiles";
import type { CheckRun, Task } from "../types.js";
import { runCheck } from "./run-check.js";

/** Runs one check, as often as it is needed, where the agent runs. */
export interface Checker {
  /** `more` are variables for this run alone. */
  run(this: void, more?: Readonly<Record<string, string>>): Promise<CheckRun>;
  close(this: void): Promise<void>;
}

/** The workspace, and how the agent is started in it. */
export interface CheckPlace {
  cwd: string;
  engine?: EngineProfile;
  engineOptions?: EngineOptions;
}

/** The check runs code that the agent wrote, so it gets a sandbox with the same limits as the agent's. */
export async function openChecker(
  line: string,
  { checkTimeoutMs, signal, onEvent }: Pick<Task, "checkTimeoutMs" | "signal" | "onEvent">,
  { cwd, engine, engineOptions = {} }: CheckPlace,
): Promise<Checker> {
  const { env, passEnv, secrets, sandbox } = engineOptions;
  const launch = sandbox && engine ? await connectOptions(engine, { ...engineOptions, cwd }) : undefined;
  if (sandbox && !launch)
    throw new RollcallError("invalid-option", "A check in the sandbox needs the `engine`.");
  const box = await launch?.confinement?.start({
    commandLine: [line],
    onNotice: (notice) => onEvent?.({ type: "notice", ...notice }),
  });
  const spawn = box?.spawn ?? engineOptions.spawn;
  return {
    run: (more) =>
      runCheck(line, {
        cwd,
        env: { ...env, ...more },
        passEnv,
        secrets,
        spawn,
        signal,
        timeoutMs: checkTimeoutMs,
        // A protected path that the check has made must be gone before the next snapshot.
      }).finally(() => box?.sweep?.()),
    close: async () => box?.close(),
  };
}
