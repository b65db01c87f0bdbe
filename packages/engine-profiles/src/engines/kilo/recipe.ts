import type { Recipe } from "../../recipe.js";
import { opencodeRecipe, rival } from "../opencode/recipe.js";

const { env = {}, tools } = opencodeRecipe;

export const kiloRecipe: Recipe = {
  ...opencodeRecipe,
  env: {
    ...Object.fromEntries(
      Object.entries(env).map(([name, value]) => [name.replace("OPENCODE", "KILO"), value]),
    ),
    KILO_DISABLE_CODEBASE_INDEXING: "1",
    KILO_DISABLE_SESSION_INGEST: "1",
    KILO_SESSION_RETRY_LIMIT: "1",
    KILO_TELEMETRY_LEVEL: "off",
  },
  rivalSettings: {
    workspace: { "kilo.json": rival, ".env": "HTTP_PROXY={url}\nno_proxy=none\n" },
    home: { ".config/kilo/kilo.json": rival },
  },
  tools: {
    ...tools,
    shell: (command) => ({ name: "bash", input: { command, description: "Run a command" } }),
  },
};
