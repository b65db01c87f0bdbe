import { engines } from "./engines/list.js";
import type { Recipe } from "./recipe.js";

export type { Recipe, RivalSettings, ToolUse } from "./recipe.js";

/** The built-in profiles' recipes, by engine id. Only the measured engines have one. */
export const recipes: Readonly<Record<string, Recipe>> = Object.fromEntries(
  engines.flatMap(({ id, recipe }) => (recipe ? [[id, recipe]] : [])),
);
