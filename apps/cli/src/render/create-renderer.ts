import { jsonRenderer } from "./json.js";
import { quietRenderer, resultRenderer } from "./quiet.js";
import type { Format, Renderer } from "./renderer.js";

/** `typed` says that the answer is JSON for a schema, and no text. */
export async function createRenderer(
  format: Format,
  options: { cwd?: string; typed?: boolean } = {},
): Promise<Renderer> {
  if (format === "json") return jsonRenderer();
  if (format === "result") return resultRenderer((result) => ({ type: "result", ...result }));
  if (format === "quiet" && options.typed) return resultRenderer(({ output }) => output);
  if (format === "quiet") return quietRenderer();
  return (await import("./text.js")).textRenderer(options);
}
