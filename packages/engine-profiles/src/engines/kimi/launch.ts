import { placeholderKey } from "../../launch/handover.js";
import type { LaunchContext, LaunchSettings, ModelApi } from "../../profile.js";

const providerTypes: Partial<Record<ModelApi, string>> = {
  "chat-completions": "openai",
  responses: "openai_responses",
  messages: "anthropic",
};

export function launchKimi({ apiKey, endpoint }: LaunchContext): LaunchSettings {
  if (!endpoint) return apiKey ? { env: { KIMI_MODEL_API_KEY: apiKey } } : {};
  return {
    env: {
      KIMI_MODEL_NAME: endpoint.model,
      KIMI_MODEL_API_KEY: apiKey ?? placeholderKey,
      KIMI_MODEL_BASE_URL: endpoint.url,
      KIMI_MODEL_PROVIDER_TYPE: providerTypes[endpoint.api],
    },
  };
}
