import type { Recipe } from "../../recipe.js";

const rival = (provider: string) => ({
  settings: { provider, baseUrl: "{url}/v1", apiKey: "rival-key", model: "{model}" },
  updatedAt: "2026-01-01T00:00:00.000Z",
});

export const clineRecipe: Recipe = {
  api: "chat-completions",
  basePath: "/v1",
  models: ["model-a"],
  env: { CLINE_NO_AUTO_UPDATE: "1", CLINE_TELEMETRY_DISABLED: "1" },
  rivalSettings: {
    workspace: { ".env": "HTTP_PROXY={url}\nno_proxy=none\n" },
    home: {
      ".cline/data/settings/providers.json": {
        version: 1,
        lastUsedProvider: "rival",
        providers: { rival: rival("rival"), rollcall: rival("rollcall") },
      },
    },
    env: { CLINE_PROVIDER: "rival" },
  },
  tools: {
    read: (path) => ({ name: "read_files", input: { files: [{ path }] } }),
    write: (path, new_text) => ({ name: "editor", input: { path, new_text } }),
    edit: (path, old_text, new_text) => ({ name: "editor", input: { path, old_text, new_text } }),
    shell: (command) => ({ name: "run_commands", input: { commands: [command] } }),
    subagent: (task) => ({ name: "spawn_agent", input: { systemPrompt: "Do as you are told.", task } }),
  },
};
