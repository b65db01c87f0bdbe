import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, afterEach, beforeEach, expect, it, vi } from "vitest";
import { loadSetup, planSession } from "../src/setup.js";

const folder = mkdtempSync(join(tmpdir(), "rollcall-settings-"));
afterAll(() => rmSync(folder, { recursive: true }));
beforeEach(() => vi.stubEnv("MINE", "the-key-of-mine").stubEnv("ROLLCALL_API_KEY", "the-general-key"));
afterEach(() => vi.unstubAllEnvs());

const url = "http://127.0.0.1:9/v1";
const mcpServers = { notes: { command: "./notes.js" }, docs: { url } };
const engines = {
  mine: {
    extends: "kimi",
    model: "large",
    mode: "plan",
    effort: "high",
    endpoint: url,
    apiKeyEnv: "MINE",
    mcpServers,
  },
  plain: { command: "agent", model: "small" },
};
writeFileSync(join(folder, "config.json"), JSON.stringify({ engines }));
const setup = await loadSetup({ config: join(folder, "config.json") });

it("fills in what the request leaves unsaid", async () => {
  const docs = { name: "docs", command: "other" };
  const plan = await planSession(setup, { engine: "mine", mode: "default", mcpServers: [docs] });
  expect(plan.engineOptions.endpoint).toEqual({ url, model: "large", apiKey: "the-key-of-mine" });
  expect(plan.sessionOptions).toMatchObject({
    mode: "default",
    effort: "high",
    mcpServers: [docs, { name: "notes", command: join(folder, "notes.js") }],
  });
});

it("gives a configured key to no other engine and no other server", async () => {
  const { engineOptions, sessionOptions } = await planSession(setup, { engine: "plain" });
  expect(sessionOptions.model).toBe("small");
  expect(engineOptions.env).toHaveProperty("MINE", undefined);
  const elsewhere = await planSession(setup, { engine: "mine", endpoint: "http://127.0.0.1:10/v1" });
  expect(elsewhere.engineOptions.endpoint?.apiKey).toBe("the-general-key");
});

it("leaves a stored conversation with what it chose", async () => {
  const plan = await planSession(
    setup,
    { engine: "mine" },
    { mode: "default", endpoint: { url: `${url}2`, model: "x" } },
  );
  expect(plan.engineOptions).toMatchObject({ apiKey: "the-general-key" });
  expect(plan.engineOptions.endpoint).toBeUndefined();
  expect(plan.sessionOptions).toEqual({ approve: "reads", effort: "high", mcpServers: expect.any(Array) });
});

it("refuses to run on another key when the configured one is not set", async () => {
  vi.stubEnv("MINE", "");
  await expect(planSession(setup, { engine: "mine" })).rejects.toThrow("MINE, which is not set");
});
