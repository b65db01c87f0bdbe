import type { Recipe } from "../../recipe.js";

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
  tools: {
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
