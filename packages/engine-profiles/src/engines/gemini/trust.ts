import { dirname, join, resolve, sep } from "node:path";
import type { Dialect } from "@rollcall/acp-client";
import { type Fields, RollcallError, valueAt } from "@rollcall/helpers";
import { realPath } from "../../launch/plan-files.js";
import { readSettings } from "../../launch/settings-files.js";
import type { LaunchContext } from "../../profile.js";

/** In a folder that it does not trust, it opens the session without its MCP servers, and does not say so. */
export async function refuseServersIfUntrusted(
  { cwd, env }: LaunchContext,
  usersFolder: string,
  settings: Fields,
): Promise<Dialect["sessionMeta"]> {
  const rules = await readSettings(
    env.GEMINI_CLI_TRUSTED_FOLDERS_PATH ?? join(usersFolder, "trustedFolders.json"),
  );

  function isTrusted(folder: string): boolean {
    if (env.GEMINI_RESTRICTED_MODE === "true" || env.GEMINI_CLI_TRUST_WORKSPACE === "false") return false;
    if (env.GEMINI_CLI_TRUST_WORKSPACE === "true") return true;
    if (valueAt(settings, "security", "folderTrust", "enabled") === false) return true;
    // The rule with the longest path decides.
    const [, level] =
      Object.entries(rules)
        .sort(([left], [right]) => right.length - left.length)
        .find(([path, level]) => isInside(folder, level === "TRUST_PARENT" ? dirname(path) : path)) ?? [];
    return level === "TRUST_FOLDER" || level === "TRUST_PARENT";
  }

  return ({ cwd: given = ".", mcpServers: [server] = [] }) => {
    const folder = resolve(cwd, given);
    if (!server || isTrusted(folder)) return undefined;
    const message = `Gemini CLI would not start the MCP server "${server.name}", because it does not trust ${folder}.`;
    throw new RollcallError("unsupported", message, {
      engine: "Gemini CLI",
      hint: "If you trust that folder's Gemini settings and hooks, add --env GEMINI_CLI_TRUST_WORKSPACE=true.",
    });
  };
}

function isInside(folder: string, root: string): boolean {
  return join(realPath(folder), sep).startsWith(join(realPath(root), sep));
}
