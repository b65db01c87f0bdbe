import type { CapabilityName } from "@rollcall/acp-client";
import { cancel, cancelCommand } from "./cancel.js";
import type { Check } from "./check.js";
import { endpoint } from "./endpoint.js";
import { providerError, providerFailures } from "./failures.js";
import { deniedMcp, mcpHttp, mcpRule, mcpSse, mcpStdio } from "./mcp.js";
import { embeddedContext, promptAudio, promptImage } from "./media.js";
import { model, unknownModel } from "./models.js";
import {
  commandRule,
  deniedAfterResume,
  deniedCommand,
  deniedWrite,
  protectedPath,
  workspaceEdits,
} from "./policy.js";
import { cleanExit, cleanStdout, noOrphans, schema } from "./process.js";
import { loadSession, resume } from "./reopening.js";
import { sandbox } from "./sandbox.js";
import { close, deleteSession, fork, list } from "./sessions.js";
import { steer } from "./steer.js";
import { subagentPolicy } from "./subagent-policy.js";
import { changes, tools, typedOutput } from "./tasks.js";
import { instructions, text, thoughts } from "./text.js";
import { edit, failedCommand, read, shell, write } from "./tools.js";
import { usage } from "./usage.js";

/**
 * In the order in which they run. The first process lasts until `loadSession`, and the second until `noOrphans`, which so
 * covers its MCP servers. A check that needs a process of its own comes after that. The last two judge all that came before.
 */
export const checks: Readonly<Record<CapabilityName | (string & {}), Check>> = {
  text,
  thoughts,
  usage,
  instructions,
  read,
  write,
  edit,
  shell,
  failedCommand,
  deniedWrite,
  deniedCommand,
  workspaceEdits,
  commandRule,
  protectedPath,
  subagentPolicy,
  cancel,
  cancelCommand,
  steer,
  model,
  unknownModel,
  embeddedContext,
  promptImage,
  promptAudio,
  fork,
  list,
  close,
  delete: deleteSession,
  loadSession,
  resume,
  deniedAfterResume,
  cleanExit,
  mcpStdio,
  mcpHttp,
  mcpSse,
  mcpRule,
  deniedMcp,
  tools,
  typedOutput,
  changes,
  providerError,
  providerFailures,
  noOrphans,
  endpoint,
  sandbox,
  cleanStdout,
  schema,
};

/** Every check, in the order of a report. A capability's check has the capability's name. */
export const checkNames: readonly string[] = Object.keys(checks);
