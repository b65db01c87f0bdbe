import { type Approve, type Capabilities, capabilityNames } from "@rollcall/acp-client";
import type { EngineOptions, EngineProfile } from "@rollcall/engine-profiles";
import { engineFields } from "@rollcall/engine-profiles/internal";
import * as z from "zod/mini";
import { type AgentSpec, specFields } from "../../spec/agent-spec.js";

type ProfileKey = "command" | "args" | "label" | "passEnv" | "protocolVersion" | "bridges" | "timeouts";

/** What an entry under the config's `engines` says about that engine's sessions. */
export interface ConfiguredSettings {
  model?: string;
  mode?: string;
  effort?: string;
  endpoint?: string;
  /** The name of the variable that holds its key. */
  apiKeyEnv?: string;
  /** By name, as in an MCP file. */
  mcpServers?: Readonly<Record<string, unknown>>;
}

export interface EngineEntry extends Partial<Pick<EngineProfile, ProfileKey>>, ConfiguredSettings {
  env?: Readonly<Record<string, string | null>>;
  extends?: string;
  capabilities?: Partial<Capabilities>;
}

export type Defaults = Pick<AgentSpec, "approve" | "sandbox"> & { engine?: string; warm?: boolean };

export interface Config {
  defaults?: Defaults;
  engines?: Readonly<Record<string, EngineEntry>>;
  hosts?: Readonly<Record<string, readonly string[]>>;
  prices?: EngineOptions["prices"];
  plugins?: readonly string[];
}

function described<Type extends z.ZodMiniType>(description: string, schema: Type): Type {
  z.globalRegistry.add(schema, { description });
  return schema;
}

function optional<Type extends z.ZodMiniType>(description: string, schema: Type): z.ZodMiniOptional<Type> {
  return described(description, z.optional(schema));
}

const name = () => z.string().check(z.minLength(1));
const strings = () => z.array(z.string());
const fields = engineFields();

/** What Zed and JetBrains keep in an entry for their own use. */
const editorKeys = [
  "type",
  "default_mode",
  "default_model",
  "default_config_options",
  "favorite_models",
  "favorite_config_option_values",
  "ignore_system_version",
  "use_idea_mcp",
  "use_custom_mcp",
  "idea_mcp_allowed_tools",
];

const engine = z.strictObject({
  command: optional("The executable alone: a name on PATH, or a path relative to this file.", fields.command),
  args: optional("Its arguments. One that starts with ./ or ../ is relative to this file.", fields.args),
  env: optional("Variables to set. null unsets one.", z.record(z.string(), z.nullable(z.string()))),
  extends: optional("The id of an engine whose profile this one starts from.", name()),
  label: optional("Its name in messages.", fields.label),
  passEnv: optional("Credentials that it inherits: NAME or PREFIX_*.", fields.passEnv),
  model: optional("The model, unless --model names another.", name()),
  mode: optional("The mode, unless --mode names another.", name()),
  effort: optional("The reasoning effort, unless --effort names another.", name()),
  endpoint: optional("A model server in place of the vendor's, as --endpoint takes it.", name()),
  apiKeyEnv: optional("The name of the variable that holds its key, in place of ROLLCALL_API_KEY.", name()),
  mcpServers: optional(
    "MCP servers by name, as in the file of --mcp-config.",
    z.record(z.string(), z.looseObject({})),
  ),
  protocolVersion: optional("The ACP version to offer.", z.literal([1, 2])),
  capabilities: optional(
    "What it supports. A probe can take a capability away, and never adds one.",
    z.strictObject(Object.fromEntries(capabilityNames.map((key) => [key, z.optional(z.boolean())]))),
  ),
  bridges: optional("Whether it may ask us for files and terminals.", fields.bridges),
  timeouts: optional("In milliseconds. Zero turns one off.", fields.timeouts),
  ...Object.fromEntries(
    editorKeys.map((key) => [key, optional("An editor's own key. Ignored.", z.unknown())]),
  ),
});

const defaults = z.strictObject({
  engine: optional("The engine that run and chat use when none is named.", name()),
  warm: optional("Whether run --session leaves an owner process running.", z.boolean()),
  approve: optional(
    "What is allowed without asking: a level, or rules of the form KIND[:PATTERN].",
    specFields.approve.schema as z.ZodMiniType<Approve>,
  ),
  sandbox: optional(
    "Confines the agent with the operating system: true, or what else it may do.",
    specFields.sandbox.schema as z.ZodMiniType<AgentSpec["sandbox"]>,
  ),
});

export const configSchema: z.ZodMiniType<Config> = described(
  "Rollcall's config file.",
  z.strictObject({
    $schema: z.optional(z.string()),
    defaults: optional("What applies when no flag says otherwise.", defaults),
    engines: optional(
      "Engines by id. An entry with a known id adjusts that engine.",
      z.record(z.string(), engine),
    ),
    hosts: optional(
      'Other machines by name. Each is the argv that goes before `rollcall host`, such as ["ssh", "box"].',
      z.record(z.string(), strings()),
    ),
    prices: optional(
      "US dollars for a million tokens, by the model's id or *. With them, the cost is estimated.",
      specFields.prices.schema as z.ZodMiniType<AgentSpec["prices"]>,
    ),
    plugins: optional("Plugin modules: paths relative to this file, or package names.", z.array(name())),
  }),
);
