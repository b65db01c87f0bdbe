import type { Recipe } from "../../recipe.js";

const rival = `default_model = "{model}"
providers.rival = { type = "openai", base_url = "{url}/v1", api_key = "rival-key" }
models."{model}" = { provider = "rival", model = "{model}", max_context_size = 128000 }
`;

export const kimiRecipe: Recipe = {
  api: "chat-completions",
  basePath: "/v1",
  models: ["model-a"],
  env: { KIMI_LOOP_MAX_ATTEMPTS_PER_STEP: "1", KIMI_DISABLE_TELEMETRY: "1", KIMI_CODE_NO_AUTO_UPDATE: "1" },
  rivalSettings: {
    workspace: { ".kimi-code/config.toml": rival },
    home: { ".kimi-code/config.toml": rival },
    env: { KIMI_BASE_URL: "{url}/v1", OPENAI_BASE_URL: "{url}/v1" },
  },
  tools: {
    subagent: (prompt) => ({ name: "Agent", input: { description: "An errand", prompt } }),
    read: (path) => ({ name: "Read", input: { path } }),
    write: (path, content) => ({ name: "Write", input: { path, content } }),
    edit: (path, oldText, newText) => ({
      name: "Edit",
      input: { path, old_string: oldText, new_string: newText },
    }),
    shell: (command) => ({ name: "Bash", input: { command } }),
    question: (question, options) => ({
      name: "AskUserQuestion",
      input: { questions: [{ question, options: options.map((label) => ({ label, description: label })) }] },
    }),
  },
};
