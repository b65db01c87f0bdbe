import * as z from "zod/mini";
import { checkPayload, type FrameKind } from "./payload.js";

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
