import { mkdir } from "node:fs/promises";
import { join, resolve } from "node:path";
import type { ConnectOptions } from "@rollcall/acp-client";
import { findDenied, isFolder } from "@rollcall/acp-client/internal";
import {
  type ConfineOptions,
  confine,
  type DataFolder,
  expandPaths,
  type SandboxSettings,
} from "@rollcall/acp-sandbox";
import { childEnvironment, RollcallError } from "@rollcall/acp-transport";
import { sandboxSchema } from "../define/sandbox-schema.js";
import { engines } from "../engines/list.js";
import type { EngineOptions, EngineProfile, SandboxNeeds } from "../profile.js";

type Environment = Readonly<Record<string, string | undefined>>;
type Options = Pick<EngineOptions, "sandbox" | "endpoint" | "stateDir" | "denyRead">;

/** Hidden by name too, for a state folder that has to be visible because it is the workspace. */
const privateState = ["conversations", "engines"];
const usualStateFolders = [
  "$ROLLCALL_HOME/state",
  "$XDG_DATA_HOME/rollcall",
  "~/.local/share/rollcall",
  "~/Library/Application Support/rollcall",
];

/** The same launch, in a sandbox. */
export async function confineEngine(
  profile: EngineProfile,
  launch: ConnectOptions,
  options: Options,
): Promise<ConnectOptions> {
  const confinement = confine(await confineOptions(profile, launch, options));
  const variable = process.platform === "darwin" && !options.endpoint && profile.sandbox?.keychainVariable;
  const dialect = { ...launch.dialect, ...(options.denyRead?.length && { readsUnasked: false }) };
  if (!variable) return { ...launch, confinement, dialect };
  const hint = `The sandbox hides the keychain, and the login in it. Put a token in ${variable} instead.`;
  const keyHint = [hint, launch.dialect?.keyHint ?? []].flat().join("\n");
  return { ...launch, confinement, dialect: { ...dialect, keyHint } };
}

/** What an engine that is started with these options needs of its sandbox. */
export async function confineOptions(
  profile: EngineProfile,
  launch: ConnectOptions,
  { sandbox, endpoint, stateDir, denyRead = [] }: Options,
): Promise<ConfineOptions> {
  const { error } = sandboxSchema().safeParse(sandbox);
  if (error)
    throw new RollcallError("invalid-option", `\`sandbox\` is not valid: ${error.issues[0]?.message}`);
  const settings: SandboxSettings = typeof sandbox === "object" ? sandbox : {};
  const needs = needsOf(profile);
  const { env } = childEnvironment(launch);
  const state = stateDir === undefined ? undefined : resolve(stateDir);
  const own = state && join(state, "engines", profile.id);
  const inState = state ? privateState.map((name) => join(state, name)) : [];
  // Only what exists can be hidden, and a conversation may be stored while the sandbox runs.
  await Promise.allSettled(inState.map((folder) => mkdir(folder, { recursive: true, mode: 0o700 })));
  const usual = [env, process.env].flatMap((each) => expandPaths(usualStateFolders, each));
  const ownUrls = (needs.urlVariables ?? []).flatMap((name) => env[name] || []);
  const denied = (
    await Promise.all(denyRead.map((each) => findDenied(each, resolve(launch.cwd ?? "."))))
  ).flat();
  return {
    ...settings,
    cwd: launch.cwd,
    env,
    commandLine: [launch.command, ...(launch.args ?? [])],
    allowHosts: [...(endpoint ? [] : (needs.hosts ?? [])), ...(settings.allowHosts ?? [])],
    urls: endpoint ? [endpoint.url] : ownUrls,
    quietHosts: needs.quietHosts,
    dataFolders: (needs.folders ?? []).flatMap(({ paths, ...rest }) => {
      const [path] = expandPaths(paths, env);
      if (path === undefined) return [];
      return own && path.startsWith(`${own}/`) ? withAllSettings({ path, ...rest }) : { path, ...rest };
    }),
    programs: needs.programs,
    expectedFiles: needs.expectedFiles,
    protectedPaths: launch.protectedPaths,
    hiddenPaths: [...loginsOf([...engines, profile], [env, process.env]), ...denied],
    // A write in any other hidden folder would be lost in silence.
    stateFolders: [...usual, ...(state ? [state] : []), ...inState, ...denied.filter(isFolder)],
    neededPaths: [
      ...expandPaths([...(needs.reads ?? []), ...(profile.install?.dirs ?? [])], env),
      ...(own ? [join(own, "settings"), join(own, "home")] : []),
    ],
    cacheDir: own && join(own, "sandbox-cache"),
    quarantineDir: state && join(state, "quarantine"),
    tempVariables: needs.tempVariables,
    cacheVariables: needs.cacheVariables,
  };
}

/** A private home is ours, and many sandboxes share it. So each of its settings files is there, and read-only, from the start. */
function withAllSettings(folder: DataFolder): DataFolder {
  const files = (folder.protect ?? []).filter((name) => !name.endsWith("/"));
  const empty = Object.fromEntries(files.map((name) => [name, /\.jsonc?$/.test(name) ? "{}\n" : ""]));
  return { ...folder, defaults: { ...empty, ...folder.defaults } };
}

/** Every place where one of these engines may keep a login. The sandbox leaves out those that it has to write. */
function loginsOf(profiles: readonly EngineProfile[], environments: readonly Environment[]): string[] {
  const paths = profiles
    .map(needsOf)
    .flatMap(({ folders = [], reads = [] }) => [...folders.flatMap((folder) => folder.paths), ...reads]);
  return environments.flatMap((env) => expandPaths(paths, env));
}

/** An engine that declares nothing most likely keeps its login in the home folder, under its protected names. */
function needsOf({ sandbox, protectedPaths = [] }: EngineProfile): SandboxNeeds {
  return sandbox ?? { reads: protectedPaths.map((path) => (/^[~/]/.test(path) ? path : `~/${path}`)) };
}
