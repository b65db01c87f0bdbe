import { placeholderKey } from "../../launch/handover.js";
import type { LaunchContext, LaunchSettings } from "../../profile.js";

/** Memory and suggestions each cost model requests after a turn. */
const settings = {
  $version: 4,
  general: { enableAutoUpdate: false },
  privacy: { usageStatisticsEnabled: false },
  ui: { enableFollowupSuggestions: false },
  memory: { enableManagedAutoMemory: false, enableManagedAutoDream: false, enableAutoSkill: false },
};

export async function launchQwen({
  apiKey,
  endpoint,
  args,
  privateHome,
}: LaunchContext): Promise<LaunchSettings> {
  if (!endpoint) return apiKey ? { env: { OPENAI_API_KEY: apiKey } } : {};
  const vendor = endpoint.api === "messages" ? "ANTHROPIC" : "OPENAI";
  const authType = endpoint.api === "responses" ? "openai-responses" : vendor.toLowerCase();
  return {
    args: [...args, "--auth-type", authType],
    env: {
      // A provider in the user's own settings wins over these variables.
      QWEN_HOME: await privateHome({ "settings.json": JSON.stringify(settings) }),
      [`${vendor}_BASE_URL`]: endpoint.url,
      [`${vendor}_API_KEY`]: apiKey ?? placeholderKey,
      [`${vendor}_MODEL`]: endpoint.model,
    },
  };
}
