import type { EngineProfile } from "@rollcall/engine-profiles";
import { ResolveError, resolveExecutable } from "@rollcall/executable-resolver";

/** Where an engine is on this machine, without starting it. `problem` is why one that is here cannot start. */
export function locate(engine: EngineProfile): { installed: boolean; path?: string; problem?: string } {
  const { command, install } = engine;
  const env = { ...process.env, ...engine.env };
  try {
    const { path } = resolveExecutable({
      command,
      env,
      dirs: install?.dirs,
      npmPackage: install?.npmPackage,
    });
    return { installed: true, path };
  } catch (error) {
    if (!(error instanceof ResolveError)) throw error;
    return error.code === "not-installed"
      ? { installed: false }
      : { installed: true, problem: error.message };
  }
}
