import { readFileSync } from "node:fs";
import type { PermissionReading, PermissionWire } from "@rollcall/acp-client";
import { planFromPermission } from "../../questions/plan-permission.js";

export function readGeminiPermission(request: PermissionWire): PermissionReading | undefined {
  const path = /^Requesting plan approval for: (.+)$/.exec(request.call.title)?.[1];
  if (path === undefined || request.call.kind !== "other") return undefined;
  return planFromPermission(request, {
    plan: readPlan(path) ?? `The plan is in ${path}`,
    approve: "proceed_once",
  });
}

/** The request only names the plan's file, which is out of reach when the agent runs in a container. */
function readPlan(path: string): string | undefined {
  if (!/[\\/]plans[\\/][\w-]+\.md$/.test(path)) return undefined;
  try {
    return readFileSync(path, "utf8");
  } catch {
    return undefined;
  }
}
