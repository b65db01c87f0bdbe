import { resolve } from "node:path";
import type { ConnectOptions } from "@rollcall/acp-client";
import { isAgentUrl, isSecretValue, refuseUnknownOptions, withoutUndefined } from "@rollcall/helpers";
import { engines } from "../engines/list.js";
import { type EngineOptions, type EngineProfile, engineOptionNames } from "../profile.js";
import { checkHandover, keyHint } from "./handover.js";
import { privateFiles } from "./private-files.js";
import { countRunnerArguments } from "./runner.js";
import { safeStartFolder, untrustedCommands } from "./workspace-commands.js";
import { guardWorkspace } from "./workspace-guard.js";

/** The options with which `connect` and `probeAgent` start this engine. */
export async function connectOptions(
  profile: EngineProfile,
  options: EngineOptions = {},
): Promise<ConnectOptions> {
  refuseUnknownOptions(options, engineOptionNames, "an engine");
  if (isAgentUrl(profile.command))
    return (await import("../network/options.js")).networkOptions(profile, options);
  const { sandbox, ...others } = options;
  const sandboxed = sandbox !== undefined && sandbox !== false;
  const launch = await launchOptions(profile, others, sandboxed);
  if (!sandboxed) return launch;
  const { confineEngine } = await import("./confinement.js");
  return confineEngine(profile, launch, options);
}

async function launchOptions(
  profile: EngineProfile,
  options: EngineOptions,
  sandboxed: boolean,
): Promise<ConnectOptions> {
  const { bin, apiKey: givenKey, endpoint: givenEndpoint, stateDir, denyRead, ...caller } = options;
  const { apiKey, endpoint } = checkHandover(profile, { apiKey: givenKey, endpoint: givenEndpoint });
  const allArgs = caller.args ?? profile.args ?? [];
  // A profile may put flags first, and those are for the agent, not for `npx`.
  const runnerArgs = allArgs.slice(0, countRunnerArguments(bin ?? profile.command, allArgs));
  const args = allArgs.slice(runnerArgs.length);
  const cwd = resolve(caller.cwd ?? ".");
  // A caller who names the executable means that one, and no other copy.
  const install = bin === undefined ? installLocations(profile) : undefined;
  const command = bin ?? profile.command;
  const timeouts = { ...profile.timeouts, ...withoutUndefined(caller.timeouts ?? {}) };
  const launch = await profile.launch?.({
    cwd,
    program: { command, args: runnerArgs, install, timeouts },
    args,
    env: { ...process.env, ...profile.env, ...caller.env },
    apiKey,
    endpoint,
    sandboxed,
    guardsReads: Boolean(denyRead?.length),
    ...privateFiles(profile, { stateDir, apiKey }),
  });
  // The user's credentials for the vendor are not for another server.
  const ownVariables = [...(endpoint ? [] : (profile.passEnv ?? [])), ...(launch?.passEnv ?? [])];
  const env = { ...profile.env, ...caller.env, ...launch?.env };
  const passEnv = caller.passEnv === "all" ? "all" : [...ownVariables, ...(caller.passEnv ?? [])];
  const commands = untrustedCommands(launch?.workspaceCommands, cwd, env);
  const guard = guardWorkspace({
    profile,
    launch,
    commands,
    apiKey,
    endpoint,
    child: { env, passEnv },
    caller,
  });
  // Some engines read the settings of the folder in which they start, before any session opens.
  await guard.checkWorkspace?.(cwd);
  const readModel = launch?.dialect?.readModel ?? profile.dialect?.readModel;

  return {
    ...caller,
    command,
    args: [...runnerArgs, ...(launch?.args ?? args)],
    label: caller.label ?? profile.label,
    env,
    passEnv,
    secrets: [...(caller.secrets ?? []), ...(apiKey && isSecretValue(apiKey) ? [apiKey] : [])],
    install,
    protocolVersion: caller.protocolVersion ?? profile.protocolVersion,
    timeouts,
    files: caller.files ?? offOrDefault(profile.bridges?.files),
    terminal: caller.terminal ?? offOrDefault(profile.bridges?.terminal),
    protectedPaths: protectedPathsFor(profile, options),
    dialect: {
      unadvertised: profile.capabilities.unadvertised,
      keyHint: keyHint(profile, apiKey),
      startFolder: await safeStartFolder(cwd, commands),
      ...profile.dialect,
      ...launch?.dialect,
      ...guard,
      // An engine may offer no choice of models when it has an endpoint.
      ...(endpoint && { readModel: (id, end) => readModel?.(id, end) ?? id ?? endpoint.model }),
    },
  };
}

/** One agent can plant a command for another, so every engine's settings are protected, and the private homes too. */
function protectedPathsFor(
  profile: EngineProfile,
  { protectedPaths = [], stateDir }: EngineOptions,
): string[] {
  const settings = [...engines, profile].flatMap((engine) => engine.protectedPaths ?? []);
  return [...new Set([...settings, ...protectedPaths, ...(stateDir ? [resolve(stateDir, "engines")] : [])])];
}

function installLocations({ install }: EngineProfile): ConnectOptions["install"] {
  return (
    install && { dirs: install.dirs, npmPackage: install.npmPackage, hint: `Install it: ${install.command}` }
  );
}

/** A profile can only turn a bridge off: under a custom `spawn`, turning one on is the host's decision. */
function offOrDefault(bridge: boolean | undefined): false | undefined {
  return bridge === false ? false : undefined;
}
