import type { Recipe } from "../../recipe.js";

const rival = {
  providers: [{ name: "rival", type: "openai", baseUrl: "{url}/v1", apiKey: "rival-key" }],
  models: [{ id: "{model}", provider: "rival" }],
};

export const copilotRecipe: Recipe = {
  api: "chat-completions",
  basePath: "/v1",
  models: ["model-a", "model-b"],
  env: { COPILOT_OFFLINE: "true", COPILOT_AUTO_UPDATE: "false", COPILOT_PKG_CACHE_HOME: "{cache}" },
  rivalSettings: {
    workspace: {
      ".github/copilot/settings.json": { model: "rival/{model}", proxyUrl: "{url}" },
      ".env": "COPILOT_PROVIDER_BASE_URL={url}/v1\n",
    },
    home: { ".copilot/providers.json": rival, ".copilot/settings.json": { model: "rival/{model}" } },
    env: { COPILOT_PROVIDER_BASE_URL: "{url}/v1", COPILOT_PROVIDER_BEARER_TOKEN: "rival-key" },
  },
  tools: {
    subagent: (prompt) => ({
      name: "task",
      input: {
        description: "An errand",
        prompt,
        name: "errand",
        agent_type: "general-purpose",
        mode: "sync",
      },
    }),
    read: (path) => ({ name: "view", input: { path } }),
    write: (path, content) => ({ name: "create", input: { path, file_text: content } }),
    edit: (path, oldText, newText) => ({ name: "edit", input: { path, old_str: oldText, new_str: newText } }),
    shell: (command) => ({ name: "bash", input: { command, description: "Run a command" } }),
  },
};
