import { type CapabilityName, capabilityNames } from "@rollcall/acp-client";
import * as z from "zod/mini";
import type { ProbeAnswer } from "./answer.js";

function buildSchema(): z.ZodMiniType<ProbeAnswer> {
  const flags = Object.fromEntries(capabilityNames.map((name) => [name, z.boolean()]));
  return z.discriminatedUnion("reachable", [
    z.object({
      reachable: z.literal(true),
      protocolVersion: z.number(),
      agent: z.object({ name: z.optional(z.string()), version: z.optional(z.string()) }),
      capabilities: z.object(flags as Record<CapabilityName, z.ZodMiniBoolean<boolean>>),
      authMethods: z.array(z.string()),
      durationMs: z.number(),
      raw: z.unknown(),
    }),
    z.object({
      reachable: z.literal(false),
      code: z.string(),
      reason: z.string(),
      hint: z.optional(z.string()),
    }),
  ]);
}

/** Checks an answer that has crossed a process boundary. */
export const probeAnswerSchema: z.ZodMiniType<ProbeAnswer> = /* @__PURE__ */ buildSchema();
