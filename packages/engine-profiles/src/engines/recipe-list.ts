import type { Recipe } from "../recipe.js";
import { claudeRecipe } from "./claude/recipe.js";
import { codexRecipe } from "./codex/recipe.js";
import { copilotRecipe } from "./copilot/recipe.js";
import { geminiRecipe } from "./gemini/recipe.js";
import { grokRecipe } from "./grok/recipe.js";
import { kimiRecipe } from "./kimi/recipe.js";
import { opencodeRecipe } from "./opencode/recipe.js";
import { qwenRecipe } from "./qwen/recipe.js";

/** By engine id. Only the measured engines have one. */
export const recipes: Readonly<Record<string, Recipe>> = {
  kimi: kimiRecipe,
  grok: grokRecipe,
  claude: claudeRecipe,
  codex: codexRecipe,
  gemini: geminiRecipe,
  opencode: opencodeRecipe,
  qwen: qwenRecipe,
  copilot: copilotRecipe,
};
