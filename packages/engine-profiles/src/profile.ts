import {
  type ConnectOptions,
  connectOptionNames,
  type DeclaredCapabilities,
  type Dialect,
  type Timeouts,
} from "@rollcall/acp-client";
import type { SandboxSettings } from "@rollcall/acp-sandbox";
import type { ModelApi, Recipe } from "./recipe.js";

export type { ModelApi };

/** A model server in place of the vendor's. `url` is the base URL as its API's own SDK takes it. */
export interface Endpoint {
  url: string;
  apiKey?: string;
  model?: string;
  /** Default: the engine's own. */
  api?: ModelApi;
}

/** What a caller asks of an engine. The other connect options pass through. */
export interface EngineOptions extends Omit<ConnectOptions, "command" | "dialect" | "install"> {
  /** The executable, in place of the profile's command. */
  bin?: string;
  apiKey?: string;
  endpoint?: Endpoint;
  /** Holds the private home of an engine that needs one. It must last for sessions to resume. */
  stateDir?: string;
  /** Confines the agent, and all that it starts, with the operating system. */
  sandbox?: boolean | SandboxSettings;
  /** The patterns of the policy's deny rules for `read`. The sandbox hides those files, and an engine that can asks before it reads. */
  denyRead?: readonly string[];
}

export const engineOptionNames: Record<keyof EngineOptions, true> = {
  bin: true,
  apiKey: true,
  endpoint: true,
  stateDir: true,
  sandbox: true,
  denyRead: true,
  ...connectOptionNames,
};

export interface LaunchContext {
  cwd: string;
  /** Starts the engine's program with no arguments of its own. */
  program?: Pick<ConnectOptions, "command" | "args" | "install" | "timeouts">;
  /** The caller's arguments, else the profile's. */
  args: readonly string[];
  /** Our environment, with the profile's and the caller's `env` over it. */
  env: Readonly<Record<string, string | undefined>>;
  /** The endpoint's key, else the caller's. */
  apiKey?: string;
  endpoint?: { url: string; api: ModelApi; model?: string };
  /** Whether it is about to run in the sandbox. */
  sandboxed?: boolean;
  /** Whether some files may not be read, so that it should ask before it reads any. */
  guardsReads?: boolean;
  /**
   * Creates this engine's private home with these files in it, and resolves with its path.
   * Every launch shares the home, so that sessions resume: the files must not differ between launches.
   */
  privateHome(this: void, files?: Readonly<Record<string, string>>): Promise<string>;
  /** Writes settings that differ between launches to a file of their own, and resolves with its path. */
  settingsFile(this: void, name: string, content: string): Promise<string>;
}

export interface LaunchSettings {
  /** In place of the context's. */
  args?: readonly string[];
  /** Laid over the profile's and the caller's. */
  env?: Readonly<Record<string, string | undefined>>;
  /** Laid over the profile's dialect. */
  dialect?: Dialect;
  /** Further credentials that it inherits, because the user's own settings need them: `NAME` or `PREFIX_*`. */
  passEnv?: readonly string[];
  /** Shown with the first prompt of each session. */
  warnings?: readonly string[];
  workspace?: WorkspaceSettings;
  workspaceCommands?: WorkspaceCommands;
}

/**
 * What in a repository makes the engine run a command without asking. A session is refused where there is any, unless
 * its policy allows every command or the user trusts the folder. The paths are looked for in the folders above too.
 */
export interface WorkspaceCommands {
  /** JSON, TOML or YAML files, which count if `keys` matches the dotted path of a value that they set. */
  settings?: readonly string[];
  keys?: RegExp;
  /** Files and folders that count whatever they hold. */
  programs?: readonly string[];
  /** It runs some as soon as it starts in the folder, before there is a session with a policy. */
  atStart?: boolean;
  /** The folders that the user has told the engine itself to trust. */
  trustedFolders?: readonly string[];
}

/** One of an engine's own settings files, parsed. */
export interface SettingsFile {
  path: string;
  values: Readonly<Record<string, unknown>>;
}

/** The settings that an engine takes from a repository. They are checked before each session opens. */
export interface WorkspaceSettings {
  /** JSON, TOML or `.env` files, which are looked for in the workspace and the folders above it. */
  files: readonly string[];
  /** Top-level keys that have no effect on this launch. */
  overridden?: readonly string[];
  /** The engine's own `passEnv`, which these files may not name, unlike what the user added to it. */
  ownVariables?: readonly string[];
  /** Names the setting by which a file chooses the server or the account. With a key or an endpoint, that is refused. */
  findRedirect?(file: SettingsFile): string | undefined;
  /** The credentials that a file needs without naming them: `NAME` or `PREFIX_*`. */
  impliedVariables?(file: SettingsFile): readonly string[];
}

/** Something that the engine itself cannot do, or does unasked. */
export interface EngineLimit {
  id: "any-model" | "loses-output" | "unasked-commands" | "no-exit-code" | "no-read-output" | (string & {});
  text: string;
}

type ReportTime = "during-turn" | "after-turn" | "never";
/** What an engine needs inside the sandbox. A path may start with `~` or `$VARIABLE`. */
export interface SandboxNeeds {
  /** The folders that it writes, which are hidden from other engines. */
  folders?: readonly {
    /** Where the folder can be. The first path whose variable is set counts. */
    paths: readonly string[];
    /** Its hooks and settings in there, which stay read-only. A folder's name ends in `/`. */
    protect?: readonly string[];
    /** The text of each of those files that it writes at its first start. A missing one is created. */
    defaults?: Readonly<Record<string, string>>;
  }[];
  /** Other files of its own, which it only reads. They are hidden from other engines too. */
  reads?: readonly string[];
  /** Scripts that go first on its PATH, by name, in place of programs that cannot run in the sandbox. */
  programs?: Readonly<Record<string, string>>;
  /** The variable that takes the place of a login in the macOS keychain, which is hidden. */
  keychainVariable?: string;
  /** Files that it fails without, if their folder exists and is read-only, and the text to create each with. */
  expectedFiles?: Readonly<Record<string, string>>;
  /** The hosts of its model and its login. An endpoint takes their place. */
  hosts?: readonly string[];
  /** Variables that name another server for its model. */
  urlVariables?: readonly string[];
  /** Hosts that it asks for on its own and can do without, as for telemetry. Blocking one gives no notice. */
  quietHosts?: readonly string[];
  /** Variables to set to the private temporary folder, besides `TMPDIR`. */
  tempVariables?: readonly string[];
  /** Variables to set to the sandbox's own cache, besides `XDG_CACHE_HOME`. */
  cacheVariables?: readonly string[];
}

export interface EngineProfile {
  id: string;
  label: string;
  /** Its id in the ACP registry, where that lists this very program. */
  registryId?: string;
  /** The executable, or the URL of an agent that is served over WebSocket or HTTP. */
  command: string;
  args?: readonly string[];
  protocolVersion?: number;
  capabilities: DeclaredCapabilities;
  /** Whether the capabilities were proved on the real program, or are taken on someone's word. */
  source: "measured" | "documented";
  install?: {
    /** The command that installs it. */
    command: string;
    npmPackage?: string;
    /** Folders that its own installer uses. `~` is the home folder. */
    dirs?: readonly string[];
    /** The oldest Node that it starts on. */
    minNode?: string;
  };
  /** Set for it; `undefined` unsets. */
  env?: Readonly<Record<string, string | undefined>>;
  /** Its own variables, which it inherits although they look like credentials. Not so with an endpoint. */
  passEnv?: readonly string[];
  /**
   * Its settings and hooks, which `edits` does not cover, whichever engine runs. A relative path is protected in
   * every folder of the workspace. `~` is the home folder.
   */
  protectedPaths?: readonly string[];
  /** Each is on unless it is `false` here. */
  bridges?: { files?: boolean; terminal?: boolean };
  timeouts?: Timeouts;
  limits?: readonly EngineLimit[];
  /** When it gives the figures that a task's limits need. Where this is left out, that is not known. */
  reports?: {
    tokens?: ReportTime;
    cost?: ReportTime;
    /** It gives each model request's tokens at once, so a cost can be estimated during a turn. */
    requests?: boolean;
  };
  /** The slash commands that make it forget the conversation. Default: `clear`, if the agent lists it. */
  clearCommands?: readonly string[];
  dialect?: Dialect;
  sandbox?: SandboxNeeds;
  /** What `launch` can hand over. Anything else is refused. */
  takes?: {
    apiKey?: boolean;
    /** The APIs that it can speak to an endpoint, its default first. */
    apis?: readonly ModelApi[];
    /** An endpoint must name its model. */
    needsModel?: boolean;
  };
  /** Translates an API key or an endpoint into the engine's own settings. */
  launch?(context: LaunchContext): LaunchSettings | Promise<LaunchSettings>;
  /** How `verify` drives it with a scripted model. */
  recipe?: Recipe;
}

/** A profile of which only `id` and `command` are required. */
export type EngineDefinition = Pick<EngineProfile, "id" | "command"> & Partial<EngineProfile>;
