import { placeholderKey } from "../../launch/handover.js";
import type { LaunchContext, LaunchSettings } from "../../profile.js";

const settings = {
  security: { auth: { selectedType: "gemini-api-key" } },
  general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
  privacy: { usageStatisticsEnabled: false },
  // Its pseudo-terminal wraps output at 80 columns.
  tools: { shell: { enableInteractiveShell: false } },
};

/** Even a key alone needs the private home: the login chosen in the user's settings wins over any variable. */
export async function launchGemini({
  apiKey,
  endpoint,
  privateHome,
}: LaunchContext): Promise<LaunchSettings> {
  if (!apiKey && !endpoint) return {};
  return {
    env: {
      GEMINI_CLI_HOME: await privateHome({ ".gemini/settings.json": JSON.stringify(settings) }),
      GEMINI_API_KEY: apiKey ?? placeholderKey,
      GOOGLE_API_KEY: undefined,
      ...(endpoint && { GOOGLE_GEMINI_BASE_URL: endpoint.url, GEMINI_CLI_CUSTOM_HEADERS: undefined }),
      ...(endpoint?.model && { GEMINI_MODEL: endpoint.model }),
    },
  };
}
