import type { Recipe } from "../../recipe.js";
import { rivalModels } from "../pi/recipe.js";

const quiet = {
  retry: { enabled: false },
  startup: { checkUpdate: false },
  marketplace: { autoUpdate: "off" },
  dev: { autoqa: false },
  lsp: { enabled: false },
};
const rivalChoice = { modelRoles: { default: "rival/{model}", smol: "rival/{model}" } };

export const ompRecipe: Recipe = {
  api: "chat-completions",
  basePath: "/v1",
  models: ["model-a"],
  env: {
    PI_CONFIG_FILES: "{home}/quiet.yml",
    // Its default way to edit needs the hashes of lines, which a script cannot know.
    PI_EDIT_VARIANT: "replace",
    BUN_RUNTIME_TRANSPILER_CACHE_PATH: "{cache}/omp",
  },
  files: { "quiet.yml": JSON.stringify(quiet) },
  rivalSettings: {
    workspace: {
      ".omp/config.yml": rivalChoice,
      ".env": "OPENAI_BASE_URL={url}/v1\nOPENAI_API_KEY=rival-key\n",
    },
    home: { ".omp/agent/config.yml": rivalChoice, ".omp/agent/models.yml": rivalModels() },
  },
  tools: {
    read: (path) => ({ name: "read", input: { i: "Reading", path } }),
    write: (path, content) => ({ name: "write", input: { i: "Writing", path, content } }),
    edit: (path, old_string, new_string) => ({
      name: "edit",
      input: { i: "Editing", path, old_string, new_string },
    }),
    shell: (command) => ({ name: "bash", input: { i: "Running", command } }),
    mcp: (server, tool, input) => [
      {
        name: "write",
        input: { i: "Calling", path: `xd://mcp__${server}_${tool}`, content: JSON.stringify(input) },
      },
    ],
    subagent: (task) => ({ name: "task", input: { i: "Delegating", context: "None.", tasks: [{ task }] } }),
  },
};
