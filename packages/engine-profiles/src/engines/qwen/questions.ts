import type { PermissionReading, PermissionWire } from "@rollcall/acp-client";
import { planFromPermission } from "../../questions/plan-permission.js";
import { textAt } from "../../wire/fields.js";

export function readQwenPermission(request: PermissionWire): PermissionReading | undefined {
  const { name, input } = request.call;
  if (name !== "exit_plan_mode") return undefined;
  return planFromPermission(request, { plan: textAt(input, "plan"), approve: "proceed_once" });
}
