import { placeholderKey } from "../../launch/handover.js";
import type { LaunchContext, LaunchSettings } from "../../profile.js";

/** What the user set for a provider of their own would win over ours, or travel to it. */
const ownProvider = {
  COPILOT_PROVIDER_API_KEY_COMMAND: undefined,
  COPILOT_PROVIDER_BEARER_TOKEN: undefined,
  COPILOT_PROVIDER_HEADERS: undefined,
  COPILOT_PROVIDER_MODEL_ID: undefined,
  COPILOT_PROVIDER_TRANSPORT: undefined,
  COPILOT_PROVIDER_WIRE_MODEL: undefined,
};

export function launchCopilot({ apiKey, endpoint }: LaunchContext): LaunchSettings {
  if (!endpoint) return apiKey ? { env: { COPILOT_GITHUB_TOKEN: apiKey } } : {};
  return {
    env: {
      ...ownProvider,
      COPILOT_PROVIDER_BASE_URL: endpoint.url,
      COPILOT_PROVIDER_API_KEY: apiKey ?? placeholderKey,
      COPILOT_PROVIDER_TYPE: endpoint.api === "messages" ? "anthropic" : "openai",
      COPILOT_PROVIDER_WIRE_API: endpoint.api === "responses" ? "responses" : undefined,
      COPILOT_MODEL: endpoint.model,
    },
  };
}
