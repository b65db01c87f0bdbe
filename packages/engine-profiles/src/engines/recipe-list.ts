import type { Recipe } from "../recipe.js";
import { grokRecipe } from "./grok/recipe.js";
import { kimiRecipe } from "./kimi/recipe.js";

/** By engine id. Only the measured engines have one. */
export const recipes: Readonly<Record<string, Recipe>> = {
  kimi: kimiRecipe,
  grok: grokRecipe,
};
