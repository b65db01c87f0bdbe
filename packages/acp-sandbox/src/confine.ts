import { rm } from "node:fs/promises";
import { join } from "node:path";
import type { Confinement, Sandbox } from "@rollcall/acp-client";
import type { Plan } from "./messages.js";
import { planFiles } from "./plan/files.js";
import { blockedNotice, checkHosts, hostsOfUrls } from "./plan/hosts.js";
import { checkRequirements } from "./requirements.js";
import { RunningSandbox } from "./running-sandbox.js";
import { createPrivateFolder, programsFolder, SupervisorProcess } from "./supervisor-process.js";
import type { ConfineOptions } from "./types.js";

/** Describes a sandbox, for the `confinement` option of `connect`. Nothing is started yet. */
export function confine(options: ConfineOptions = {}): Confinement {
  const allowedHosts = checkHosts(options.allowHosts ?? []);
  const tempVariables = ["TMPDIR", "TMP", "TEMP", ...(options.tempVariables ?? [])];
  const cacheVariables = ["XDG_CACHE_HOME", ...(options.cacheVariables ?? [])];
  return {
    async start({ onNotice } = {}): Promise<Sandbox> {
      checkRequirements();
      const hosts = [...allowedHosts, ...(await hostsOfUrls(options.urls ?? []))];
      const folder = await createPrivateFolder();
      const temp = join(folder, "tmp");
      const cache = options.cacheDir ?? join(temp, ".cache");
      let plan: Plan;
      try {
        plan = { ...(await planFiles(options, { temp, cache, programs: programsFolder })), hosts };
      } catch (error) {
        await rm(folder, { recursive: true });
        throw error;
      }
      const supervisor = new SupervisorProcess(plan, folder, (host, port) => {
        if (!options.quietHosts?.includes(host)) onNotice?.(blockedNotice(host, port));
      });
      return new RunningSandbox(supervisor, plan).open({
        ...Object.fromEntries(tempVariables.map((name) => [name, temp])),
        // The user's own caches stay read-only, since they hold code that runs later, outside the sandbox.
        ...Object.fromEntries(cacheVariables.map((name) => [name, cache])),
        npm_config_cache: join(cache, "npm"),
      });
    },
  };
}

/** Starts an empty sandbox and closes it. Rejects with `sandbox-unavailable`, whose hint says what to install. */
export async function checkSandbox(): Promise<void> {
  const sandbox = await confine({ cwd: programsFolder, readOnly: true }).start();
  await sandbox.close();
}
