import type { Dialect } from "@rollcall/acp-client";
import { placeholderKey } from "../../launch/handover.js";
import { extendJsonVariable } from "../../launch/json-variable.js";
import type { LaunchContext, LaunchSettings, ModelApi } from "../../profile.js";

const keyVariable = "OPENCODE_PROVIDER_API_KEY";

const sdkPackages: Partial<Record<ModelApi, string>> = {
  "chat-completions": "@ai-sdk/openai-compatible",
  responses: "@ai-sdk/openai",
  messages: "@ai-sdk/anthropic",
};

/**
 * By default it asks for nothing. The last rule that matches wins, and a name that the user has too would keep its
 * earlier place, hence the stars. `*_*` is every MCP tool, since those are named `SERVER_TOOL`.
 */
const permission = { "bash*": "ask", "edit*": "ask", "web*": "ask", "task*": "deny", "*_*": "ask" };

/** An agent's own rules win over the general ones, and the general ones would let the plan agent edit. */
const asking = {
  permission,
  agent: { build: { permission }, plan: { permission: { ...permission, "edit*": "deny" } } },
};

export function launchOpencode({ apiKey, endpoint, env }: LaunchContext): LaunchSettings {
  const config = { ...asking, ...(endpoint && providerConfig(endpoint)) };
  const common = { OPENCODE_CONFIG_CONTENT: extendJsonVariable(env, "OPENCODE_CONFIG_CONTENT", config) };
  if (!endpoint) return { env: { ...common, ...(apiKey && { OPENCODE_API_KEY: apiKey }) } };
  return {
    // Its stored logins are replaced by none, for this process alone.
    env: { ...common, [keyVariable]: apiKey ?? placeholderKey, OPENCODE_AUTH_CONTENT: "{}" },
    dialect: { select: selectByBareName },
  };
}

function providerConfig({ url, api, model = "" }: NonNullable<LaunchContext["endpoint"]>): object {
  // Anthropic's own SDK adds `/v1` to a base URL, and the one in OpenCode does not.
  const baseURL = api === "messages" ? `${url.replace(/\/$/, "")}/v1` : url;
  const models = { [model]: { modalities: { input: ["text", "image"], output: ["text"] } } };
  return {
    model: `rollcall/${model}`,
    small_model: `rollcall/${model}`,
    enabled_providers: ["rollcall"],
    provider: { rollcall: { npm: sdkPackages[api], env: [keyVariable], options: { baseURL }, models } },
  };
}

/** It lists the endpoint's model under our provider's name, which the caller need not know. */
const selectByBareName: Dialect["select"] = ({ setting, value, session }, send) => {
  const listed = `rollcall/${value}`;
  return send(setting === "model" && session.models.some(({ id }) => id === listed) ? listed : value);
};
