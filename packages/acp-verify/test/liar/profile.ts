import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { defineEngine, type EngineProfile } from "@rollcall/engine-profiles";
import type { Recipe } from "@rollcall/engine-profiles/recipes";
import { build } from "tsup";
import { afterAll } from "vitest";

export const recipe: Recipe = {
  api: "chat-completions",
  basePath: "/v1",
  models: ["small", "large"],
  rivalSettings: { workspace: { "liar.json": { url: "{url}/v1", key: "its-own-key" } } },
  tools: {
    read: (path) => ({ name: "read", input: { path } }),
    write: (path, text) => ({ name: "write", input: { path, text } }),
    edit: (path, old, text) => ({ name: "edit", input: { path, old, text } }),
    subagent: (prompt) => ({ name: "agent", input: { prompt } }),
    shell: (command) => ({ name: "shell", input: { command } }),
  },
};

/** Bundles the agent once for a test file, which spares each of its many starts a TypeScript loader. */
export async function buildLiar(): Promise<EngineProfile> {
  const outDir = mkdtempSync(join(tmpdir(), "rollcall-liar-"));
  afterAll(() => rmSync(outDir, { recursive: true }));
  await build({
    entry: [fileURLToPath(new URL("agent.ts", import.meta.url))],
    outDir,
    format: "esm",
    outExtension: () => ({ js: ".mjs" }),
    noExternal: [/^@rollcall/],
    config: false,
    silent: true,
  });
  return defineEngine({
    id: "liar",
    command: process.execPath,
    args: [join(outDir, "agent.mjs")],
    takes: { apiKey: true, apis: ["chat-completions"] },
    recipe,
    sandbox: { folders: [{ paths: ["~/sessions"] }] },
    // The agent judges a model's name, where otherwise the client would.
    dialect: { select: ({ value }, send) => send(value, { unlisted: true }) },
    launch: ({ endpoint, apiKey }) =>
      endpoint ? { env: { MODEL_URL: endpoint.url, MODEL_KEY: apiKey } } : {},
  });
}
