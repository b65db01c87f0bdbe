import { RollcallError } from "@rollcall/acp-transport";
import { textAt } from "@rollcall/helpers";
import * as z from "zod/mini";
import { type $ZodRawIssue, toDotPath } from "zod/v4/core";
import type { EngineDefinition, EngineProfile } from "../profile.js";
import { engineFields } from "./engine-schema.js";

/** The methods that come along when the testkit's `scriptedAgent()` is spread into a definition. */
const testkitMethods = ["received", "launches", "running"];

/** Checks a definition, which may come from plain JavaScript, and fills in its defaults. */
export function defineEngine(definition: EngineDefinition): EngineProfile {
  const fault = findFault(definition) ?? missingLaunch(definition);
  if (fault) {
    const id = textAt(definition, "id");
    const subject = id === undefined ? "an engine" : `the engine ${JSON.stringify(id)}`;
    throw new RollcallError("invalid-engine", `Cannot define ${subject}: ${fault}`);
  }
  const { label = definition.id, capabilities = {}, source = "documented" } = definition;
  return { ...definition, label, capabilities, source };
}

function findFault(definition: EngineDefinition): string | undefined {
  const schema = z.required(z.partial(z.strictObject(engineFields())), { id: true, command: true });
  for (const issue of schema.safeParse(definition, { error: describeIssue }).error?.issues ?? []) {
    const path = toDotPath(["engine", ...issue.path]);
    if (issue.code !== "unrecognized_keys") return `${path} ${issue.message}`;
    const key = issue.keys.find((name) => !testkitMethods.includes(name));
    if (key) return `${path}.${key} ${issue.message}`;
  }
  return undefined;
}

/** zod/mini has no messages of its own. */
function describeIssue(issue: $ZodRawIssue): string {
  if (issue.input === undefined && issue.path?.length) return "is missing";
  if (issue.code === "invalid_value") return `must be one of: ${issue.values.join(", ")}`;
  if (issue.code === "invalid_type") {
    const kinds: Record<string, string> = { array: "a list", object: "an object", record: "an object" };
    return `must be ${kinds[issue.expected] ?? `a ${issue.expected}`}`;
  }
  return `is not known. The keys are: ${Object.keys((issue.inst as z.ZodMiniObject).shape).join(", ")}`;
}

function missingLaunch({ takes, launch }: EngineDefinition): string | undefined {
  const takesSomething = takes?.apiKey || takes?.apis?.length;
  return takesSomething && !launch ? "engine.takes needs engine.launch to hand it over" : undefined;
}
