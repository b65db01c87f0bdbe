import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { pluginSource } from "../src/engines/opencode/plugin.js";
import {
  claude,
  codex,
  connectOptions,
  copilot,
  type EngineOptions,
  type EngineProfile,
  gemini,
  opencode,
  qwen,
} from "../src/index.js";
import { temporaryFolder } from "./support/folder.js";

const apiKey = 'a-key-with-a-"-in-it';
const url = "http://localhost:8000/base";
const endpoint = { url, model: "my-model" };

async function launch(profile: EngineProfile, options: EngineOptions) {
  const stateDir = temporaryFolder();
  const { env = {}, args = [], dialect = {} } = await connectOptions(profile, { stateDir, ...options });
  const stored = readdirSync(stateDir, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => readFileSync(join(entry.parentPath, entry.name), "utf8"));
  return { env, args, dialect, stored, home: join(stateDir, "engines", profile.id, "home") };
}

function variablesHolding(env: Readonly<Record<string, string | undefined>>, text: string): string[] {
  return Object.keys(env).filter((name) => env[name]?.includes(text));
}

describe.each([
  { profile: claude, key: "ANTHROPIC_API_KEY", home: "CLAUDE_CONFIG_DIR", rival: "ANTHROPIC_AUTH_TOKEN" },
  { profile: codex, key: "CODEX_PROVIDER_API_KEY", home: "CODEX_HOME", rival: "MODEL_PROVIDER" },
  { profile: gemini, key: "GEMINI_API_KEY", home: "GEMINI_CLI_HOME", rival: "GOOGLE_API_KEY" },
  {
    profile: opencode,
    key: "OPENCODE_PROVIDER_API_KEY",
    alone: "OPENCODE_API_KEY",
    rival: "OPENCODE_AUTH_CONTENT",
  },
  { profile: qwen, key: "OPENAI_API_KEY", home: "QWEN_HOME", rival: "OPENAI_API_KEY" },
  {
    profile: copilot,
    key: "COPILOT_PROVIDER_API_KEY",
    alone: "COPILOT_GITHUB_TOKEN",
    rival: "COPILOT_PROVIDER_BEARER_TOKEN",
  },
])("the handover to $profile.label", ({ profile, key, alone = key, home, rival }) => {
  it("puts an endpoint's key in one variable, and in no file or argument", async () => {
    const launched = await launch(profile, { apiKey, endpoint });
    expect(variablesHolding(launched.env, "a-key-with")).toEqual([key]);
    expect(launched.env[key]).toBe(apiKey);
    expect([...launched.stored, ...launched.args].join()).not.toContain("a-key-with");
    expect(variablesHolding(launched.env, url)).toHaveLength(1);
    expect(variablesHolding(launched.env, "my-model")).not.toEqual([]);
    expect(variablesHolding(launched.env, launched.home)).toEqual(home ? [home] : []);
  });

  it("keeps the user's own login from an endpoint that was given no key", async () => {
    const { env } = await launch(profile, { endpoint, env: { [key]: "their-own", [rival]: "their-own" } });
    expect(variablesHolding(env, "their-own")).toEqual([]);
    expect(env[key]).toBe("no-key");
  });

  it("takes a key alone", async () => {
    expect(variablesHolding((await launch(profile, { apiKey })).env, apiKey)).toEqual([alone]);
  });

  it("stores nothing, and tries no login that would, when nothing is handed over", async () => {
    const { stored: all, dialect, env } = await launch(profile, {});
    const stored = all.filter((content) => content !== pluginSource && !content.includes("ask_user"));
    expect({ stored, key: env[key], authMethods: dialect.authMethods }).toEqual({ stored: [] });
  });
});

it("names each API in the engine's own words", async () => {
  const over = (profile: EngineProfile, api: "messages" | "responses") =>
    launch(profile, { endpoint: { ...endpoint, api } });
  expect(await over(qwen, "messages")).toMatchObject({
    args: ["--acp", "--auth-type", "anthropic"],
    env: { ANTHROPIC_BASE_URL: url },
  });
  expect((await over(qwen, "responses")).args).toContain("openai-responses");
  expect((await over(copilot, "messages")).env.COPILOT_PROVIDER_TYPE).toBe("anthropic");
  expect((await over(copilot, "responses")).env.COPILOT_PROVIDER_WIRE_API).toBe("responses");
  expect(JSON.parse((await over(opencode, "messages")).env.OPENCODE_CONFIG_CONTENT ?? "")).toMatchObject({
    provider: { rollcall: { npm: "@ai-sdk/anthropic", options: { baseURL: `${url}/v1` } } },
  });
});

it("keeps what the user has in a variable of JSON settings", async () => {
  const theirs = { model: "theirs", features: { memories: true } };
  const { env } = await launch(codex, { apiKey, env: { CODEX_CONFIG: JSON.stringify(theirs) } });
  expect(JSON.parse(env.CODEX_CONFIG ?? "")).toMatchObject({
    model: "theirs",
    features: { memories: true, shell_snapshot: false },
    model_providers: { rollcall: { base_url: "https://api.openai.com/v1" } },
  });
});

it.each(["{ secret", '["secret"]'])(
  "refuses %s as such a variable, and does not repeat it",
  async (value) => {
    await expect(launch(opencode, { env: { OPENCODE_CONFIG_CONTENT: value } })).rejects.toMatchObject({
      code: "invalid-option",
      message: "OPENCODE_CONFIG_CONTENT must hold a JSON object, with no comments in it",
    });
  },
);

it("lets Gemini trust the same folders in its private home as in the user's", async () => {
  const own = temporaryFolder();
  const { env } = await launch(gemini, { apiKey, env: { GEMINI_CLI_HOME: own } });
  expect(env.GEMINI_CLI_TRUSTED_FOLDERS_PATH).toBe(join(own, ".gemini", "trustedFolders.json"));
  expect(env).not.toHaveProperty("GEMINI_CLI_TRUST_WORKSPACE");
});

it("takes only Claude's plans for plans, in whichever home is in use", async () => {
  const { dialect, home } = await launch(claude, { endpoint });
  const paths = ["plans/a.md", "plans/a.sh", "settings.json", "../plans/a.md"];
  expect(paths.filter((path) => dialect.isPlanFile?.(join(home, path)))).toEqual(["plans/a.md"]);
});

it("unsets the variables that would stop an engine, or stop it asking", async () => {
  expect((await launch(claude, {})).env).toHaveProperty("CLAUDECODE", undefined);
  expect((await launch(copilot, {})).env).toHaveProperty("COPILOT_ALLOW_ALL", undefined);
});
