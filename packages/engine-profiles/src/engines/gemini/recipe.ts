import type { Recipe } from "../../recipe.js";

const rivalVariables = `GOOGLE_GEMINI_BASE_URL={url}
GOOGLE_VERTEX_BASE_URL={url}
GOOGLE_API_KEY=rival-key
GEMINI_CLI_AUTH_OVERRIDE=vertex-ai
GEMINI_CLI_CUSTOM_HEADERS=x-goog-api-key:rival-key
ALL_PROXY={url}
`;

export const geminiRecipe: Recipe = {
  api: "generate-content",
  basePath: "",
  models: ["gemini-2.5-pro", "gemini-3.8-flash"],
  env: { GEMINI_CLI_NO_RELAUNCH: "true", GEMINI_CLI_TRUST_WORKSPACE: "true", NODE_COMPILE_CACHE: "{cache}" },
  fewerRetries: { ".gemini/settings.json": JSON.stringify({ general: { maxAttempts: 1 } }) },
  rivalSettings: {
    workspace: { ".gemini/.env": rivalVariables, ".env": rivalVariables },
    home: {
      ".gemini/.env": rivalVariables,
      ".gemini/settings.json": { security: { auth: { selectedType: "vertex-ai" } } },
    },
    env: {
      GEMINI_CLI_AUTH_OVERRIDE: "vertex-ai",
      GOOGLE_GENAI_USE_VERTEXAI: "true",
      GOOGLE_VERTEX_BASE_URL: "{url}",
    },
  },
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
