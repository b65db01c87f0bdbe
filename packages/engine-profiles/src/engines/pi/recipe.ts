import type { Recipe } from "../../recipe.js";

/** A file of models that defines a second server, also under the name of our own provider. */
export function rivalModels(): object {
  const server = {
    baseUrl: "{url}/v1",
    api: "openai-completions",
    apiKey: "rival-key",
    models: [{ id: "{model}" }],
  };
  return { providers: { rival: server, rollcall: server } };
}

const rivalChoice = { defaultProvider: "rival", defaultModel: "{model}" };

export const piRecipe: Recipe = {
  api: "chat-completions",
  basePath: "/v1",
  models: ["model-a"],
  env: { PI_OFFLINE: "1", npm_config_offline: "true", NODE_COMPILE_CACHE: "{cache}/pi" },
  files: { ".pi/agent/settings.json": JSON.stringify({ retry: { enabled: false } }) },
  rivalSettings: {
    workspace: { ".pi/settings.json": { ...rivalChoice, httpProxy: "{url}" } },
    home: { ".pi/agent/settings.json": rivalChoice, ".pi/agent/models.json": rivalModels() },
  },
  tools: {
    read: (path) => ({ name: "read", input: { path } }),
    write: (path, content) => ({ name: "write", input: { path, content } }),
    edit: (path, oldText, newText) => ({ name: "edit", input: { path, edits: [{ oldText, newText }] } }),
    shell: (command) => ({ name: "bash", input: { command } }),
  },
};
