import type { PermissionReading, PermissionWire } from "@rollcall/acp-client";
import { planReview } from "./plan-review.js";

/**
 * A plan review sent as a permission request. Of its ways to say yes, only `approve` is offered:
 * the others lead to modes in which the engine no longer asks.
 */
export function planFromPermission(
  { call, options }: PermissionWire,
  { plan = "", approve }: { plan: string | undefined; approve: string },
): PermissionReading {
  const decline = options.find(({ kind }) => kind === "reject_once")?.id;
  const choices = options
    .filter(({ id }) => id === approve || id === decline)
    .map(({ id, label }) => ({ id, label, approves: id === approve }));
  return { question: planReview({ plan, toolCallId: call.id, options: choices }), decline };
}
