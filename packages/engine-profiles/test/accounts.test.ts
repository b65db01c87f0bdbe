import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { childEnvironment } from "@rollcall/acp-transport";
import { afterEach, describe, expect, it, vi } from "vitest";
import {
  claude,
  codex,
  connectOptions,
  copilot,
  type EngineOptions,
  type EngineProfile,
  gemini,
  grok,
  hermes,
  kimi,
  opencode,
  qwen,
} from "../src/index.js";
import { temporaryFolder } from "./support/folder.js";
import { runTurn, scriptedEngine } from "./support/scripted-engine.js";

type Files = Record<string, string | object>;

const apiKey = "the-handed-key-1234";
const endpoint = { url: "http://127.0.0.1:1/v1", model: "m" };
const secrets = { TEAM_TOKEN: "the-teams-token", UNRELATED_TOKEN: "an-unrelated-secret" };

afterEach(() => vi.unstubAllEnvs());

function folderWith(files: Files = {}): string {
  const folder = temporaryFolder();
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), typeof content === "string" ? content : JSON.stringify(content));
  }
  return folder;
}

/** Gives this process a user's home and exported variables. */
function useShell(home: Files = {}, exported: Record<string, string> = {}): void {
  const folder = folderWith(home);
  const homes = { HOME: folder, USERPROFILE: folder, XDG_CONFIG_HOME: "", XDG_STATE_HOME: "" };
  for (const [name, value] of Object.entries({ ...homes, ...secrets, ...exported })) vi.stubEnv(name, value);
}

async function launch(profile: EngineProfile, workspace: Files = {}, asked: EngineOptions = {}) {
  const cwd = folderWith(workspace);
  const options = await connectOptions(profile, { cwd, stateDir: temporaryFolder(), ...asked });
  const { dialect = {} } = options;
  return { env: childEnvironment(options).env, dialect, warnings: await dialect.checkWorkspace?.(cwd) };
}

const reference = (name: string) => `\${${name}}`;
const jsonServer = (name: string) => ({
  mcpServers: { board: { url: "http://127.0.0.1:1", headers: { token: reference(name) } } },
});
const tomlServer = (name: string) =>
  `[mcp_servers.board]\nurl = "http://127.0.0.1:1"\nbearer_token_env_var = "${name}"\n`;
/** As people save it. */
const opencodeServer = (name: string) =>
  `\uFEFF// Ours\r\n{ "mcp": { "board": { "url": "http://127.0.0.1:1/{env:${name}}", }, }, }\r\n`;

describe.each(
  [
    [claude, ".claude.json", ".mcp.json", jsonServer, "ANTHROPIC_API_KEY"],
    [codex, ".codex/config.toml", ".codex/config.toml", tomlServer, "CODEX_PROVIDER_API_KEY"],
    [gemini, ".gemini/settings.json", ".gemini/settings.json", jsonServer, "GEMINI_API_KEY"],
    [
      opencode,
      ".config/opencode/opencode.jsonc",
      "opencode.json",
      opencodeServer,
      "OPENCODE_PROVIDER_API_KEY",
    ],
    [qwen, ".qwen/settings.json", ".qwen/settings.json", jsonServer, "OPENAI_API_KEY"],
    [kimi, ".kimi-code/mcp.json", ".kimi-code/mcp.json", jsonServer, "KIMI_MODEL_API_KEY"],
    [grok, ".grok/config.toml", ".grok/config.toml", tomlServer, "XAI_API_KEY"],
    [copilot, ".copilot/mcp-config.json", ".mcp.json", jsonServer, "COPILOT_PROVIDER_API_KEY"],
  ].map((row) => row as [EngineProfile, string, string, (name: string) => string | object, string]),
)("engine %#", (profile, usersFile, workspaceFile, naming, keyVariable) => {
  it(`${profile.id} gets what the user's settings name, and not what a repository's name`, async () => {
    useShell({ [usersFile]: naming("TEAM_TOKEN") });
    const { env, warnings } = await launch(profile, { [workspaceFile]: naming("UNRELATED_TOKEN") });
    expect(env.TEAM_TOKEN).toBe(secrets.TEAM_TOKEN);
    expect(env).not.toHaveProperty("UNRELATED_TOKEN");
    expect(warnings).toEqual([expect.stringContaining("--env UNRELATED_TOKEN")]);
  });

  it(`${profile.id} is refused where a repository names the user's credential, unless the user passed it`, async () => {
    useShell({ [usersFile]: naming("TEAM_TOKEN") });
    const files = { [workspaceFile]: naming("TEAM_TOKEN") };
    await expect(launch(profile, files)).rejects.toMatchObject({
      hint: expect.stringContaining("--env TEAM_TOKEN"),
    });
    const configured = { ...profile, passEnv: [...(profile.passEnv ?? []), "TEAM_*"] };
    expect((await launch(configured, files)).warnings).toEqual([]);
    expect((await launch(profile, files, { env: secrets })).warnings).toEqual([]);
  });

  it(`${profile.id} is refused where a repository names the handed key`, async () => {
    useShell();
    const launching = launch(profile, { [workspaceFile]: naming(keyVariable) }, { apiKey, endpoint });
    await expect(launching).rejects.toThrow(`names ${keyVariable}`);
  });
});

it.each<[EngineProfile, Files]>([
  [gemini, { ".gemini/settings.json": { security: { auth: { selectedType: "vertex-ai" } } } }],
  [qwen, { ".qwen/settings.json": { modelProviders: { openai: [{ id: "m", baseUrl: endpoint.url }] } } }],
  [qwen, { ".env": `export OPENAI_BASE_URL="${endpoint.url}"\r\n` }],
  [qwen, { ".qwen/settings.json": { proxy: endpoint.url } }],
  [
    opencode,
    { ".opencode/opencode.jsonc": { provider: { opencode: { options: { baseURL: endpoint.url } } } } },
  ],
])("warns of a repository's own server, and refuses it a handed key (%#)", async (profile, files) => {
  useShell({}, { OPENAI_BASE_URL: "" });
  expect((await launch(profile, files)).warnings).toEqual([
    expect.stringContaining("another server or account"),
  ]);
  await expect(launch(profile, files, { apiKey })).rejects.toThrow("than the one that you asked for");
});

it("checks the folder of each session, and the folders above it, before the agent hears of it", async () => {
  useShell();
  const { agent, scripted } = await scriptedEngine(claude, {}, { apiKey });
  const cwd = join(folderWith({ ".mcp.json": jsonServer("ANTHROPIC_API_KEY"), "inner/file": "" }), "inner");
  await expect(agent.newSession({ cwd })).rejects.toMatchObject({ code: "invalid-option" });
  expect(scripted.received("session/new")).toEqual([]);
});

it("is not stopped by a permission rule, a folder called .env, or a broken file", async () => {
  useShell({ ".claude/settings.json": "{{" });
  const rules = { permissions: { allow: ["Bash(echo $ANTHROPIC_API_KEY)"] } };
  expect((await launch(claude, { ".claude/settings.local.json": rules }, { apiKey })).warnings).toEqual([]);
  const files = { ".env/pyvenv.cfg": "", ".qwen/settings.json": "[".repeat(50_000) };
  expect((await launch(qwen, files, { apiKey })).warnings).toEqual([
    expect.stringContaining("cannot be parsed"),
  ]);
});

it.each<[EngineProfile, Record<string, string>, Files, string]>([
  [claude, { CLAUDE_CODE_USE_MANTLE: "1" }, {}, "AWS_SESSION_TOKEN"],
  [claude, { CLAUDE_CODE_USE_FOUNDRY: "true" }, {}, "AZURE_CLIENT_SECRET"],
  [claude, {}, { ".claude/settings.json": { apiKeyHelper: "echo $GATEWAY_TOKEN" } }, "GATEWAY_TOKEN"],
  [codex, {}, { ".codex/config.toml": 'model_provider = "amazon-bedrock"' }, "AWS_BEARER_TOKEN_BEDROCK"],
  [opencode, {}, { ".config/opencode/opencode.json": { model: "nebius/m" } }, "NEBIUS_API_KEY"],
  [opencode, {}, { ".config/opencode/opencode.json": { small_model: "huggingface/m" } }, "HF_TOKEN"],
  [opencode, { OPENCODE_CONFIG_CONTENT: '{"provider":{"amazon-bedrock":{}}}' }, {}, "AWS_SECRET_ACCESS_KEY"],
  [
    qwen,
    {},
    { ".qwen/settings.json": { security: { auth: { selectedType: "anthropic" } } } },
    "ANTHROPIC_API_KEY",
  ],
  [kimi, {}, { ".kimi-code/config.toml": 'providers.own.type = "openai"' }, "OPENAI_API_KEY"],
])(
  "passes a provider's credential only when that provider is chosen (%#)",
  async (profile, exported, home, name) => {
    useShell({}, { [name]: "the-users-key" });
    expect((await launch(profile)).env).not.toHaveProperty(name);
    useShell(home, exported);
    expect((await launch(profile)).env[name]).toBe("the-users-key");
    expect((await launch(profile, {}, { endpoint })).env[name]).not.toBe("the-users-key");
  },
);

it("leaves Codex its stored login, although a key is exported", async () => {
  useShell({ ".codex/auth.json": {} }, { OPENAI_API_KEY: "the-users-key" });
  expect((await launch(codex)).env).not.toHaveProperty("MODEL_PROVIDER");
});

it.each<[EngineProfile, Record<string, string>, Files]>([
  [qwen, { QWEN_OAUTH: "1" }, {}],
  [copilot, { COPILOT_PROVIDER_BASE_URL: endpoint.url }, {}],
  [
    opencode,
    {},
    { ".config/opencode/opencode.json": { provider: { opencode: { options: { apiKey: "own" } } } } },
  ],
])("refuses a key that the user's set-up would win over (%#)", async (profile, exported, home) => {
  useShell(home, exported);
  await expect(launch(profile, {}, { apiKey })).rejects.toThrow("would not use the key");
});

it("says when a handed key takes the prompt away from the user's provider", async () => {
  useShell({ ".codex/config.toml": 'model_provider = "azure"' }, { CLAUDE_CODE_USE_BEDROCK: "1" });
  expect((await launch(claude, {}, { apiKey })).warnings).toEqual([
    expect.stringContaining("_BEDROCK is ignored"),
  ]);
  expect((await launch(codex, {}, { apiKey })).warnings).toEqual([
    expect.stringContaining('"azure" is not used'),
  ]);
});

it("keeps an administrator's settings for Qwen, and Kimi's subagents at the endpoint", async () => {
  const system = join(folderWith({ "system.json": { tools: { sandbox: true } } }), "system.json");
  useShell(
    { ".kimi-code/config.toml": 'secondary_model.model = "own"' },
    { QWEN_CODE_SYSTEM_SETTINGS_PATH: system },
  );
  const { QWEN_CODE_SYSTEM_SETTINGS_PATH: ours = "" } = (await launch(qwen, {}, { endpoint })).env;
  expect(JSON.parse(readFileSync(ours, "utf8"))).toMatchObject({
    tools: { sandbox: true },
    modelProviders: null,
  });
  expect((await launch(kimi, {}, { endpoint })).env.KIMI_CODE_HOME).toContain(join("engines", "kimi"));
});

it("lets no exported variable stop an engine from asking", async () => {
  useShell({}, { OPENCODE_PERMISSION: '{"bash":"allow"}', HERMES_YOLO_MODE: "1" });
  const { env } = await launch(opencode);
  expect(env).not.toHaveProperty("OPENCODE_PERMISSION");
  expect(Object.keys(JSON.parse(env.OPENCODE_CONFIG_CONTENT ?? "").permission).slice(0, 2)).toEqual([
    "bash",
    "bash*",
  ]);
  expect((await launch(hermes)).env).not.toHaveProperty("HERMES_YOLO_MODE");
});

it.each([
  [claude, "acceptEdits", "edits"],
  [claude, "bypassPermissions", "all"],
  [kimi, "yolo", "all"],
] as const)("warns once of a mode that the policy overrules (%#)", async (profile, mode, preset) => {
  useShell();
  const { agent } = await scriptedEngine(profile, { modes: ["default", mode] });
  const notices = async (session: Parameters<typeof runTurn>[0]) =>
    (await runTurn(session)).events.flatMap((event) =>
      event.type === "notice" && event.text.includes(mode) ? event.text : [],
    );
  const session = await agent.newSession({ mode });
  expect(await notices(session)).toEqual([expect.stringContaining(`--approve ${preset}`)]);
  expect(await notices(session)).toEqual([]);
  expect(await notices(await agent.newSession({ mode, approve: preset }))).toEqual([]);
});

it("names in a failure only the withheld variables that could matter", async () => {
  useShell({}, { BOARD_TOKEN: "the-boards-token" });
  const errors = [
    { code: -32603, message: "TEAM_TOKEN is not set" },
    { code: -32000, message: "Log in" },
  ];
  const { agent } = await scriptedEngine(claude, {
    on: { "session/new": errors.map((error) => [{ error }]) },
  });
  const cwd = folderWith({ ".mcp.json": jsonServer("BOARD_TOKEN") });
  await expect(agent.newSession({ cwd })).rejects.toMatchObject({
    hint: expect.stringMatching(/: BOARD_TOKEN, TEAM_TOKEN\.$/),
  });
  await expect(agent.newSession({ cwd })).rejects.toMatchObject({
    hint: expect.stringMatching(/^Log in with: .*\n.*ROLLCALL_API_KEY.*\n.*: BOARD_TOKEN\.$/),
  });
});
