import { placeholderKey } from "../../launch/handover.js";
import type { LaunchContext, LaunchSettings } from "../../profile.js";

export function launchCopilot({ apiKey, endpoint, env }: LaunchContext): LaunchSettings {
  if (!endpoint) return apiKey ? { env: { COPILOT_GITHUB_TOKEN: apiKey } } : {};
  // What the user set for a provider of their own would win over our key, or travel with it.
  const inherited = Object.keys(env).filter((name) => /^COPILOT_PROVIDER_(?!MAX_)/i.test(name));
  return {
    env: {
      ...Object.fromEntries(inherited.map((name) => [name, undefined])),
      COPILOT_PROVIDER_BASE_URL: endpoint.url,
      COPILOT_PROVIDER_API_KEY: apiKey ?? placeholderKey,
      COPILOT_PROVIDER_TYPE: endpoint.api === "messages" ? "anthropic" : "openai",
      COPILOT_PROVIDER_WIRE_API: endpoint.api === "responses" ? "responses" : undefined,
      COPILOT_MODEL: endpoint.model,
    },
  };
}
