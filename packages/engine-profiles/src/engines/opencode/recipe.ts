import type { Recipe } from "../../recipe.js";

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
  tools: {
    read: (filePath) => ({ name: "read", input: { filePath } }),
    write: (filePath, content) => ({ name: "write", input: { filePath, content } }),
    edit: (filePath, oldString, newString) => ({ name: "edit", input: { filePath, oldString, newString } }),
    shell: (command) => ({ name: "bash", input: { command } }),
  },
};
