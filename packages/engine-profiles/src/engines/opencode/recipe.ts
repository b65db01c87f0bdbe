import type { Recipe } from "../../recipe.js";

/** Settings that choose a second server. */
export const rival: object = {
  model: "rival/{model}",
  small_model: "rival/{model}",
  enabled_providers: ["rival"],
  provider: {
    rival: {
      npm: "@ai-sdk/openai-compatible",
      options: { baseURL: "{url}/v1", apiKey: "rival-key" },
      models: { "{model}": {} },
    },
  },
};

export const opencodeRecipe: Recipe = {
  api: "chat-completions",
  basePath: "/v1",
  models: ["model-a", "model-b"],
  env: {
    OPENCODE_CONFIG_CONTENT: JSON.stringify({
      provider: { rollcall: { models: { "model-b": {} } } },
      agent: { title: { disable: true } },
      snapshot: false,
    }),
    OPENCODE_DISABLE_AUTOUPDATE: "1",
    OPENCODE_DISABLE_DEFAULT_PLUGINS: "1",
    OPENCODE_DISABLE_LSP_DOWNLOAD: "1",
    OPENCODE_DISABLE_MODELS_FETCH: "1",
  },
  rivalSettings: {
    workspace: { "opencode.json": rival, ".env": "HTTP_PROXY={url}\nno_proxy=none\n" },
    home: { ".config/opencode/opencode.json": rival },
  },
  tools: {
    read: (filePath) => ({ name: "read", input: { filePath } }),
    write: (filePath, content) => ({ name: "write", input: { filePath, content } }),
    edit: (filePath, oldString, newString) => ({ name: "edit", input: { filePath, oldString, newString } }),
    shell: (command) => ({ name: "bash", input: { command } }),
  },
};
