import { dirname } from "node:path";
import { RollcallError } from "@rollcall/acp-client";
import { withoutDeadRules } from "@rollcall/acp-client/internal";
import { parseJsonc } from "@rollcall/engine-profiles/internal";
import { formatPath } from "@rollcall/helpers";
import { anchorPaths } from "./anchor.js";
import { explain, type Fault } from "./explain.js";
import { type Config, configSchema } from "./schema.js";

export interface ParsedConfig {
  config: Config;
  /** The error for a fault in this file, with its line. */
  errorAt(this: void, fault: Fault): RollcallError;
}

/** Keys that are no misspelling, but belong elsewhere or come from an editor's file. */
const strays: ReadonlyMap<string, string> = new Map([
  ["agent_servers", 'Its entries go under "engines", at the top level.'],
  ["approve", 'It goes under "defaults".'],
  ["engine", 'A default engine goes under "defaults"; engines are defined under "engines".'],
]);

/** Reads the text of a config file. Throws `invalid-config` for the first fault in it. */
export function parseConfig(text: string, file: string): ParsedConfig {
  const { value = {}, errorAt: errorAtKey } = parseJsonc({ name: file, text, code: "invalid-config" });
  const errorAt = ({ path, problem, hint }: Fault) =>
    errorAtKey(path, `${formatPath(path) || "the config"} ${problem}`, hint);

  const { data: config = {}, error } = configSchema.safeParse(value, { reportInput: true });
  const [fault] = error ? explain(error.issues, configSchema) : ruleFaults(config);
  const stray = fault?.problem === "is not a known key" ? strays.get(String(fault.path.at(-1))) : undefined;
  if (fault) throw errorAt({ ...fault, hint: stray ?? fault.hint });
  return { config: anchorPaths(config, dirname(file)), errorAt };
}

function ruleFaults({ defaults }: Config): Fault[] {
  try {
    // This throws for a rule that is malformed. One that can never match is only a warning.
    if (defaults?.approve) withoutDeadRules(defaults.approve, { sharesDisk: false });
    return [];
  } catch (error) {
    if (!(error instanceof RollcallError)) throw error;
    const hint = error.hint ?? "Write each rule as KIND or KIND:PATTERN, such as edit:src/**.";
    return [{ path: ["defaults", "approve"], problem: `has a bad rule: ${error.message}`, hint }];
  }
}
