import type { Recipe } from "../../recipe.js";

function settings(models: readonly string[]): object {
  const options = { baseURL: "{url}/v1", apiKey: "rival-key" };
  const entries = Object.fromEntries(models.map((model) => [model, {}]));
  return {
    defaultModel: "custom_provider:own/{model}",
    custom_provider: { own: { api: "openai-completions", options, models: entries } },
  };
}

export const minimaxRecipe: Recipe = {
  api: "chat-completions",
  basePath: "/v1",
  models: ["model-a", "model-b"],
  env: { MCODE_OFFLINE: "1" },
  // An endpoint's other models are those that the user's settings list for its URL.
  files: { ".minimax/config.yaml": JSON.stringify(settings(["model-a", "model-b"])) },
  rivalSettings: {
    workspace: { ".minimax/config.yaml": settings(["{model}"]) },
    home: { ".minimax/config.yaml": settings(["{model}"]) },
    env: { MCODE_API_BASE_URL: "{url}", MINIMAX_API_KEY: "rival-key" },
  },
  tools: {
    subagent: (prompt) => ({
      name: "task",
      input: { description: "An errand", prompt, agent_name: "worker" },
    }),
    read: (path) => ({ name: "read", input: { path } }),
    write: (path, content) => ({ name: "write", input: { path, content } }),
    edit: (path, oldText, newText) => ({
      name: "edit",
      input: { file_path: path, old_string: oldText, new_string: newText },
    }),
    shell: (command) => ({ name: "bash", input: { command, description: "Run a command" } }),
    question: (question, labels) => ({
      name: "ask_user",
      input: { steps: [{ question, options: labels.map((label) => ({ label })) }] },
    }),
  },
};
