import { RollcallError } from "@rollcall/acp-transport";
import { textAt } from "@rollcall/acp-transport/internal";
import type { EngineDefinition, EngineProfile } from "../profile.js";
import { profileShape } from "./profile-shape.js";

/** Checks a definition, which may come from plain JavaScript, and fills in its defaults. */
export function defineEngine(definition: EngineDefinition): EngineProfile {
  const fault = profileShape()(definition, "engine") ?? missingLaunch(definition);
  if (fault) {
    const id = textAt(definition, "id");
    const subject = id === undefined ? "an engine" : `the engine ${JSON.stringify(id)}`;
    throw new RollcallError("invalid-engine", `Cannot define ${subject}: ${fault}`);
  }
  const { label = definition.id, capabilities = {}, source = "documented" } = definition;
  return { ...definition, label, capabilities, source };
}

function missingLaunch({ takes, launch }: EngineDefinition): string | undefined {
  const takesSomething = takes?.apiKey || takes?.apis?.length;
  return takesSomething && !launch ? "engine.takes needs engine.launch to hand it over" : undefined;
}
