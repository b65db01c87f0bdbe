import { RollcallError } from "@rollcall/acp-client";
import { fieldsOf, formatPath, isFields, omit, withoutUndefined } from "@rollcall/helpers";
import type * as z from "zod/mini";
import { explain } from "../setup/config/explain.js";
import { suggest } from "../setup/config/suggest.js";
import {
  type AgentOptions,
  agentSpecSchema,
  fieldNames,
  handlerNames,
  rawLaunchNames,
  schemaOf,
} from "./agent-spec.js";

export interface OptionRules {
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
