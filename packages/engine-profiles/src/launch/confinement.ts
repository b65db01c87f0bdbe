import { mkdir } from "node:fs/promises";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import type { Confinement, ConnectOptions } from "@rollcall/acp-client";
import { confine, type SandboxSettings } from "@rollcall/acp-sandbox";
import { childEnvironment, RollcallError } from "@rollcall/acp-transport";
import { sandboxSchema } from "../define/sandbox-schema.js";
import { engines } from "../engines/list.js";
import type { EngineOptions, EngineProfile, SandboxNeeds } from "../profile.js";

type Environment = Readonly<Record<string, string | undefined>>;

/** What is hidden of a state folder: the one in use, and those that the command uses by default. */
const privateState = ["conversations", "engines"];
const usualStateFolders = [
  "$ROLLCALL_HOME/state",
  "$XDG_DATA_HOME/rollcall",
  "~/.local/share/rollcall",
  "~/Library/Application Support/rollcall",
];

/** The sandbox for an engine that is started with these options. */
export async function confineEngine(
  profile: EngineProfile,
  launch: ConnectOptions,
  { sandbox, endpoint, stateDir }: Pick<EngineOptions, "sandbox" | "endpoint" | "stateDir">,
): Promise<Confinement> {
  const { error } = sandboxSchema().safeParse(sandbox);
  if (error)
    throw new RollcallError("invalid-option", `\`sandbox\` is not valid: ${error.issues[0]?.message}`);
  const settings: SandboxSettings = typeof sandbox === "object" ? sandbox : {};
  const needs = needsOf(profile);
  const { env } = childEnvironment(launch);
  const state = stateDir === undefined ? undefined : await prepareState(resolve(stateDir), profile.id);
  const ownUrls = (needs.urlVariables ?? []).flatMap((name) => env[name] || []);
  return confine({
    ...settings,
    cwd: launch.cwd,
    env,
    allowHosts: [...(endpoint ? [] : (needs.hosts ?? [])), ...(settings.allowHosts ?? [])],
    urls: endpoint ? [endpoint.url] : ownUrls,
    quietHosts: needs.quietHosts,
    dataFolders: (needs.folders ?? []).flatMap(({ paths, ...rest }) => {
      const [path] = expand(paths, env);
      return path === undefined ? [] : { path, ...rest };
    }),
    // Sandboxes in one workspace share their placeholders, so each must suit every engine.
    configFiles: [...engines, profile].flatMap((engine) => engine.sandbox?.configFiles ?? []),
    expectedFiles: needs.expectedFiles,
    protectedPaths: launch.protectedPaths,
    hiddenPaths: [...loginsOf([...engines, profile], [env, process.env]), ...(state?.hidden ?? [])],
    neededPaths: [
      ...expand([...(needs.reads ?? []), ...(profile.install?.dirs ?? [])], env),
      ...(state?.own ?? []),
    ],
    cacheDir: state?.cache,
    tempVariables: needs.tempVariables,
    cacheVariables: needs.cacheVariables,
  });
}

/** Every place where one of these engines may keep a login, or Rollcall a conversation. The sandbox leaves out those that it has to write. */
function loginsOf(profiles: readonly EngineProfile[], environments: readonly Environment[]): string[] {
  const paths = profiles
    .map(needsOf)
    .flatMap(({ folders = [], reads = [] }) => [...folders.flatMap((folder) => folder.paths), ...reads]);
  const ofRollcall = usualStateFolders.flatMap((folder) => privateState.map((name) => `${folder}/${name}`));
  return environments.flatMap((env) => expand([...paths, ...ofRollcall], env));
}

/** An engine that declares nothing most likely keeps its login in the home folder, under its protected names. */
function needsOf({ sandbox, protectedPaths = [] }: EngineProfile): SandboxNeeds {
  return sandbox ?? { reads: protectedPaths.map((path) => (/^[~/]/.test(path) ? path : `~/${path}`)) };
}

/** Fills in a leading `~` or `$NAME`, and drops the paths whose variable is not set. */
function expand(paths: readonly string[], env: Environment): string[] {
  return paths.flatMap((path) => {
    const [start = "", name] = /^~(?=\/|$)|^\$(\w+)/.exec(path) ?? [];
    if (start === "") return path;
    const value = name ? env[name] : env.HOME || homedir();
    return value ? value + path.slice(start.length) : [];
  });
}

/** Only what exists can be hidden, and a conversation may be stored while the sandbox runs. */
async function prepareState(stateDir: string, id: string) {
  const hidden = privateState.map((name) => join(stateDir, name));
  // A state folder that cannot be written is reported when the cache is created in it.
  await Promise.allSettled(hidden.map((folder) => mkdir(folder, { recursive: true, mode: 0o700 })));
  const own = join(stateDir, "engines", id);
  return { hidden, own: [join(own, "settings"), join(own, "home")], cache: join(own, "sandbox-cache") };
}
