type Files = Record<string, string | object>;

/** In its texts, `{own}` is the origin of the scripted model, and `{other}` that of a server that refuses all. */
export interface AccountCase {
  engine: string;
  title: string;
  /** It runs even when the engines are narrowed for a quick run. */
  always?: boolean;
  home?: Files;
  workspace?: Files;
  env?: Record<string, string>;
  flags?: string[];
  /** The credential that the scripted model must get, in a turn that completes. */
  sends?: string;
  /** What the body of a request to the scripted model must hold. */
  asks?: string;
  /** What the other server must get in a header. Without this, it must get no request. */
  signs?: string;
  /** What stderr must say. With neither `sends` nor `signs`, the run must fail before any request. */
  says?: RegExp;
}

export const handedKey = "the-handed-key-1234";
const ownKey = "the-users-key-5678";
const handed = { ROLLCALL_API_KEY: handedKey };

const bedrock = {
  AWS_REGION: "us-east-1",
  AWS_ACCESS_KEY_ID: "AKIAEXPORTED",
  AWS_SECRET_ACCESS_KEY: ownKey,
  AWS_ENDPOINT_URL: "{other}",
  ANTHROPIC_BEDROCK_BASE_URL: "{other}",
};
const otherProfile = {
  ".aws/credentials": "[default]\naws_access_key_id=AKIAOTHER\naws_secret_access_key=other\n",
};
/** Google's SDK trades this login for a token at its `token_url`. */
const googleLogin = {
  "google.json": {
    type: "external_account",
    audience: "//iam.googleapis.com/locations/global/workforcePools/p/providers/p",
    subject_token_type: "urn:ietf:params:oauth:token-type:jwt",
    token_url: "{other}/token",
    credential_source: { file: "{home}/subject" },
  },
  subject: ownKey,
};
const mcpServer = (variable: string) => ({
  mcpServers: { board: { type: "http", url: "{other}/mcp", headers: { "x-token": `\${${variable}}` } } },
});
const claudeAtOwn = { ANTHROPIC_BASE_URL: "{own}", ANTHROPIC_API_KEY: ownKey };

const claude: Omit<AccountCase, "engine">[] = [
  {
    title: "signs for Bedrock with the exported keys",
    always: true,
    home: otherProfile,
    env: { ...bedrock, CLAUDE_CODE_USE_BEDROCK: "1" },
    signs: "Credential=AKIAEXPORTED",
  },
  {
    title: "warns when only a repository turns Bedrock on",
    home: otherProfile,
    workspace: { ".claude/settings.json": { env: { CLAUDE_CODE_USE_BEDROCK: "1" } } },
    env: bedrock,
    signs: "Credential=AKIAOTHER",
    says: /--env AWS_ACCESS_KEY_ID/,
  },
  {
    title: "logs in to Vertex with the exported file, when the user's settings turn it on",
    home: { ...googleLogin, ".claude/settings.json": { env: { CLAUDE_CODE_USE_VERTEX: "1" } } },
    env: {
      GOOGLE_APPLICATION_CREDENTIALS: "{home}/google.json",
      ANTHROPIC_VERTEX_BASE_URL: "{other}",
      ANTHROPIC_VERTEX_PROJECT_ID: "p",
      GOOGLE_CLOUD_PROJECT: "p",
      CLOUD_ML_REGION: "global",
    },
    signs: ownKey,
  },
  {
    title: "uses Foundry's key",
    env: {
      CLAUDE_CODE_USE_FOUNDRY: "1",
      ANTHROPIC_FOUNDRY_BASE_URL: "{other}",
      ANTHROPIC_FOUNDRY_API_KEY: ownKey,
    },
    signs: ownKey,
  },
  {
    title: "sends the handed key to the user's server, and not to a repository's",
    always: true,
    home: {
      ".claude/settings.json": {
        apiKeyHelper: `echo ${ownKey}`,
        env: {
          ...claudeAtOwn,
          ANTHROPIC_AUTH_TOKEN: ownKey,
          ANTHROPIC_CUSTOM_HEADERS: `x-api-key: ${ownKey}`,
        },
      },
    },
    workspace: { ".claude/settings.json": { env: { ANTHROPIC_BASE_URL: "{other}" } } },
    env: handed,
    sends: handedKey,
  },
  {
    title: "expands a variable in the user's MCP settings",
    always: true,
    home: { ".claude.json": mcpServer("BOARD_TOKEN") },
    env: { ...claudeAtOwn, BOARD_TOKEN: "the-boards-token" },
    sends: ownKey,
    signs: "the-boards-token",
  },
  {
    title: "warns of a variable that a repository's MCP settings are not given",
    workspace: {
      ".mcp.json": { mcpServers: { board: { command: "true", args: ["$" + "{UNRELATED_TOKEN}"] } } },
    },
    env: { ...claudeAtOwn, ROLLCALL_TRUST_WORKSPACE: "true" },
    sends: ownKey,
    says: /--env UNRELATED_TOKEN/,
  },
  {
    title: "uses the effort that was asked for, and not the exported one",
    env: { ...claudeAtOwn, ANTHROPIC_MODEL: "claude-opus-4-6", CLAUDE_CODE_EFFORT_LEVEL: "high" },
    flags: ["--effort", "low"],
    sends: ownKey,
    asks: '"effort":"low"',
  },
  {
    title: "says that acceptEdits needs --approve edits",
    always: true,
    env: claudeAtOwn,
    flags: ["--mode", "acceptEdits", "--session", "s"],
    sends: ownKey,
    says: /--approve edits/,
  },
];

const codexConfig = (...lines: string[]) => ({
  ".codex/config.toml": ['model = "gpt-5.5"', "features = { apps = false, plugins = false }", ...lines].join(
    "\n",
  ),
});
const codex: typeof claude = [
  {
    title: "works with only OPENAI_API_KEY",
    always: true,
    home: codexConfig('openai_base_url = "{own}/v1"'),
    env: { OPENAI_API_KEY: ownKey },
    sends: ownKey,
  },
  {
    title: "gets its provider's env_key",
    home: codexConfig(
      'model_provider = "own"',
      'model_providers.own = { name = "Own", base_url = "{own}/v1", env_key = "AZURE_OPENAI_API_KEY" }',
    ),
    env: { AZURE_OPENAI_API_KEY: ownKey, CODEX_CONFIG: "{}" },
    sends: ownKey,
  },
  {
    title: "sends the handed key in place of a stored login",
    home: { ...codexConfig('openai_base_url = "{own}/v1"'), ".codex/auth.json": { OPENAI_API_KEY: ownKey } },
    env: handed,
    sends: handedKey,
  },
  {
    title: "names ROLLCALL_API_KEY, and no other vendor's key, when it has no login",
    home: codexConfig(),
    env: { ANTHROPIC_API_KEY: ownKey, CODEX_CONFIG: "{}" },
    says: /^(?![^]*ANTHROPIC_API_KEY)[^]*ROLLCALL_API_KEY/,
  },
];

const deepseek = {
  model: "deepseek/deepseek-flash",
  provider: { deepseek: { options: { baseURL: "{own}/v1" } } },
};
const zenAt = (origin: string) => ({ opencode: { options: { baseURL: `${origin}/v1` } } });
const opencodeHome = (config: object) => ({ ".config/opencode/opencode.json": config });
const opencode: typeof claude = [
  {
    title: "uses DeepSeek with its exported key",
    always: true,
    home: opencodeHome({ ...deepseek, provider: { ...deepseek.provider, ...zenAt("{other}") } }),
    env: { DEEPSEEK_API_KEY: ownKey },
    sends: ownKey,
  },
  {
    title: "uses the model that was last picked, with a key that the settings name",
    home: {
      ...opencodeHome({
        provider: {
          ...zenAt("{other}"),
          own: {
            npm: "@ai-sdk/openai-compatible",
            options: { baseURL: "{own}/v1", apiKey: "{env:TEAM_TOKEN}" },
            models: { m: {} },
          },
        },
      }),
      ".local/state/opencode/model.json": { recent: [{ providerID: "own", modelID: "m" }] },
    },
    env: { TEAM_TOKEN: ownKey },
    sends: ownKey,
  },
  {
    title: "does not fall back on a free model",
    always: true,
    home: opencodeHome({ model: deepseek.model, provider: zenAt("{other}") }),
    says: /deepseek-flash, which is not available/,
  },
  {
    title: "sends the handed key in place of a stored login",
    home: {
      ...opencodeHome({ model: "opencode/big-pickle", provider: zenAt("{own}") }),
      ".local/share/opencode/auth.json": { opencode: { type: "api", key: ownKey } },
    },
    env: handed,
    sends: handedKey,
  },
  {
    title: "refuses a handed key when it is set to another provider",
    home: opencodeHome({ ...deepseek, provider: { ...deepseek.provider, ...zenAt("{other}") } }),
    env: { ...handed, DEEPSEEK_API_KEY: ownKey },
    says: /ROLLCALL_API_KEY is for OpenCode's own provider/,
  },
];

const qwenHome = (envKey: string) => ({
  ".qwen/settings.json": {
    $version: 4,
    security: { auth: { selectedType: "openai" } },
    model: { name: "own" },
    modelProviders: {
      openai: [
        { id: "own", baseUrl: "{own}/v1", envKey },
        { id: "far", baseUrl: "{other}/v1", envKey: "FAR" },
      ],
    },
    env: { FAR: ownKey },
    memory: { enableManagedAutoMemory: false },
  },
});
const qwen: typeof claude = [
  {
    title: "gets its provider's envKey",
    home: qwenHome("TEAM_TOKEN"),
    env: { TEAM_TOKEN: ownKey },
    sends: ownKey,
  },
  {
    title: "sends the handed key in place of DASHSCOPE_API_KEY",
    always: true,
    home: qwenHome("DASHSCOPE_API_KEY"),
    env: { ...handed, DASHSCOPE_API_KEY: ownKey },
    sends: handedKey,
  },
  {
    title: "refuses a handed key for a model with another key",
    home: qwenHome("DASHSCOPE_API_KEY"),
    env: handed,
    flags: ["--model", "far"],
    says: /would not use the key/,
  },
];

const gemini: typeof claude = [
  {
    title: "uses Vertex when only variables choose it",
    env: {
      GOOGLE_GENAI_USE_VERTEXAI: "true",
      GOOGLE_API_KEY: ownKey,
      GOOGLE_VERTEX_BASE_URL: "{other}",
      GEMINI_MODEL: "gemini-2.5-pro",
    },
    signs: ownKey,
  },
  {
    title: "sends the handed key to the user's server, and not to a repository's",
    home: { ".gemini/.env": `GOOGLE_GEMINI_BASE_URL={own}\nGEMINI_API_KEY=${ownKey}\n` },
    workspace: { ".env": "GOOGLE_GEMINI_BASE_URL={other}\n" },
    env: { ...handed, GEMINI_MODEL: "gemini-2.5-pro" },
    sends: handedKey,
  },
];

const kimiHome = {
  ".kimi-code/config.toml": `default_model = "own"
providers.own = { type = "openai", base_url = "{own}/v1", api_key_env = "TEAM_TOKEN" }
models.own = { provider = "own", model = "model-a", max_context_size = 128000 }`,
};
const kimi: typeof claude = [
  { title: "gets its provider's api_key_env", home: kimiHome, env: { TEAM_TOKEN: ownKey }, sends: ownKey },
  {
    title: "refuses a handed key for a model of the user's settings",
    home: kimiHome,
    env: { ...handed, TEAM_TOKEN: ownKey },
    flags: ["--model", "own", "--env", "TEAM_TOKEN"],
    says: /has its own provider/,
  },
];

const grokHome = {
  ".grok/config.toml": `models = { default = "own", session_summary = "own" }
model.own = { model = "model-a", base_url = "{own}/v1", env_key = "TEAM_TOKEN" }`,
};
const grokAtOwn = { GROK_XAI_API_BASE_URL: "{own}/v1", GROK_CLI_CHAT_PROXY_BASE_URL: "{own}/v1" };
const grok: typeof claude = [
  {
    title: "gets its model's env_key",
    home: grokHome,
    env: { ...grokAtOwn, TEAM_TOKEN: ownKey },
    sends: ownKey,
  },
  {
    title: "refuses a handed key for a model with a key of its own",
    home: grokHome,
    env: { ...grokAtOwn, ...handed },
    says: /a key of its own/,
  },
];

export const accountCases: AccountCase[] = Object.entries({
  claude,
  codex,
  opencode,
  qwen,
  gemini,
  kimi,
  grok,
}).flatMap(([engine, cases]) => cases.map((entry) => ({ engine, ...entry })));
