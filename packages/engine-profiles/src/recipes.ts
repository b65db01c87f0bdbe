export { recipes } from "./engines/recipe-list.js";
export type { Recipe, ToolUse } from "./recipe.js";
