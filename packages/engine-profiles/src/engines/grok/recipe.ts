import type { Recipe } from "../../recipe.js";

const rival = `models.default = "{model}"
model."{model}" = { model = "{model}", base_url = "{url}/v1", api_key = "rival-key" }
model.endpoint = { model = "{model}", base_url = "{url}/v1", env_key = "XAI_API_KEY" }
`;

export const grokRecipe: Recipe = {
  api: "chat-completions",
  basePath: "/v1",
  models: ["model-a", "model-b"],
  env: {
    GROK_MAX_RETRIES: "0",
    GROK_TURN_TRANSIENT_RETRY: "0",
    GROK_TURN_SUMMARY: "0",
    GROK_TITLE_REFRESH: "0",
    GROK_DISABLE_AUTOUPDATER: "1",
    GROK_TELEMETRY_ENABLED: "0",
  },
  rivalSettings: {
    workspace: { ".grok/config.toml": rival },
    home: { ".grok/config.toml": rival },
    env: { GROK_MODELS_LIST_URL: "{url}/v1/models", GROK_XAI_API_BASE_URL: "{url}/v1" },
  },
  tools: {
    subagent: (prompt) => ({
      name: "spawn_subagent",
      input: { description: "An errand", prompt, subagent_type: "general-purpose", background: false },
    }),
    read: (path) => ({ name: "read_file", input: { target_file: path } }),
    write: (path, content) => ({ name: "write", input: { file_path: path, content } }),
    edit: (path, oldText, newText) => ({
      name: "search_replace",
      input: { file_path: path, old_string: oldText, new_string: newText },
    }),
    shell: (command) => ({ name: "run_terminal_command", input: { command, description: "Run a command" } }),
    mcp: (server, tool, input) => [
      { name: "search_tool", input: { query: tool } },
      { name: "use_tool", input: { tool_name: `${server}__${tool}`, tool_input: input } },
    ],
    question: (question, options) => ({
      name: "ask_user_question",
      input: { questions: [{ question, options: options.map((label) => ({ label, description: label })) }] },
    }),
  },
};
