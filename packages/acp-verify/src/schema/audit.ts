import v1 from "@agentclientprotocol/sdk/schema/v1/schema.unstable.json" with { type: "json" };
import v2 from "@agentclientprotocol/sdk/schema/v2/schema.unstable.json" with { type: "json" };
import { Ajv2020 } from "ajv/dist/2020.js";
import * as z from "zod/mini";

export interface Entry {
  dir: "in" | "out";
  frame: unknown;
}

export interface Audit {
  /** How many frames had a schema to be held to. */
  checked: number;
  faults: string[];
}

const envelope = z.object({
  id: z.optional(z.unknown()),
  method: z.optional(z.string()),
  params: z.optional(z.unknown()),
  result: z.optional(z.unknown()),
  error: z.optional(z.unknown()),
});

const handshake = z.object({ protocolVersion: z.number() });

/** Holds the frames that went one way to the schema of the version that each connection agreed on. */
export function auditFrames(entries: readonly Entry[], direction: Entry["dir"]): Audit {
  const audit: Audit = { checked: 0, faults: [] };
  const asked = { in: new Map<unknown, string>(), out: new Map<unknown, string>() };
  let version = 1;

  for (const { dir, frame } of entries) {
    const { id, method: called, params, result, error } = envelope.safeParse(frame).data ?? {};
    if (called !== undefined && id !== undefined) asked[dir].set(id, called);
    const method = called ?? asked[dir === "in" ? "out" : "in"].get(id);
    if (method === undefined || error !== undefined) continue;

    const kind: FrameKind = called === undefined ? "Response" : id === undefined ? "Notification" : "Request";
    const payload = kind === "Response" ? result : params;
    if (method === "initialize") version = handshake.safeParse(payload).data?.protocolVersion ?? version;
    if (dir !== direction) continue;

    const { checked, fault } = checkPayload(version, method, kind, payload);
    if (checked) audit.checked += 1;
    if (fault !== undefined) audit.faults.push(fault);
  }
  return audit;
}

type FrameKind = "Request" | "Response" | "Notification";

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
