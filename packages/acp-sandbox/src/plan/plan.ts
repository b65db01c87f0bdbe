import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Plan } from "../messages.js";
import type { ConfineOptions } from "../types.js";
import { checkHosts, hostsOfUrls, proxyExceptions } from "./hosts.js";
import { findPlace, type Place } from "./place.js";
import { planProtection } from "./protected.js";
import { planTools, type ToolPlan } from "./tools.js";
import { planView } from "./view.js";

/** What the caller sets up in a sandbox once it runs. */
export type Setup = Pick<ToolPlan, "variables" | "options" | "steps"> & { firstOnPath?: string };

/** Decides what can be read, written and reached. `folder` is the sandbox's private folder. */
export async function planSandbox(
  options: ConfineOptions,
  { folder, programs }: { folder: string; programs: string },
): Promise<{ plan: Plan; setup: Setup }> {
  const hosts = [...checkHosts(options.allowHosts ?? []), ...(await hostsOfUrls(options.urls ?? []))];
  const place = findPlace(options, folder);
  const tools = planTools(place);
  const { secrets, quarantine, ...view } = planView(options, place, tools, programs);
  const protection = await planProtection(options, place, { hidden: view.hidden, programs });
  const plan = {
    ...view,
    workspace: place.workspace,
    gitFolders: place.gitFolders,
    protection: { ...protection, secrets, quarantine },
    hosts,
    allowSockets: options.allowSockets === true,
  };
  return { plan, setup: setupOf(options, place, tools, plan) };
}

function setupOf(options: ConfineOptions, place: Place, tools: ToolPlan, plan: Plan): Setup {
  const { temp, cache, env, gitFolders, allowWrite } = place;
  const all = (names: readonly string[] = [], value: string) =>
    Object.fromEntries(names.map((name) => [name, value]));
  const canCommit = gitFolders.some((folder) => allowWrite.includes(folder));
  return {
    steps: tools.steps,
    firstOnPath: options.programs && writePrograms(join(place.folder, "bin"), options.programs),
    variables: {
      ...tools.variables,
      ...all(options.tempVariables, temp),
      ...all(options.cacheVariables, cache),
      ...all(["NO_PROXY", "no_proxy"], proxyExceptions(plan.hosts)),
      NODE_USE_ENV_PROXY: "1",
      ROLLCALL_SANDBOX: "1",
      // The service that checks certificates is out of reach, since it would fetch any URL that one names.
      ...(process.platform === "darwin" && !env.SSL_CERT_FILE && { SSL_CERT_FILE: "/etc/ssl/cert.pem" }),
    },
    // Git LFS stores a copy of each changed file that git looks at.
    options: { ...tools.options, ...(!canCommit && { GIT_CONFIG_PARAMETERS: `'lfs.storage=${temp}/.lfs'` }) },
  };
}

function writePrograms(folder: string, programs: Readonly<Record<string, string>>): string {
  mkdirSync(folder);
  for (const [name, text] of Object.entries(programs))
    writeFileSync(join(folder, name), text, { mode: 0o755 });
  return folder;
}
