import { placeholderKey } from "../../launch/handover.js";
import { dataFolder, filesUnder } from "../../launch/plan-files.js";
import type { LaunchContext, LaunchSettings, ModelApi } from "../../profile.js";
import { lookUpFailureIn } from "./turn-record.js";

/** Kimi passes over a key that comes with no model's name. */
const modelForKey = "kimi-k3";

const planFile = /^sessions\/[^/]+\/[^/]+\/agents\/[^/]+\/plans\/[^/]+\.md$/;

const providerTypes: Partial<Record<ModelApi, string>> = {
  "chat-completions": "openai",
  responses: "openai_responses",
  messages: "anthropic",
};

export function launchKimi(context: LaunchContext): LaunchSettings {
  const home = dataFolder(context, "KIMI_CODE_HOME", ".kimi-code");
  return {
    env: modelVariables(context),
    dialect: { isPlanFile: filesUnder(home, planFile), lookUpFailure: lookUpFailureIn(home) },
  };
}

/** These make a provider of their own, which shares no credential with the user's and is never saved. */
function modelVariables({ apiKey, endpoint, env }: LaunchContext): LaunchSettings["env"] {
  if (endpoint) {
    return {
      KIMI_MODEL_NAME: endpoint.model,
      KIMI_MODEL_DISPLAY_NAME: undefined,
      KIMI_MODEL_API_KEY: apiKey ?? placeholderKey,
      KIMI_MODEL_BASE_URL: endpoint.url,
      KIMI_MODEL_PROVIDER_TYPE: providerTypes[endpoint.api],
      // Kimi adds these to every request, and they may hold a credential for another server.
      KIMI_CODE_CUSTOM_HEADERS: undefined,
    };
  }
  return apiKey ? { KIMI_MODEL_API_KEY: apiKey, KIMI_MODEL_NAME: env.KIMI_MODEL_NAME || modelForKey } : {};
}
