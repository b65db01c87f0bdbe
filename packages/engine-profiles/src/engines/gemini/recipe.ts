import type { Recipe } from "../../recipe.js";

export const geminiRecipe: Recipe = {
  api: "generate-content",
  basePath: "",
  models: ["gemini-2.5-pro", "gemini-3.8-flash"],
  env: { GEMINI_CLI_NO_RELAUNCH: "true", GEMINI_CLI_TRUST_WORKSPACE: "true", NODE_COMPILE_CACHE: "{cache}" },
  fewerRetries: { ".gemini/settings.json": JSON.stringify({ general: { maxAttempts: 1 } }) },
  tools: {
    read: (path) => ({ name: "read_file", input: { file_path: path } }),
    write: (path, content) => ({ name: "write_file", input: { file_path: path, content } }),
    edit: (path, oldText, newText) => ({
      name: "replace",
      input: { file_path: path, old_string: oldText, new_string: newText, instruction: "Replace the text" },
    }),
    shell: (command) => ({ name: "run_shell_command", input: { command } }),
  },
};
