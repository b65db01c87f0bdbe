import type { ConnectOptions } from "@rollcall/acp-client";
import { type Inspection, inspectAgent } from "@rollcall/acp-probe";
import { childEnvironment, createMask } from "@rollcall/acp-transport";
import { connectOptions, type EngineOptions, type EngineProfile } from "@rollcall/engine-profiles";
import { measuredVersion } from "@rollcall/engine-profiles/internal";
import { ResolveError, resolveExecutable } from "@rollcall/executable-resolver";
import { createTemporaryFolder, secretsOfSettings } from "@rollcall/helpers";
import type { Diagnosis } from "./diagnosis.js";
import { findNode } from "./node-runtime.js";
import { packageVersion } from "./package-version.js";
import { examineSandbox } from "./sandbox.js";
import { verdict } from "./verdict.js";

/**
 * Starts the engine and opens a session, but never prompts. Without a `cwd` that is in an empty folder, since
 * an agent runs what a project's own settings name. It rejects only for options that the engine cannot take.
 */
export async function diagnose(profile: EngineProfile, options: EngineOptions = {}): Promise<Diagnosis> {
  if (options.cwd !== undefined) return examine(profile, await connectOptions(profile, options));
  const folder = createTemporaryFolder("rollcall-doctor-");
  return diagnose(profile, { ...options, cwd: folder.path }).finally(folder.remove);
}

async function examine(profile: EngineProfile, options: ConnectOptions): Promise<Diagnosis> {
  const { env, withheld, secrets } = childEnvironment(options);
  const mask = createMask([
    ...secrets,
    ...(options.secrets ?? []),
    ...secretsOfSettings({ args: options.args }),
  ]);
  const [installation, inspection, sandbox] = await Promise.all([
    // Behind a custom seam or a URL, the command is not on this disk.
    options.spawn || "transport" in options ? undefined : findInstallation(profile, options, env),
    inspectAgent(options),
    examineSandbox(),
  ]);
  const { version, ...session } = sessionFacts(inspection);
  return {
    engine: profile.id,
    label: profile.label,
    ...verdict(profile, inspection, installation?.node),
    command: options.command,
    args: (options.args ?? []).map(mask),
    ...installation,
    version: version ?? installation?.version,
    measuredVersion: measuredVersion(profile),
    ...session,
    loginCommand: options.dialect?.loginCommand,
    withheld,
    limits: profile.limits ?? [],
    sandbox,
  };
}

async function findInstallation(
  { install }: EngineProfile,
  { command, args, cwd, install: locations }: ConnectOptions,
  env: Readonly<Record<string, string>>,
): Promise<Pick<Diagnosis, "path" | "searched" | "node" | "version">> {
  try {
    const executable = resolveExecutable({ command, args, cwd, env, ...locations });
    return {
      path: executable.path,
      node: install?.minNode ? await findNode(executable, install.minNode) : undefined,
      version: install?.npmPackage && (await packageVersion(executable.path, install.npmPackage)),
    };
  } catch (error) {
    if (error instanceof ResolveError) return { searched: error.searched };
    throw error;
  }
}

function sessionFacts(inspection: Inspection) {
  if (!inspection.reachable) return { login: "unknown", models: [], modes: [], efforts: [] };
  const { agent, protocolVersion, login, model, models, mode, modes, effort, efforts } = inspection;
  return { version: agent?.version, protocolVersion, login, model, models, mode, modes, effort, efforts };
}
