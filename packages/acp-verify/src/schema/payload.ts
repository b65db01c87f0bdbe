import v1 from "@agentclientprotocol/sdk/schema/v1/schema.unstable.json" with { type: "json" };
import v2 from "@agentclientprotocol/sdk/schema/v2/schema.unstable.json" with { type: "json" };
import { Ajv2020 } from "ajv/dist/2020.js";

export type FrameKind = "Request" | "Response" | "Notification";

type Definitions = Record<string, object>;

const definitions: Record<number, Definitions | undefined> = { 1: v1.$defs, 2: v2.$defs };

// The schemas carry keywords and formats of their own. Optimising would double the time to compile them.
const ajv = new Ajv2020({
  strict: false,
  validateFormats: false,
  validateSchema: false,
  inlineRefs: false,
  code: { optimize: false },
});

/** Says how a method's params or result depart from the schema. `checked` is false for a method that has none. */
export function checkPayload(
  version: number,
  method: string,
  kind: FrameKind,
  payload: unknown,
): { checked: boolean; fault?: string } {
  const $defs = definitions[version] ?? {};
  const [name] =
    Object.entries($defs).find(
      ([name, schema]) => name.endsWith(kind) && "x-method" in schema && schema["x-method"] === method,
    ) ?? [];
  if (name === undefined) return { checked: false };

  const id = `acp-v${version}`;
  if (!ajv.schemas[id]) ajv.addSchema({ $defs }, id);
  if (ajv.validate(`${id}#/$defs/${name}`, payload ?? {})) return { checked: true };
  // In a union, the branch that got deepest is the one that was meant.
  const [deepest] = (ajv.errors ?? []).toSorted((a, b) => b.instancePath.length - a.instancePath.length);
  return { checked: true, fault: `${name}${deepest?.instancePath} ${deepest?.message}` };
}
