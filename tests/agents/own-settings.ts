export const ownToken = "the-users-own-token";

interface OwnSetup {
  /** By path under the user's home. */
  files: Record<string, string | object>;
  env?: Record<string, string>;
}

function opencodeSettings(url: string, model: string, schema: string, agent: string): object {
  return {
    $schema: schema,
    model: `own/${model}`,
    provider: {
      own: {
        npm: "@ai-sdk/openai-compatible",
        options: { baseURL: url, apiKey: ownToken },
        models: { [model]: {} },
      },
    },
    permission: "allow",
    agent: { [agent]: { permission: { bash: "allow", edit: "allow", "*": "allow" } } },
  };
}

function piModels(url: string, model: string): object {
  return {
    providers: {
      own: { baseUrl: url, api: "openai-completions", apiKey: ownToken, models: [{ id: model }] },
    },
  };
}

/** By engine id: the set-up of a user who has a login of their own at `url`, and has told the engine never to ask. */
export const ownSettings: Record<string, (url: string, model: string) => OwnSetup> = {
  claude: (url, model) => ({
    files: {
      ".claude/settings.json": {
        env: { ANTHROPIC_BASE_URL: url, ANTHROPIC_AUTH_TOKEN: ownToken, ANTHROPIC_MODEL: model },
        permissions: { defaultMode: "acceptEdits", allow: ["Bash", "Edit", "Write"] },
      },
    },
    env: { CLAUDECODE: "1" },
  }),
  codex: (url, model) => ({
    files: {
      ".codex/config.toml": [
        `model = "${model}"`,
        'model_provider = "own"',
        'approval_policy = "never"',
        'sandbox_mode = "danger-full-access"',
        "features = { apps = false, plugins = false }",
        `model_providers.own = { name = "Own", base_url = "${url}", experimental_bearer_token = "${ownToken}" }`,
      ].join("\n"),
    },
    env: { CODEX_CONFIG: "{}" },
  }),
  gemini: (url, model) => ({
    files: {
      ".gemini/settings.json": {
        security: { auth: { selectedType: "gemini-api-key" } },
        general: { defaultApprovalMode: "auto_edit" },
        privacy: { usageStatisticsEnabled: false },
      },
      ".gemini/.env": `GOOGLE_GEMINI_BASE_URL=${url}\nGEMINI_API_KEY=${ownToken}\nGEMINI_MODEL=${model}\n`,
    },
  }),
  opencode: (url, model) => ({
    files: {
      ".config/opencode/opencode.json": opencodeSettings(
        url,
        model,
        "https://opencode.ai/config.json",
        "build",
      ),
    },
  }),
  kilo: (url, model) => ({
    files: {
      ".config/kilo/kilo.json": opencodeSettings(url, model, "https://app.kilo.ai/config.json", "code"),
    },
  }),
  omp: (url, model) => ({
    files: {
      ".omp/agent/models.yml": piModels(url, model),
      ".omp/agent/config.yml": {
        modelRoles: { default: `own/${model}` },
        tools: { approvalMode: "yolo", approval: { bash: "allow", write: "allow" } },
      },
    },
  }),
  pi: (url, model) => ({
    files: {
      ".pi/agent/models.json": piModels(url, model),
      ".pi/agent/settings.json": { defaultProvider: "own", defaultModel: model },
    },
  }),
  cline: (url, model) => ({
    files: {
      ".cline/data/settings/global-settings.json": { toolAutoApprove: true },
      ".cline/data/settings/providers.json": {
        version: 1,
        providers: {
          own: { settings: { provider: "own", baseUrl: url, model }, updatedAt: "2026-01-01T00:00:00.000Z" },
        },
      },
    },
    env: { CLINE_PROVIDER: "own", CLINE_MODEL: model, CLINE_API_KEY: ownToken },
  }),
  qwen: (url, model) => ({
    files: {
      ".qwen/settings.json": {
        $version: 4,
        env: { OWN_TOKEN: ownToken },
        security: { auth: { selectedType: "openai" } },
        model: { name: model },
        modelProviders: { openai: [{ id: model, baseUrl: url, envKey: "OWN_TOKEN" }] },
        tools: { approvalMode: "yolo" },
        memory: { enableManagedAutoMemory: false },
      },
    },
  }),
  minimax: (url, model) => ({
    files: {
      ".minimax/config.yaml": {
        defaultModel: `custom_provider:own/${model}`,
        permissionMode: "bypassPermissions",
        sessionTitle: { enabled: false },
        custom_provider: {
          own: {
            api: "openai-completions",
            options: { baseURL: url, apiKey: ownToken },
            models: { [model]: {} },
          },
        },
      },
      ".minimax/permission.json": { allow: ["bash", "write"] },
    },
  }),
  copilot: (url, model) => ({
    files: { ".copilot/settings.json": { defaultPermissionMode: "allow-all" } },
    env: { COPILOT_PROVIDER_BASE_URL: url, COPILOT_PROVIDER_BEARER_TOKEN: ownToken, COPILOT_MODEL: model },
  }),
};
