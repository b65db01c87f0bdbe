import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { stalePages } from "../capabilities/stale.js";
import { inScratch, writeFiles } from "../workspace/files.js";

const baselineWith = (fork: string) => ({
  "capabilities.baseline.json": {
    format: 1,
    protocols: { v1: { mine: { advertised: [], checks: { fork, text: "verified" } } } },
    acceptedLosses: [],
  },
});

it("finds the page and the README's block stale whenever a cell moves", () =>
  inScratch(async (dir) => {
    const readme = "# Before\n\n<!-- matrix -->\n<!-- /matrix -->\n\nAfter.\n";
    writeFiles(dir, { ...baselineWith("verified"), "README.md": readme });
    writeFiles(dir, await stalePages(dir));
    expect(await stalePages(dir)).toEqual({});
    const filled = readFileSync(join(dir, "README.md"), "utf8");
    expect(filled).toMatch(/^# Before.*\| fork +\| +✓ +\|.*After\.\n$/s);
    expect(filled).not.toContain("| text");

    writeFiles(dir, baselineWith("absent"));
    expect(Object.keys(await stalePages(dir))).toEqual(["docs/capabilities.md", "README.md"]);
  }));

it("leaves a README with no markers alone", () =>
  inScratch(async (dir) => {
    writeFiles(dir, { ...baselineWith("verified"), "README.md": "#   Untidy\n" });
    expect(Object.keys(await stalePages(dir))).toEqual(["docs/capabilities.md"]);
  }));
