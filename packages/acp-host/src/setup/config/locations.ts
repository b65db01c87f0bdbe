import { join, resolve } from "node:path";
import envPaths from "env-paths";

/** Where the user's config file and our state live. `ROLLCALL_HOME` moves both. */
export function locations(): { configFile: string; stateDir: string } {
  const home = process.env.ROLLCALL_HOME;
  const { config, data } = home
    ? { config: resolve(home), data: resolve(home, "state") }
    : envPaths("rollcall", { suffix: "" });
  return { configFile: join(config, "config.jsonc"), stateDir: data };
}
