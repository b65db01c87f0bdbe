import { placeholderKey } from "../../launch/handover.js";
import { dataFolder, filesUnder } from "../../launch/plan-files.js";
import type { LaunchContext, LaunchSettings } from "../../profile.js";

/** Each of these would win over the key, or send requests to another provider. */
const otherLogins = {
  ANTHROPIC_AUTH_TOKEN: undefined,
  CLAUDE_CODE_OAUTH_TOKEN: undefined,
  CLAUDE_CODE_USE_BEDROCK: undefined,
  CLAUDE_CODE_USE_FOUNDRY: undefined,
  CLAUDE_CODE_USE_VERTEX: undefined,
};

export async function launchClaude(context: LaunchContext): Promise<LaunchSettings> {
  const env = await handover(context);
  const home = env.CLAUDE_CONFIG_DIR ?? dataFolder(context, "CLAUDE_CONFIG_DIR", ".claude");
  return { env, dialect: { isPlanFile: filesUnder(home, /^plans\/[^/]+\.md$/) } };
}

async function handover({
  apiKey,
  endpoint,
  env,
  privateHome,
}: LaunchContext): Promise<LaunchContext["env"]> {
  if (!apiKey && !endpoint) return {};
  const key = {
    ...otherLogins,
    ANTHROPIC_API_KEY: apiKey ?? placeholderKey,
    // It retries even a 401, by default for three silent minutes.
    CLAUDE_CODE_MAX_RETRIES: env.CLAUDE_CODE_MAX_RETRIES ?? "4",
  };
  if (!endpoint) return key;
  return {
    ...key,
    // The user's own folder holds the account's token, and settings that win over these variables.
    CLAUDE_CONFIG_DIR: await privateHome(),
    ANTHROPIC_BASE_URL: endpoint.url,
    ANTHROPIC_CUSTOM_HEADERS: undefined,
    ...(endpoint.model && { ANTHROPIC_MODEL: endpoint.model, ANTHROPIC_SMALL_FAST_MODEL: endpoint.model }),
  };
}
