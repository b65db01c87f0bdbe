import {
  type Approve,
  type McpServer,
  type Prices,
  RollcallError,
  type SessionOptions,
  type Timeouts,
} from "@rollcall/acp-client";
import type { Endpoint, EngineOptions } from "@rollcall/engine-profiles";
import { engineOptionNames, sandboxSchema } from "@rollcall/engine-profiles/options/internal";
import { fieldsOf, formatPath, isFields, omit, withoutUndefined } from "@rollcall/helpers";
import * as z from "zod/mini";
import type { HostEngine } from "../host.js";
import { explain, suggest } from "../setup/config/explain.js";

/** Which agent to start, and how. It is plain JSON, and means the same in every call that takes it. */
export interface AgentSpec {
  /** An id, a URL or a command. Default: the config's `defaults.engine`, else the only one installed. */
  engine?: string | { command: string; args?: readonly string[]; label?: string };
  /** The name of a host in the config. Default: this machine. */
  host?: string;
  /** The workspace. Default: the current folder. */
  cwd?: string;
  additionalDirectories?: readonly string[];
  /** What is allowed without asking. Default: the config's, else `reads`. */
  approve?: Approve;
  /** Rules to allow, beside `approve`. */
  allow?: readonly string[];
  /** Rules to refuse, beside the config's. No later policy lifts them. */
  deny?: readonly string[];
  /** Its allowances add to those of the conversation, or else of the config. */
  sandbox?: EngineOptions["sandbox"];
  /** One of the engine's models, or the endpoint's. */
  model?: string;
  mode?: string;
  effort?: string;
  /** Any other config options of the engine, by id. */
  config?: SessionOptions["config"];
  instructions?: string;
  outputSchema?: SessionOptions["outputSchema"];
  mcpServers?: readonly McpServer[];
  /** An MCP file, whose servers are added to `mcpServers`. */
  mcpConfig?: string;
  /** A model server in place of the vendor's. */
  endpoint?: string | Endpoint;
  apiKey?: string;
  /** Variables to set. `null` unsets one. */
  env?: Readonly<Record<string, string | null | undefined>>;
  passEnv?: EngineOptions["passEnv"];
  /** Further values to mask. */
  secrets?: readonly string[];
  /** The executable and its arguments, in place of the profile's. */
  bin?: string;
  args?: readonly string[];
  protocolVersion?: number;
  timeouts?: Timeouts;
  protectedPaths?: readonly string[];
  /** For estimating the cost. They add to the config's. */
  prices?: Prices;
}

/** What a conversation remembers. */
export interface StoredSettings
  extends Pick<AgentSpec, "model" | "mode" | "effort" | "instructions" | "sandbox"> {
  /** Without its key, and with `***` for its URL's query. */
  endpoint?: { url: string; api?: string; model?: string };
}

type Handlers = Pick<SessionOptions, "onPermission" | "onQuestion" | "onEvent" | "costSoFar">;

/** A spec, with what JSON cannot hold. */
export interface AgentOptions
  extends Omit<AgentSpec, "engine">,
    Handlers,
    Omit<EngineOptions, keyof AgentSpec | keyof Handlers> {
  engine?: HostEngine;
  /** Options for `connectOptions`, such as `spawn` and `tap`. They are used as they are. */
  launch?: EngineOptions;
}

interface Field {
  schema: z.ZodMiniType;
  /** Who takes it: the agent's start, or its session. The others are used up when the spec is resolved. */
  to?: "launch" | "session";
  /** A running agent can take a new value. A change to any other field restarts the agent. */
  live?: true;
  /** A conversation remembers it. */
  stored?: true;
  /** It can hold a credential, so it is never written to a file or a queue. */
  secret?: true;
}

const text = z.string();
const name = text.check(z.minLength(1));
const list = z.array(text);
const table = z.record(text, text);
const partial = (shape: z.core.$ZodLooseShape) => z.partial(z.strictObject(shape));

const command = z.strictObject({ command: name, args: z.optional(list), label: z.optional(text) });
const api = z.enum(["chat-completions", "responses", "messages", "generate-content"]);
const endpoint = z.extend(partial({ apiKey: text, model: text, api }), { url: text });
const mcpServer = z.extend(
  partial({
    command: text,
    args: list,
    env: table,
    type: text,
    url: text,
    headers: table,
    allowed: z.boolean(),
  }),
  { name },
);
const timeoutNames = ["initializeMs", "sessionMs", "requestMs", "idleMs", "turnMs", "cancelMs"];
const milliseconds = z.union([z.number(), z.literal(Number.POSITIVE_INFINITY)]);
const dollars = z.number().check(z.gte(0, "must be a number, zero or more"));
const price = z.extend(partial({ cachedRead: dollars, cachedWrite: dollars }), {
  input: dollars,
  output: dollars,
});

export const specFields: Readonly<Record<keyof AgentSpec, Field>> = {
  engine: { schema: z.union([text, command]) },
  host: { schema: text },
  cwd: { schema: name, to: "launch" },
  additionalDirectories: { schema: list, to: "session" },
  approve: {
    schema: z.union([z.enum(["none", "reads", "edits", "all"]), partial({ allow: list, deny: list })]),
    to: "session",
    live: true,
  },
  allow: { schema: list },
  deny: { schema: list, live: true },
  sandbox: { schema: sandboxSchema(), to: "launch", stored: true },
  model: { schema: text, to: "session", live: true, stored: true },
  mode: { schema: text, to: "session", live: true, stored: true },
  effort: { schema: text, to: "session", live: true, stored: true },
  config: { schema: z.record(text, z.union([text, z.boolean()])), to: "session", live: true, secret: true },
  instructions: { schema: text, to: "session", stored: true },
  outputSchema: { schema: z.record(text, z.unknown()), to: "session" },
  mcpServers: { schema: z.array(mcpServer), to: "session", secret: true },
  mcpConfig: { schema: name },
  endpoint: { schema: z.union([text, endpoint]), to: "launch", stored: true },
  apiKey: { schema: text, to: "launch", secret: true },
  env: { schema: z.record(text, z.nullish(text)), to: "launch", secret: true },
  passEnv: { schema: z.union([list, z.literal("all")]), to: "launch" },
  secrets: { schema: list, to: "launch", secret: true },
  bin: { schema: name, to: "launch", secret: true },
  args: { schema: list, to: "launch", secret: true },
  protocolVersion: { schema: z.number(), to: "launch" },
  timeouts: {
    schema: partial(Object.fromEntries(timeoutNames.map((key) => [key, milliseconds]))),
    to: "launch",
  },
  protectedPaths: { schema: list, to: "launch" },
  prices: { schema: z.record(text, price), to: "launch" },
};

/** The names of the fields that have this trait, or that go to this place. */
export function fieldNames(trait: "live" | "stored" | "secret" | "launch" | "session"): (keyof AgentSpec)[] {
  const has = (field: Field) =>
    trait === "launch" || trait === "session" ? field.to === trait : field[trait];
  return (Object.keys(specFields) as (keyof AgentSpec)[]).filter((key) => has(specFields[key]));
}

/** The strict schema of these fields, each of which may be left out. */
export function schemaOf(names: readonly (keyof AgentSpec)[]): z.ZodMiniObject {
  return partial(Object.fromEntries(names.map((key) => [key, specFields[key].schema])));
}

export const agentSpecSchema: z.ZodMiniObject & z.ZodMiniType<AgentSpec> = schemaOf(
  Object.keys(specFields) as (keyof AgentSpec)[],
) as never;

export const handlerNames: readonly string[] = Object.keys({
  onPermission: true,
  onQuestion: true,
  onEvent: true,
  costSoFar: true,
} satisfies Record<keyof Handlers, true>);

/** The options of `connectOptions` that are no part of the spec. */
export const rawLaunchNames: readonly string[] = Object.keys(engineOptionNames).filter(
  (key) => !(key in specFields || handlerNames.includes(key)),
);

interface OptionRules {
  /** Of the options that are JSON. */
  schema: z.ZodMiniObject;
  /** The names of the others, such as handlers. */
  others: readonly string[];
  /** For a name that is no misspelling: the option that was probably meant. */
  meant?: Readonly<Record<string, string>>;
}

/** Throws `invalid-option` for an unknown name or a wrong value, and names the nearest option. */
export function checkOptions(
  options: unknown,
  { schema, others, meant = {} }: OptionRules,
  within = "",
): void {
  if (!isFields(options))
    throw new RollcallError("invalid-option", `${within || "The options"} must be an object.`);
  const known = [...Object.keys(schema.shape), ...others];
  const nameOf = (path: readonly PropertyKey[]) => `\`${formatPath(within ? [within, ...path] : path)}\``;
  const given = withoutUndefined(options);
  const unknown = Object.keys(given).find((name) => !known.includes(name));
  if (unknown !== undefined) {
    const nearest = suggest(Object.hasOwn(meant, unknown) ? String(meant[unknown]) : unknown, known);
    throw new RollcallError("invalid-option", `There is no option ${nameOf([unknown])}. ${nearest}`);
  }
  const { error } = schema.safeParse(omit(given, others), { reportInput: true });
  const [fault] = error ? explain(error.issues, schema) : [];
  if (fault)
    throw new RollcallError("invalid-option", `${nameOf(fault.path)} ${fault.problem}. ${fault.hint}`.trim());
}

/** Checks an agent's options. `more` has the rules of a call that takes further ones. */
export function checkAgentOptions(options: AgentOptions, more: Partial<OptionRules> = {}): void {
  const { engine, launch } = fieldsOf(options);
  // A profile has hooks, so only a name is held to the schema.
  const others = [...handlerNames, ...rawLaunchNames, "launch", ...(isFields(engine) ? ["engine"] : [])];
  checkOptions(options, { schema: agentSpecSchema, ...more, others: [...others, ...(more.others ?? [])] });
  if (launch === undefined) return;
  const schema = schemaOf(fieldNames("launch"));
  checkOptions(launch, { schema, others: [...rawLaunchNames, "onQuestion"] }, "launch");
}
