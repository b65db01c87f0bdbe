import { dirname, join, resolve } from "node:path";
import { type Approve, type Prices, RollcallError } from "@rollcall/acp-client";
import { withoutDeadRules } from "@rollcall/acp-client/internal";
import { engines as builtIn, type EngineProfile } from "@rollcall/engine-profiles";
import {
  lookUp,
  type Masker,
  readUserFile,
  refuseUnknownOptions,
  secretsOfSettings,
} from "@rollcall/helpers";
import envPaths from "env-paths";
import { suggest } from "./config/explain.js";
import type { ParsedConfig } from "./config/parse.js";
import type { ConfiguredSettings, Defaults } from "./config/schema.js";
import { type KnownEngine, mergeEngines, toEngineId } from "./merge-engines.js";

export interface SetupOptions {
  /** A config file, which must exist, in place of the user's. `false` reads none. */
  config?: string | false;
  /** Plugin modules beside the config's: paths relative to the working folder, or package names. */
  plugins?: readonly string[];
  /** Further engines that count as built in. */
  engines?: readonly EngineProfile[];
  /** How long a plugin may take to load. Default: 10 seconds. */
  pluginTimeoutMs?: number;
  /** Is told of every credential in the config, and in each plan that is made from this setup. */
  masker?: Masker;
}

const optionNames: Record<Exclude<keyof SetupOptions, "masker">, true> = {
  config: true,
  plugins: true,
  engines: true,
  pluginTimeoutMs: true,
};

export interface Setup extends Pick<SetupOptions, "masker"> {
  /** What it was loaded from, so that an owner process can load the same. */
  readonly source?: Omit<SetupOptions, "masker">;
  /** The config file, or where one would be read from. */
  readonly configFile: string;
  readonly configFound: boolean;
  /** For conversations and engines' private homes. It may not exist yet. */
  readonly stateDir: string;
  readonly defaults: Readonly<Defaults>;
  /** `defaults.approve`, with the rules for folders that this machine lacks and a host may have. */
  readonly approveOnHosts?: Approve;
  readonly prices?: Prices;
  readonly engines: readonly KnownEngine[];
  /** By engine id: the config's model, endpoint and so on, which `planSession` applies. */
  readonly engineSettings: Readonly<Record<string, ConfiguredSettings>>;
  /** Each host's argv prefix, by name. */
  readonly hosts: Readonly<Record<string, readonly string[]>>;
  /** Those that loaded, each with its module's file. */
  readonly plugins: readonly { name: string; path: string }[];
  /** Plugins that did not load, config entries that may have needed them, and rules that can never match. All else works. */
  readonly problems: readonly RollcallError[];
  /** What a later run of Rollcall would obey, and the settings of every known engine. No agent may edit these unasked. */
  readonly protectedPaths: readonly string[];
  /** The key in `ROLLCALL_API_KEY`. */
  apiKey(): string | undefined;
  /** Throws `unknown-engine`, with a suggestion. */
  engine(id: string): KnownEngine;
  /** The host's argv prefix. Throws `unknown-host`, with a suggestion. */
  host(name: string): readonly string[];
}

/** Reads the config and loads the plugins. Rejects with `invalid-config`; a bad plugin is one of `problems`. */
export async function loadSetup({ masker, ...options }: SetupOptions = {}): Promise<Setup> {
  refuseUnknownOptions(options, optionNames, "a setup");
  const { stateDir, configFile: usual } = locations();
  const configFile = options.config ? resolve(options.config) : usual;
  const parsed = options.config === false ? undefined : await readConfig(configFile, !!options.config);
  const { defaults = {}, engines: entries = {}, hosts = {}, plugins: modules = [] } = parsed?.config ?? {};

  const sources = [
    ...modules.map((module) => ({ module, folder: dirname(configFile) })),
    ...(options.plugins ?? []).map((module) => ({ module, folder: process.cwd() })),
  ];
  const { plugins, problems } =
    sources.length > 0
      ? await (await import("./plugins/load.js")).loadPlugins(sources, options.pluginTimeoutMs)
      : { plugins: [], problems: [] };

  const { engines, faults } = mergeEngines({
    builtIn: [...builtIn, ...(options.engines ?? [])],
    plugins: plugins.flatMap((plugin) => plugin.engines),
    entries,
  });
  const find = (id: string) => engines.get(id) ?? engines.get(toEngineId(id));
  if (defaults.engine !== undefined && !find(defaults.engine)) {
    const hint = suggest(defaults.engine, [...engines.keys()]);
    faults.push({ path: ["defaults", "engine"], problem: "names no known engine", hint });
  }
  const errors = parsed ? faults.map((fault) => parsed.errorAt(fault)) : [];
  // A failed plugin may have held the missing engine, and it must cost no other.
  if (errors[0] && problems.length === 0) throw errors[0];

  const [here, onHosts] = [true, false].map(
    (sharesDisk) => defaults.approve && withoutDeadRules(defaults.approve, { sharesDisk }),
  );
  for (const fault of here?.faults ?? []) {
    const hint =
      "Correct it. Until then it is left out, except that a deny rule for several commands denies the first.";
    const error = parsed?.errorAt({
      path: ["defaults", "approve"],
      problem: `has a bad rule: ${fault}`,
      hint,
    });
    if (error) errors.push(error);
  }

  const known = [...engines.values()];
  masker?.add(known.flatMap(secretsOfSettings));
  return {
    source: options,
    masker,
    protectedPaths: [
      configFile,
      usual,
      stateDir,
      ...plugins.map(({ path }) => path),
      ...known.flatMap((engine) => engine.protectedPaths ?? []),
    ],
    apiKey: () => process.env.ROLLCALL_API_KEY?.trim() || undefined,
    configFile,
    configFound: parsed !== undefined,
    stateDir,
    defaults: here ? { ...defaults, approve: here.approve } : defaults,
    approveOnHosts: onHosts?.approve,
    prices: parsed?.config.prices,
    engines: known,
    engineSettings: Object.fromEntries(
      Object.entries(entries).map(([name, entry]) => [toEngineId(name), entry]),
    ),
    hosts,
    plugins,
    problems: [...problems, ...errors],
    engine(id) {
      const engine = find(id);
      if (engine) return engine;
      const hint = [...problems.map(({ message }) => `${message}.`), suggest(id, [...engines.keys()])];
      throw new RollcallError("unknown-engine", `There is no engine "${id}"`, { hint: hint.join(" ") });
    },
    host(name) {
      const prefix = lookUp(hosts, name);
      if (prefix) return prefix;
      const names = Object.keys(hosts);
      const hint = names.length > 0 ? suggest(name, names) : `Add it under "hosts" in ${configFile}.`;
      throw new RollcallError("unknown-host", `There is no host "${name}"`, { hint });
    },
  };
}

/** For a program that reads no config and no `ROLLCALL_API_KEY`. It has the built-in engines, and no hosts. */
export function emptySetup(stateDir: string): Setup {
  const engines = builtIn.map((profile) => ({ ...profile, origin: "built-in" }));
  return {
    configFile: locations().configFile,
    configFound: false,
    stateDir: resolve(stateDir),
    defaults: {},
    engines,
    engineSettings: {},
    hosts: {},
    plugins: [],
    problems: [],
    protectedPaths: [],
    apiKey: () => undefined,
    engine(id) {
      const engine = engines.find((each) => each.id === id);
      if (engine) return engine;
      throw new RollcallError("unknown-engine", `There is no engine named ${id}`);
    },
    host(name) {
      throw new RollcallError(
        "invalid-option",
        `Reaching the host ${name} needs the option setup or connect`,
      );
    },
  };
}

async function readConfig(file: string, required: boolean): Promise<ParsedConfig | undefined> {
  const text = await readUserFile(file, "invalid-config");
  // Without a config, the parser and the schema are never loaded.
  if (text !== undefined) return (await import("./config/parse.js")).parseConfig(text, file);
  if (required) throw new RollcallError("invalid-config", `Cannot read ${file}: there is no such file`);
  return undefined;
}

/** Where the user's config file and our state live. `ROLLCALL_HOME` moves both. */
function locations(): { configFile: string; stateDir: string } {
  const home = process.env.ROLLCALL_HOME;
  const { config, data } = home
    ? { config: resolve(home), data: resolve(home, "state") }
    : envPaths("rollcall", { suffix: "" });
  return { configFile: join(config, "config.jsonc"), stateDir: data };
}
