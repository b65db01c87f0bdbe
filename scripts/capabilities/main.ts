// Writes the baseline's matrix into docs/capabilities.md and the README. With `--check`, fails if either is stale.
import { parseArgs } from "node:util";
import { writeFiles } from "../workspace/files.js";
import { root } from "../workspace/packages.js";
import { stalePages } from "./stale.js";

try {
  const { check } = parseArgs({ options: { check: { type: "boolean" } } }).values;
  const stale = await stalePages(root);
  const names = Object.keys(stale).join(" and ");
  if (check && names)
    throw new Error(`The matrix in ${names} differs from the baseline. Run pnpm capabilities.`);
  writeFiles(root, stale);
  console.log(names ? `Wrote ${names}.` : "The matrix in the docs matches the baseline.");
} catch (error) {
  console.error(error instanceof Error ? error.message : error);
  process.exitCode = 1;
}
