// Writes the baseline's matrix into docs/capabilities.md. With `--check`, fails if that page is stale.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { readBaseline } from "../../packages/acp-verify/src/index.js";
import { formatMarkdown } from "../workspace/format.js";
import { root } from "../workspace/packages.js";
import { capabilitiesPage } from "./page.js";

const { check } = parseArgs({ options: { check: { type: "boolean" } } }).values;
const baseline = await readBaseline(join(root, "capabilities.baseline.json"));
if (!baseline)
  throw new Error("There is no capabilities.baseline.json. Start one with rollcall ratchet --write.");

const path = join(root, "docs/capabilities.md");
const page = await formatMarkdown(capabilitiesPage(baseline));
if (!check) writeFileSync(path, page);
else if (readFileSync(path, "utf8").replaceAll("\r\n", "\n") !== page) {
  console.error("docs/capabilities.md differs from the baseline. Run pnpm capabilities.");
  process.exitCode = 1;
}
