import { placeholderKey } from "../../launch/handover.js";
import type { LaunchContext, ModelApi } from "../../profile.js";

export const keyVariable = "PI_ENDPOINT_API_KEY";

const apiNames: Partial<Record<ModelApi, string>> = {
  "chat-completions": "openai-completions",
  responses: "openai-responses",
  messages: "anthropic-messages",
};

/**
 * The arguments and variables that point pi, or its fork oh-my-pi, at an endpoint. An extension adds the provider,
 * since a file of models would have to be in the home, which launches with other endpoints share.
 * `keyReference` is how the engine's settings name the key's variable.
 */
export async function handOverEndpoint(
  { apiKey = placeholderKey, settingsFile }: LaunchContext,
  { url, api, model = "" }: NonNullable<LaunchContext["endpoint"]>,
  keyReference: string,
): Promise<{ args: string[]; env: Record<string, string> }> {
  const provider = {
    baseUrl: url,
    api: apiNames[api],
    apiKey: keyReference,
    models: [
      {
        id: model,
        name: model,
        reasoning: false,
        input: ["text", "image"],
        // These are the engine's own defaults for a model that it does not know.
        cost: { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 },
        contextWindow: 128_000,
        maxTokens: 16_384,
      },
    ],
  };
  const source = `export default (pi) => pi.registerProvider("rollcall", ${JSON.stringify(provider)});\n`;
  return {
    args: ["--extension", await settingsFile("endpoint.js", source), "--model", `rollcall/${model}`],
    env: { [keyVariable]: apiKey },
  };
}
