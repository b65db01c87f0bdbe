import { RollcallError } from "@rollcall/acp-client";
import type { EngineProfile } from "@rollcall/engine-profiles";
import { suggest } from "../config/suggest.js";
import type { EngineEntry } from "../config/types.js";
import type { Source } from "./source.js";

/** How a source says to start an agent, and the profile that we have for it, if any. */
export interface FoundAgent {
  entry: Pick<EngineEntry, "label" | "command" | "args" | "env">;
  profile: EngineProfile | undefined;
  /** Set for a program that has to be downloaded first. */
  missing?: RollcallError;
}

export function notListed(source: Source, id: string, listed: readonly string[]): RollcallError {
  const hint = listed.length > 0 ? suggest(id, listed) : "It lists no agent at all.";
  return new RollcallError("unknown-engine", `There is no agent "${id}" in ${source.name}`, { hint });
}
