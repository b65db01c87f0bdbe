import { closure } from "../../workspace/packages.js";

/** Each package may import those in its row, and whatever they may import. */
const rows: Record<string, string[]> = {
  "executable-resolver": [],
  helpers: [],
  "acp-transport": ["executable-resolver", "helpers"],
  "acp-client": ["acp-transport"],
  "acp-probe": ["acp-client"],
  "acp-sandbox": ["acp-client"],
  "engine-profiles": ["acp-sandbox"],
  "acp-runtime": ["acp-host"],
  "acp-bridge": ["engine-profiles", "acp-probe"],
  "acp-host": ["acp-bridge"],
  "acp-task": ["acp-host", "acp-runtime"],
  "acp-verify": ["acp-task", "engine-profiles", "acp-probe"],
  "acp-testkit": [],
  cli: ["acp-runtime", "acp-host", "acp-verify", "acp-testkit"],
  "canary-plugin": ["acp-host"],
};

export const scope = "@rollcall/";

/** The siblings that a package may import, or nothing if it has no row. */
export function layersBelow(name: string): Set<string> | undefined {
  const row = rows[name.slice(scope.length)];
  return row && new Set([...closure(row, (other) => rows[other] ?? [])].map((other) => scope + other));
}
