import { placeholderKey } from "../../launch/handover.js";
import type { LaunchContext, LaunchSettings } from "../../profile.js";

export async function launchGrok({ apiKey, endpoint, privateHome }: LaunchContext): Promise<LaunchSettings> {
  if (!endpoint) return apiKey ? { env: { XAI_API_KEY: apiKey } } : {};
  return {
    env: {
      // In the user's own home Grok finds the account's token, and sends it to the endpoint.
      GROK_HOME: await privateHome(),
      XAI_API_KEY: apiKey ?? placeholderKey,
      GROK_MODELS_BASE_URL: endpoint.url,
      GROK_XAI_API_BASE_URL: endpoint.url,
      GROK_CLI_CHAT_PROXY_BASE_URL: endpoint.url,
      GROK_DEFAULT_MODEL: endpoint.model,
      GROK_SESSION_SUMMARY_MODEL: endpoint.model,
      GROK_IMAGE_DESCRIPTION_MODEL: endpoint.model,
      GROK_PROMPT_SUGGESTIONS_MODEL: endpoint.model,
    },
  };
}
