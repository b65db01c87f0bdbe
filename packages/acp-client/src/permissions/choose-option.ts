import type { PermissionWire } from "../types/dialect.js";
import type { Ruling } from "./gate.js";

type Options = PermissionWire["options"];

export function firstOption(options: Options, kind: string): string | undefined {
  return options.find((option) => option.kind === kind)?.id;
}

/**
 * By kind alone. The agent's own "always" is never chosen, because it would stop asking about more than was allowed.
 * With no option that fits, the answer is `cancelled`.
 */
export function chooseOption(options: Options, ruling: Ruling): { optionId?: string; ruling: Ruling } {
  if (ruling.decision === "cancelled") return { ruling };
  if (ruling.decision === "deny") return { optionId: firstOption(options, "reject_once"), ruling };
  const once = firstOption(options, "allow_once");
  if (once !== undefined) return { optionId: once, ruling };
  return { ruling: { ...ruling, decision: "deny", reason: "the agent offers no way to allow it just once" } };
}
