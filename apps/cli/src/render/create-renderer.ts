import { jsonRenderer } from "./json.js";
import { quietRenderer } from "./quiet.js";
import type { Format, Renderer } from "./renderer.js";

export async function createRenderer(format: Format, options: { cwd?: string } = {}): Promise<Renderer> {
  if (format === "json") return jsonRenderer();
  if (format === "quiet") return quietRenderer();
  return (await import("./text.js")).textRenderer(options);
}
