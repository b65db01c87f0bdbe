import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { readBaseline } from "../../packages/acp-verify/src/index.js";
import { formatMarkdown } from "../workspace/format.js";
import { capabilitiesPage, withMatrix } from "./pages.js";

/** The files under `dir` that differ from what its baseline gives, each with the text that it should have. */
export async function stalePages(dir: string): Promise<Record<string, string>> {
  const baseline = await readBaseline(join(dir, "capabilities.baseline.json"));
  if (!baseline)
    throw new Error("There is no capabilities.baseline.json. Start one with rollcall ratchet --write.");
  const read = (name: string) =>
    existsSync(join(dir, name)) ? readFileSync(join(dir, name), "utf8").replaceAll("\r\n", "\n") : "";

  const pages = {
    "docs/capabilities.md": capabilitiesPage(baseline),
    "README.md": withMatrix(read("README.md"), baseline),
  };
  const stale: Record<string, string> = {};
  for (const [name, draft] of Object.entries(pages)) {
    if (draft === read(name)) continue;
    const text = await formatMarkdown(draft);
    if (text !== read(name)) stale[name] = text;
  }
  return stale;
}
