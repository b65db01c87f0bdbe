import type { Confinement, Sandbox } from "@rollcall/acp-client";
import { Notices } from "./notices.js";
import { checkHosts } from "./plan/hosts.js";
import { planSandbox } from "./plan/plan.js";
import { checkRequirements } from "./requirements.js";
import { RunningSandbox } from "./running-sandbox.js";
import { Search } from "./search.js";
import { createPrivateFolder, programsFolder, SupervisorProcess } from "./supervisor-process.js";
import type { ConfineOptions } from "./types.js";

/** Describes a sandbox, for the `confinement` option of `connect`. Nothing is started yet. */
export function confine(options: ConfineOptions = {}): Confinement {
  checkHosts(options.allowHosts ?? []);
  return {
    async start({ commandLine = [], ...listeners } = {}): Promise<Sandbox> {
      checkRequirements();
      const folder = await createPrivateFolder();
      const supervisor = new SupervisorProcess(folder);
      const all = { ...options, commandLine: [...(options.commandLine ?? []), ...commandLine] };
      const { plan, setup } = await planSandbox(all, { folder, programs: programsFolder }).catch(
        async (error: unknown) => {
          await supervisor.stop();
          throw error;
        },
      );
      const notices = new Notices(plan, options.quietHosts ?? [], listeners);
      supervisor.start(plan, await Search.first(plan.protection), (message) =>
        notices.fromSupervisor(message),
      );
      notices.checkProxy();
      return new RunningSandbox(supervisor, plan, notices).open(setup);
    },
  };
}

/** Starts an empty sandbox and closes it. Rejects with `sandbox-unavailable`, whose hint says what to install. */
export async function checkSandbox(): Promise<void> {
  const sandbox = await confine({ cwd: programsFolder, readOnly: true }).start();
  await sandbox.close();
}
