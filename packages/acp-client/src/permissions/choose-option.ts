import type { PermissionWire } from "../types/dialect.js";
import type { Ruling } from "./gate.js";

type Options = PermissionWire["options"];

export function soleOption(options: Options, kind: string): string | undefined {
  const [first, second] = options.filter((option) => option.kind === kind);
  return second ? undefined : first?.id;
}

/** By kind alone, and never wider than the decision. With no option that fits, the answer is `cancelled`. */
export function chooseOption(options: Options, ruling: Ruling): { optionId?: string; ruling: Ruling } {
  if (ruling.decision === "cancelled") return { ruling };
  if (ruling.decision === "deny") return { optionId: soleOption(options, "reject_once"), ruling };
  const always = ruling.decision === "always" ? soleOption(options, "allow_always") : undefined;
  if (always !== undefined) return { optionId: always, ruling };
  const once = soleOption(options, "allow_once");
  if (once !== undefined) return { optionId: once, ruling: { ...ruling, decision: "allow" } };
  return { ruling: { ...ruling, decision: "deny", reason: "the agent offers no way to allow it just once" } };
}
