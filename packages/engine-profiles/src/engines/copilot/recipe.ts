import type { Recipe } from "../../recipe.js";

export const copilotRecipe: Recipe = {
  api: "chat-completions",
  basePath: "/v1",
  models: ["model-a", "model-b"],
  env: { COPILOT_OFFLINE: "true", COPILOT_AUTO_UPDATE: "false", COPILOT_PKG_CACHE_HOME: "{cache}" },
  tools: {
    read: (path) => ({ name: "view", input: { path } }),
    write: (path, content) => ({ name: "create", input: { path, file_text: content } }),
    edit: (path, oldText, newText) => ({ name: "edit", input: { path, old_str: oldText, new_str: newText } }),
    shell: (command) => ({ name: "bash", input: { command, description: "Run a command" } }),
  },
};
