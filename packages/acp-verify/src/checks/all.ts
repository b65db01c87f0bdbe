import { interruptionChecks } from "./cancel.js";
import type { Checks } from "./check.js";
import { endpoint } from "./endpoint.js";
import { failureChecks } from "./failures.js";
import { mcpChecks } from "./mcp.js";
import { mediaChecks } from "./media.js";
import { modelChecks } from "./models.js";
import { deniedAfterResume, policyChecks } from "./policy.js";
import { cleanExit, cleanStdout, noOrphans, schema } from "./process.js";
import { sandbox } from "./sandbox.js";
import { sessionChecks } from "./sessions.js";
import { taskChecks } from "./tasks.js";
import { textChecks } from "./text.js";
import { toolChecks } from "./tools.js";

/**
 * In the order in which they run. The first process lasts until `loadSession`, and the second until `noOrphans`, which so
 * covers its MCP servers. A check that needs a process of its own comes after that. The last two judge all that came before.
 */
export const checks: Checks = {
  ...textChecks,
  ...toolChecks,
  ...policyChecks,
  ...interruptionChecks,
  ...modelChecks,
  ...mediaChecks,
  ...sessionChecks,
  deniedAfterResume,
  cleanExit,
  ...mcpChecks,
  ...taskChecks,
  ...failureChecks,
  noOrphans,
  endpoint,
  sandbox,
  cleanStdout,
  schema,
};

/** Every check, in the order of a report. A capability's check has the capability's name. */
export const checkNames: readonly string[] = Object.keys(checks);
