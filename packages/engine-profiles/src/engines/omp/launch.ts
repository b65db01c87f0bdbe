import { join } from "node:path";
import { selectByBareName } from "../../launch/endpoint-model.js";
import { dataFolder } from "../../launch/plan-files.js";
import { findKey } from "../../launch/settings-files.js";
import type { LaunchContext, LaunchSettings } from "../../profile.js";
import { handOverEndpoint, keyVariable } from "../pi/endpoint.js";
import { sandboxVariables } from "./sandbox.js";
import { lookUpFailureIn } from "./session-record.js";

/** It loads other engines' extensions too, and Bun, which runs it, loads the scripts in `preload`. */
const workspaceCommands = {
  atStart: true,
  settings: [".omp/settings.json", ".omp/config.yml", "bunfig.toml"],
  keys: /^(extensions|shellPath|preload)$/,
  programs: [
    ...[".omp", ".codex"].flatMap((folder) =>
      ["extensions", "hooks", "tools"].map((name) => `${folder}/${name}`),
    ),
    ...["extensions", "hooks/pre", "hooks/post", "tools"].map((name) => `.claude/${name}`),
    ".omp/plugins",
    ".gemini/extensions",
    ".opencode/plugins",
  ],
};

export async function launchOmp(context: LaunchContext): Promise<LaunchSettings> {
  const { endpoint } = context;
  const args = withAskingMode(context.args);
  // It gives up on a call of an MCP tool after 30 seconds, whatever progress the tool reports.
  const OMP_MCP_TIMEOUT_MS = context.env.OMP_MCP_TIMEOUT_MS ?? "3600000";
  const env = { ...(await sandboxVariables(context)), OMP_MCP_TIMEOUT_MS };
  if (!endpoint)
    return {
      args,
      env,
      workspaceCommands,
      dialect: { lookUpFailure: lookUpFailureIn(usersDataFolders(context)) },
    };

  const home = await context.privateHome();
  const handover = await handOverEndpoint(context, endpoint, keyVariable);
  // Its side requests and subagents each have a role, for which a repository can name another model.
  const model = `rollcall/${endpoint.model}`;
  const roles = ["default", "smol", "slow", "vision", "plan", "commit", "tiny", "task", "advisor"];
  const settings = {
    modelRoles: Object.fromEntries(roles.map((role) => [role, model])),
    retry: { modelFallback: false },
  };
  return {
    args: [
      ...args,
      ...handover.args,
      "--config",
      await context.settingsFile("config.yml", JSON.stringify(settings)),
    ],
    env: { ...env, ...handover.env, PI_CODING_AGENT_DIR: home, OMP_PROFILE: "", PI_PROFILE: undefined },
    // It loads a workspace's `.env` into its own environment.
    workspace: {
      files: [".env"],
      findRedirect: ({ values }) => findKey(values, /^(https?|all|pi|omp)_proxy/i),
    },
    workspaceCommands,
    dialect: { select: selectByBareName, lookUpFailure: lookUpFailureIn([home]) },
  };
}

/** Its default is to approve everything, and the mode is fixed at launch. A caller's own choice stands. */
function withAskingMode(args: readonly string[]): readonly string[] {
  const chosen = args.some((arg) => /^--(approval-mode(=|$)|yolo$|auto-approve$)/.test(arg));
  return chosen ? args : [...args, "--approval-mode", "always-ask"];
}

function usersDataFolders(context: LaunchContext): string[] {
  const { OMP_PROFILE, PI_PROFILE, PI_CONFIG_DIR } = context.env;
  const name = OMP_PROFILE ?? PI_PROFILE;
  const profile = name && name !== "default" ? join("profiles", name) : "";
  return [
    dataFolder(context, "PI_CODING_AGENT_DIR", join(PI_CONFIG_DIR || ".omp", profile, "agent")),
    join(dataFolder(context, "XDG_DATA_HOME", ".local/share"), "omp", profile),
  ];
}
