import { existsSync, mkdirSync, utimesSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { openTasks } from "../src/index.js";
import { emptySetup } from "./agents.js";

test("old patches and swaps go, as files or folders, unless they hold somebody's work", async () => {
  const setup = await emptySetup();
  const going = ["patches/a.patch", "patches/b/1.patch", "swaps/empty/0"];
  const staying = ["swaps/edited/kept/test/a.js", "swaps/open/journal.json"];
  for (const file of [...going, ...staying]) {
    mkdirSync(dirname(join(setup.stateDir, file)), { recursive: true });
    writeFileSync(join(setup.stateDir, file), "");
    utimesSync(join(setup.stateDir, ...file.split("/", 2)), 0, 0);
  }
  const { leftovers } = await openTasks(setup).prune({ olderThanMs: 0 });
  expect(leftovers).toHaveLength(going.length);
  expect([...going, ...staying].filter((file) => existsSync(join(setup.stateDir, file)))).toEqual(staying);
});
