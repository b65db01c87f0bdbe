import { join } from "node:path";
import { placeholderKey } from "../../launch/handover.js";
import { dataFolder } from "../../launch/plan-files.js";
import type { LaunchContext, LaunchSettings } from "../../profile.js";

const settings = {
  security: { auth: { selectedType: "gemini-api-key" } },
  general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
  privacy: { usageStatisticsEnabled: false },
};

/** Only with `--debug` does it say that a command failed. The flag's other effect is more lines on stderr. */
export async function launchGemini(context: LaunchContext): Promise<LaunchSettings> {
  const { args, apiKey, endpoint, env } = context;
  const launchModel = endpoint?.model ?? env.GEMINI_MODEL;
  return {
    args: [...args, "--debug"],
    env: apiKey || endpoint ? await handover(context) : undefined,
    dialect: {
      // Its list of models is fixed, and can lack the one that it was started with.
      select: ({ setting, value }, send) =>
        send(value, { unlisted: setting === "model" && value === launchModel }),
    },
  };
}

/** Even a key alone needs the private home: the login chosen in the user's settings wins over any variable. */
async function handover(context: LaunchContext): Promise<LaunchSettings["env"]> {
  const { apiKey, endpoint, env, privateHome } = context;
  const usersHome = dataFolder(context, "GEMINI_CLI_HOME", ".");
  return {
    GEMINI_CLI_HOME: await privateHome({ ".gemini/settings.json": JSON.stringify(settings) }),
    // The folders that the user trusts stay trusted, and no others.
    GEMINI_CLI_TRUSTED_FOLDERS_PATH:
      env.GEMINI_CLI_TRUSTED_FOLDERS_PATH ?? join(usersHome, ".gemini", "trustedFolders.json"),
    GEMINI_API_KEY: apiKey ?? placeholderKey,
    GOOGLE_API_KEY: undefined,
    ...(endpoint && { GOOGLE_GEMINI_BASE_URL: endpoint.url, GEMINI_CLI_CUSTOM_HEADERS: undefined }),
    ...(endpoint?.model && { GEMINI_MODEL: endpoint.model }),
  };
}
