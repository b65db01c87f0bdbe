/** What each cloud's SDK signs in with. Its other variables, such as a region, are never withheld. */
export const cloudVariables: Readonly<Record<"aws" | "google" | "azure", readonly string[]>> = {
  aws: [
    "AWS_ACCESS_KEY_ID",
    "AWS_SECRET_ACCESS_KEY",
    "AWS_SESSION_TOKEN",
    "AWS_BEARER_TOKEN_BEDROCK",
    "AWS_AUTH_SCHEME_PREFERENCE",
    "AWS_CREDENTIAL_*",
    "AWS_CONTAINER_*",
    "AWS_SHARED_CREDENTIALS_FILE",
    "AWS_WEB_IDENTITY_TOKEN_FILE",
  ],
  google: ["GOOGLE_APPLICATION_CREDENTIALS", "CLOUDSDK_AUTH_*"],
  azure: [
    "AZURE_CLIENT_*",
    "AZURE_FEDERATED_TOKEN_FILE",
    "AZURE_PASSWORD",
    "AZURE_TOKEN_CREDENTIALS",
    "IDENTITY_HEADER",
    "MSI_SECRET",
  ],
};

/** Keys that are good for a model's API and little else, for the engines that can use any vendor's model. */
export const modelVendorKeys: readonly string[] = [
  "ANTHROPIC_API_KEY",
  "CEREBRAS_API_KEY",
  "DASHSCOPE_API_KEY",
  "DEEPINFRA_API_KEY",
  "DEEPSEEK_API_KEY",
  "FIREWORKS_API_KEY",
  "GEMINI_API_KEY",
  "GOOGLE_GENERATIVE_AI_API_KEY",
  "GROQ_API_KEY",
  "KIMI_API_KEY",
  "MINIMAX_API_KEY",
  "MISTRAL_API_KEY",
  "MOONSHOT_API_KEY",
  "OPENAI_API_KEY",
  "OPENROUTER_API_KEY",
  "TOGETHER_API_KEY",
  "XAI_API_KEY",
  "ZHIPU_API_KEY",
];

/** The hosts of the best-known of those vendors, for the same engines in the sandbox. */
export const modelVendorHosts: readonly string[] = [
  "api.anthropic.com",
  "api.openai.com",
  "generativelanguage.googleapis.com",
  "openrouter.ai",
];

/** Unsets each of these variables that is set. */
export function unsetMatching(
  env: Readonly<Record<string, unknown>>,
  pattern: RegExp,
): Record<string, undefined> {
  const names = Object.keys(env).filter((name) => pattern.test(name));
  return Object.fromEntries(names.map((name) => [name, undefined]));
}
