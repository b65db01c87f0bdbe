import { resolve } from "node:path";
import type { EngineOptions } from "@rollcall/engine-profiles";
import { withoutUndefined } from "@rollcall/helpers";
import { usageError } from "../program/errors.js";
import { path } from "../program/flags.js";
import type { Flag } from "../program/types.js";

/** Each but `--no-sandbox` turns the sandbox on. */
export const sandboxFlags: readonly Flag[] = [
  { syntax: "--sandbox", help: "confine the agent to the workspace and its model's hosts" },
  { syntax: "--no-sandbox", help: "use no sandbox, even if one was set before" },
  { syntax: "--read-only", help: "in the sandbox, refuse writes to the workspace too" },
  { syntax: "--allow-write <dir>", help: "in the sandbox, also write here", repeatable: true },
  {
    syntax: "--allow-read <path>",
    help: "in the sandbox, read this hidden path",
    repeatable: true,
    parse: path,
  },
  { syntax: "--allow-host <host>", help: "in the sandbox, also reach HOST[:PORT]", repeatable: true },
  { syntax: "--allow-sockets", help: "in the sandbox, let programs make Unix sockets" },
];

export interface SandboxFlags {
  sandbox?: boolean;
  readOnly?: boolean;
  allowWrite?: string[];
  allowRead?: string[];
  allowHost?: string[];
  allowSockets?: boolean;
}

/** The `sandbox` option that the flags ask for, if they say anything. */
export function sandboxOf(flags: SandboxFlags & { host?: string }): EngineOptions["sandbox"] {
  // On a host our current folder means nothing, so a relative path starts at the workspace there.
  const locate = (given: string) =>
    flags.host !== undefined || /^~(\/|$)/.test(given) ? given : resolve(given);
  const settings = withoutUndefined({
    readOnly: flags.readOnly,
    // `.git` is the workspace's repository, also with `--cwd` and in a copy.
    allowWrite: flags.allowWrite?.map((given) => (/^(\.\/)?\.git\/?$/.test(given) ? ".git" : locate(given))),
    allowRead: flags.allowRead?.map(locate),
    allowHosts: flags.allowHost,
    allowSockets: flags.allowSockets,
  });
  if (Object.keys(settings).length === 0) return flags.sandbox;
  if (flags.sandbox !== false) return settings;
  throw usageError(
    "--no-sandbox cannot go with --read-only, --allow-write, --allow-read, --allow-host or --allow-sockets",
  );
}
