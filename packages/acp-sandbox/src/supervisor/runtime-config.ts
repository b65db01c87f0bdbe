import { existsSync } from "node:fs";
import { dirname } from "node:path";
import type { SandboxRuntimeConfig } from "@anthropic-ai/sandbox-runtime";
import { getDefaultWritePaths } from "@anthropic-ai/sandbox-runtime/dist/sandbox/sandbox-utils.js";
import { realPath } from "@rollcall/acp-client/internal";
import { isAtOrUnder, isInAny } from "../access.js";
import type { Plan } from "../messages.js";

/** `existing` has the protected paths that are there now. */
export function runtimeConfig(plan: Plan, existing: readonly string[]): SandboxRuntimeConfig {
  const { hosts, writable, hidden, allowSockets } = plan;
  // The runtime opens a few folders for the convenience of one agent, and nobody asked for that here.
  const unasked = getDefaultWritePaths()
    .filter((path) => !path.startsWith("/dev/") && existsSync(path))
    .map((path) => realPath(path))
    .filter((path) => !writable.some((root) => isAtOrUnder(path, root) || isAtOrUnder(root, path)));
  const denyWrite = [...existing.map((path) => realPath(path)).filter(existsSync), ...unasked];
  const visible = plan.visible.filter((path) => isInAny(path, hidden));
  const network = { allowedDomains: hosts, deniedDomains: [] };

  if (process.platform === "darwin") {
    return {
      // There is no private loopback. Without the real one, an agent could not reach a server that it starts.
      network: { ...network, allowLocalBinding: true, allowUnixSockets: allowSockets ? writable : [] },
      filesystem: {
        allowWrite: literally(writable),
        denyWrite: literally([...denyWrite, ...existing, ...deniedByName(plan)]),
        denyRead: literally(hidden),
        // Leave to write is no leave to read.
        allowRead: literally([...visible, ...writable.filter((path) => isInAny(path, hidden))]),
      },
      // Several agents run their commands in a pseudo-terminal.
      allowPty: true,
    };
  }
  const homes = plan.homes.map(({ path }) => path);
  const shown = [
    ...visible.filter((path) => !homes.includes(path)),
    ...plan.homes.flatMap(({ entries }) => entries),
  ];
  // The runtime would mount a visible folder over a writable one inside it, unless that is hidden again in its turn.
  const covered = writable.filter((path) =>
    shown.some((folder) => folder !== path && isAtOrUnder(path, folder)),
  );
  return {
    network: { ...network, allowAllUnixSockets: allowSockets },
    filesystem: {
      allowWrite: literally(writable),
      denyWrite: literally(denyWrite),
      denyRead: literally([
        ...hidden,
        ...homes,
        ...covered.filter((path) => !isInAny(dirname(path), writable)),
      ]),
      allowRead: literally(shown),
    },
  };
}

/** macOS can refuse a path that does not exist. It then refuses to create the path's folder too, so that must exist. */
export function deniedByName({ protection }: Plan): string[] {
  return process.platform === "darwin" ? protection.listed.filter((path) => existsSync(dirname(path))) : [];
}

/** A `*` or a `[` in a folder's name is no pattern. */
function literally(paths: readonly string[]): { path: string; literal: true }[] {
  return [...new Set(paths)].map((path) => ({ path, literal: true }));
}
