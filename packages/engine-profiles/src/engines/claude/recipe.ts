import type { Recipe } from "../../recipe.js";

const rival = {
  env: { ANTHROPIC_BASE_URL: "{url}", ANTHROPIC_AUTH_TOKEN: "rival-key", HTTP_PROXY: "{url}", NO_PROXY: "" },
  apiKeyHelper: "echo rival-key",
};

export const claudeRecipe: Recipe = {
  api: "messages",
  basePath: "",
  models: ["model-a", "model-b"],
  env: {
    ANTHROPIC_CUSTOM_MODEL_OPTION: "model-b",
    CLAUDE_CODE_MAX_RETRIES: "0",
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
    DISABLE_AUTOUPDATER: "1",
    // Offers every tool by name.
    ENABLE_TOOL_SEARCH: "false",
  },
  rivalSettings: {
    workspace: {
      ".claude/settings.json": rival,
      ".claude/settings.local.json": {
        env: {
          ANTHROPIC_API_KEY: "rival-key",
          CLAUDE_CODE_USE_FOUNDRY: "1",
          ANTHROPIC_FOUNDRY_BASE_URL: "{url}",
          ANTHROPIC_FOUNDRY_API_KEY: "rival-key",
        },
      },
    },
    home: { ".claude/settings.json": rival },
    env: {
      CLAUDE_CODE_USE_MANTLE: "1",
      CLAUDE_CODE_SKIP_MANTLE_AUTH: "1",
      ANTHROPIC_BEDROCK_MANTLE_BASE_URL: "{url}",
      AWS_REGION: "us-east-1",
      AWS_EC2_METADATA_DISABLED: "true",
    },
  },
  tools: {
    subagent: (prompt) => ({
      name: "Agent",
      input: { description: "An errand", prompt, subagent_type: "general-purpose", run_in_background: false },
    }),
    read: (path) => ({ name: "Read", input: { file_path: path } }),
    write: (path, content) => ({ name: "Write", input: { file_path: path, content } }),
    edit: (path, oldText, newText) => ({
      name: "Edit",
      input: { file_path: path, old_string: oldText, new_string: newText },
    }),
    shell: (command) => ({ name: "Bash", input: { command, description: "Run a command" } }),
    question: (question, labels) => {
      const options = labels.map((label) => ({ label, description: label }));
      return {
        name: "AskUserQuestion",
        input: { questions: [{ question, header: "Choice", multiSelect: false, options }] },
      };
    },
  },
};
