import { existsSync } from "node:fs";
import type { SandboxRuntimeConfig } from "@anthropic-ai/sandbox-runtime";
import { getDefaultWritePaths } from "@anthropic-ai/sandbox-runtime/dist/sandbox/sandbox-utils.js";
import { realPath } from "@rollcall/acp-client/internal";
import type { Plan } from "../messages.js";
import { isAtOrUnder } from "../paths.js";

export function runtimeConfig(plan: Plan): SandboxRuntimeConfig {
  // The runtime opens a few folders for the convenience of one agent, and nobody asked for that here.
  const unasked = getDefaultWritePaths()
    .filter((path) => !path.startsWith("/dev/") && existsSync(path))
    .map((path) => realPath(path))
    .filter((path) => !plan.writable.some((root) => isAtOrUnder(path, root) || isAtOrUnder(root, path)));
  return {
    network: { allowedDomains: plan.hosts, deniedDomains: [] },
    filesystem: {
      allowWrite: literally(plan.writable),
      denyWrite: literally([...plan.protected.map(({ path }) => path), ...unasked]),
      denyRead: literally(plan.hidden),
      allowRead: literally(plan.visible),
    },
    // Several agents run their commands in a pseudo-terminal, which macOS must be told to allow.
    allowPty: true,
  };
}

/** A `*` or a `[` in a folder's name is no pattern. */
function literally(paths: readonly string[]): { path: string; literal: true }[] {
  return paths.map((path) => ({ path, literal: true }));
}
