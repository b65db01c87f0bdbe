import { placeholderKey } from "../../launch/handover.js";
import { extendJsonVariable } from "../../launch/json-variable.js";
import type { LaunchContext, LaunchSettings } from "../../profile.js";
import { approvalConfig } from "./approval.js";

const keyVariable = "CODEX_PROVIDER_API_KEY";

/** A key alone goes through a provider of ours too, because Codex's own would store it or prefer a stored login. */
export async function launchCodex({
  apiKey,
  endpoint,
  env,
  privateHome,
}: LaunchContext): Promise<LaunchSettings> {
  if (!apiKey && !endpoint) return {};
  const provider = {
    name: "Rollcall",
    base_url: endpoint?.url ?? "https://api.openai.com/v1",
    env_key: keyVariable,
    wire_api: "responses",
  };
  const config = {
    model: endpoint?.model,
    model_provider: "rollcall",
    model_providers: { rollcall: provider },
    // A snapshot writes the environment to disk, and the key with it.
    features: { shell_snapshot: false },
  };
  return {
    env: {
      [keyVariable]: apiKey ?? placeholderKey,
      MODEL_PROVIDER: "rollcall",
      CODEX_CONFIG: extendJsonVariable(env, "CODEX_CONFIG", config),
      ...(endpoint && { CODEX_HOME: await privateHome({ "config.toml": privateConfig() }) }),
    },
  };
}

/** Plugins and apps belong to an account, which a private home lacks. */
function privateConfig(): string {
  return `${approvalConfig}\n[features]\napps = false\nplugins = false\n`;
}
