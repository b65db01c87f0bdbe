// The user's own caches stay read-only, since they hold code that runs later, outside the sandbox. So each tool gets
// a private cache, and its settings without the logins.
//
// In a path, `~` is the home folder and `$NAME` is a variable. A path whose variable is not set is left out.
// In a value, `{cache}` is the private cache and `{temp}` is the private temporary folder.
import { lineSettings, mavenSettings, npmSettings } from "./without-secrets.js";

type Variables = Readonly<Record<string, string>>;

export interface Toolchain {
  variables?: Variables;
  /** Added to the end of what the variable holds already. */
  options?: Variables;
  settings?: {
    /** All of these are hidden. The tool is given the first that exists. */
    paths: readonly string[];
    clean(this: void, text: string): string;
    /** Variables that name the clean copy. */
    variables?: readonly string[];
    /** Where a tool that has no such variable looks for it. */
    copyTo?: string;
    /** Adds what the tool needs in the sandbox to that copy, whether or not the user has settings. */
    complete?(this: void, text: string): string;
  };
  /**
   * A store whose path the tool records in the project, and insists on. So on Linux each folder in the user's store is
   * covered with a private one, apart from what it has at `keep`. `{store}` is that path, or else one in the cache.
   */
  store?: { paths: readonly string[]; keep: string };
  /** Only for a project that has this file. */
  project?: {
    marker: string;
    variables?: Variables;
    /** The user's downloads are linked into the cache, so what builds offline outside does so inside. */
    downloads?: readonly { from: readonly string[]; to: string; only?: RegExp }[];
  };
  /** For a subfolder of a repository, where the tool would write in the folder above that has one of the markers. */
  above?: { markers: readonly string[]; scratch?: readonly string[]; variables?: Variables };
}

const cargoHomes = (name: string) => [`$CARGO_HOME/${name}`, `~/.cargo/${name}`];
const configFolders = (name: string) => [`$XDG_CONFIG_HOME/${name}`, `~/.config/${name}`];

/** Maven takes a proxy's login from its settings alone. The runtime sets these variables for another tool. */
const mavenProxies = ["http", "https"].map(
  (protocol) => `<proxy>
  <id>sandbox-${protocol}</id><protocol>${protocol}</protocol>
  <host>127.0.0.1</host><port>{proxy-port}</port><nonProxyHosts>localhost|127.0.0.1</nonProxyHosts>
  <username>\${env.CLOUDSDK_PROXY_USERNAME}</username><password>\${env.CLOUDSDK_PROXY_PASSWORD}</password>
</proxy>`,
);
const mavenAdditions = `<localRepository>\${env.MAVEN_USER_HOME}/repository</localRepository>
<proxies>${mavenProxies.join("")}</proxies>`;

export const toolchains: Readonly<Record<string, Toolchain>> = {
  system: { variables: { TMPDIR: "{temp}", TMP: "{temp}", TEMP: "{temp}", XDG_CACHE_HOME: "{cache}" } },
  zsh: { variables: { TMPPREFIX: "{temp}/zsh" } },
  npm: {
    variables: {
      npm_config_cache: "{cache}/npm",
      NPM_CONFIG_CACHE: "{cache}/npm",
      // Even `npm test` would ask the registry for a newer npm, and the user would be told to allow that host.
      npm_config_update_notifier: "false",
    },
    settings: {
      paths: ["$npm_config_userconfig", "$NPM_CONFIG_USERCONFIG", "~/.npmrc"],
      clean: npmSettings,
      variables: ["npm_config_userconfig", "NPM_CONFIG_USERCONFIG"],
    },
  },
  pnpm: {
    variables: { pnpm_config_store_dir: "{store}", pnpm_config_state_dir: "{cache}/pnpm-state" },
    settings: { paths: [...configFolders("pnpm/rc"), "~/Library/Preferences/pnpm/rc"], clean: npmSettings },
    store: {
      paths: [
        "$pnpm_config_store_dir",
        "$npm_config_store_dir",
        "$PNPM_HOME/store",
        "$XDG_DATA_HOME/pnpm/store",
        "~/.local/share/pnpm/store",
      ],
      // Global packages, and other versions of pnpm, run from there.
      keep: "links",
    },
    // Before version 11 it reads npm's variables, and npm warns of those that it does not know.
    project: { marker: "pnpm-lock.yaml", variables: { npm_config_store_dir: "{store}" } },
  },
  yarn: {
    variables: { YARN_GLOBAL_FOLDER: "{cache}/yarn-global" },
    settings: { paths: ["~/.yarnrc.yml", "~/.yarnrc"], clean: lineSettings },
  },
  bun: {
    variables: { BUN_INSTALL_CACHE_DIR: "{cache}/bun" },
    settings: { paths: ["$XDG_CONFIG_HOME/.bunfig.toml", "~/.bunfig.toml"], clean: lineSettings },
  },
  // Vite bundles its config file into the nearest `node_modules`.
  vite: {
    above: {
      markers: ["node_modules/vite", "node_modules/vitest", "node_modules/.bin/vitest"],
      scratch: ["node_modules/.vite-temp"],
    },
  },
  turbo: { above: { markers: ["turbo.json"], variables: { TURBO_CACHE_DIR: "{temp}/turbo" } } },
  pip: {
    variables: { PIP_CACHE_DIR: "{cache}/pip" },
    settings: {
      paths: [
        "$PIP_CONFIG_FILE",
        ...configFolders("pip/pip.conf"),
        "~/Library/Application Support/pip/pip.conf",
        "~/.pip/pip.conf",
      ],
      clean: lineSettings,
      variables: ["PIP_CONFIG_FILE"],
    },
  },
  uv: {
    variables: { UV_CACHE_DIR: "{cache}/uv" },
    settings: { paths: configFolders("uv/uv.toml"), clean: lineSettings },
  },
  cargo: {
    variables: { CARGO_HOME: "{cache}/cargo" },
    settings: {
      paths: [...cargoHomes("config.toml"), ...cargoHomes("config")],
      clean: lineSettings,
      copyTo: "{cache}/cargo/config.toml",
    },
    project: {
      marker: "Cargo.toml",
      downloads: ["cache", "index"].map((name) => ({
        from: cargoHomes(`registry/${name}`),
        to: `{cache}/cargo/registry/${name}`,
      })),
    },
    above: { markers: ["Cargo.lock"], variables: { CARGO_TARGET_DIR: "{temp}/target" } },
  },
  java: { options: { JAVA_TOOL_OPTIONS: "-Djava.io.tmpdir={temp}" } },
  maven: {
    variables: { MAVEN_USER_HOME: "{cache}/maven" },
    // The one way to move its settings that every version takes.
    options: { MAVEN_OPTS: "-Duser.home={temp}/.maven" },
    settings: {
      paths: ["~/.m2/settings.xml"],
      clean: mavenSettings,
      copyTo: "{temp}/.maven/.m2/settings.xml",
      complete: (text) =>
        (text.includes("</settings>") ? text : "<settings></settings>")
          .replace(/<!--[\s\S]*?-->|<(proxies|localRepository)(?:\s*\/>|>[\s\S]*?<\/\1>)/g, "")
          .replace("</settings>", () => `${mavenAdditions}</settings>`),
    },
    project: {
      marker: "pom.xml",
      // A snapshot is overwritten when it is built again, which a link would not allow.
      downloads: [
        {
          from: ["~/.m2/repository"],
          to: "{cache}/maven/repository",
          only: /(?<!-SNAPSHOT[^/]*)\.(jar|pom)$/,
        },
      ],
    },
  },
  gradle: { variables: { GRADLE_USER_HOME: "{cache}/gradle" } },
  go: {
    variables: { GOMODCACHE: "{cache}/go/mod", GOCACHE: "{cache}/go/build" },
    project: {
      marker: "go.mod",
      downloads: [
        {
          from: ["$GOMODCACHE", "$GOPATH/pkg/mod", "~/go/pkg/mod"].map(
            (folder) => `${folder}/cache/download`,
          ),
          to: "{cache}/go/mod/cache/download",
          only: /\.(zip|ziphash|mod|info)$/,
        },
      ],
    },
  },
};
