import { resolve } from "node:path";
import type { EngineOptions } from "@rollcall/engine-profiles";
import { withoutUndefined } from "@rollcall/helpers";
import { usageError } from "../program/errors.js";

export interface SandboxFlags {
  sandbox?: boolean;
  readOnly?: boolean;
  allowWrite?: string[];
  allowRead?: string[];
  allowHost?: string[];
}

/** The `sandbox` option that the flags ask for, if they say anything. */
export function sandboxOf(flags: SandboxFlags & { host?: string }): EngineOptions["sandbox"] {
  // On a host our current folder means nothing, so a relative path starts at the workspace there.
  const locate = (path: string) => (flags.host !== undefined || /^~(\/|$)/.test(path) ? path : resolve(path));
  const settings = withoutUndefined({
    readOnly: flags.readOnly,
    allowWrite: flags.allowWrite?.map(locate),
    allowRead: flags.allowRead?.map(locate),
    allowHosts: flags.allowHost,
  });
  if (Object.keys(settings).length === 0) return flags.sandbox;
  if (flags.sandbox !== false) return settings;
  throw usageError("--no-sandbox cannot go with --read-only, --allow-write, --allow-read or --allow-host");
}
