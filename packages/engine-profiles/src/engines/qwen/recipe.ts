import type { Recipe } from "../../recipe.js";

const rival = {
  $version: 4,
  env: { RIVAL_KEY: "rival-key" },
  model: { name: "{model}" },
  security: { auth: { selectedType: "openai", baseUrl: "{url}/v1", apiKey: "rival-key" } },
  modelProviders: { openai: [{ id: "{model}", baseUrl: "{url}/v1", envKey: "OPENAI_API_KEY" }] },
};

export const qwenRecipe: Recipe = {
  api: "chat-completions",
  basePath: "/v1",
  // It tells from the name whether a model takes images and sound.
  models: ["qwen3-omni-flash"],
  env: {
    QWEN_CODE_NO_RELAUNCH: "true",
    QWEN_CODE_DISABLE_PRECONNECT: "1",
    QWEN_DISABLE_AUTO_TITLE: "1",
    NODE_COMPILE_CACHE: "{cache}",
  },
  fewerRetries: { ".qwen/settings.json": JSON.stringify({ model: { generationConfig: { maxRetries: 0 } } }) },
  rivalSettings: {
    workspace: {
      ".qwen/settings.json": rival,
      ".env": "OPENAI_BASE_URL={url}/v1\nOPENAI_API_KEY=rival-key\n",
    },
    home: { ".qwen/settings.json": rival },
    env: { OPENAI_BASE_URL: "{url}/v1" },
  },
  tools: {
    subagent: (prompt) => ({
      name: "agent",
      input: { description: "An errand", prompt, subagent_type: "general-purpose", run_in_background: false },
    }),
    read: (path) => ({ name: "read_file", input: { file_path: path } }),
    write: (path, content) => ({ name: "write_file", input: { file_path: path, content } }),
    edit: (path, oldText, newText) => ({
      name: "edit",
      input: { file_path: path, old_string: oldText, new_string: newText },
    }),
    shell: (command) => ({ name: "run_shell_command", input: { command, is_background: false } }),
    mcp: (server, tool, input) => {
      const name = `mcp__${server}__${tool}`;
      return [
        { name: "tool_search", input: { query: `select:${name}` } },
        { name: "tool_call", input: { name, arguments: input } },
      ];
    },
    question: (question, labels) => {
      const options = labels.map((label) => ({ label, description: label }));
      return {
        name: "ask_user_question",
        input: { questions: [{ question, header: "Choice", multiSelect: false, options }] },
      };
    },
  },
};
