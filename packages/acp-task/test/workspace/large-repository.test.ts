import { chmodSync, rmSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { expect, test } from "vitest";
import { openWorkspace } from "../../src/index.js";
import { createRepository } from "../repository.js";
import { closedAfterTest, stateOf, turnIn } from "./support.js";

test("undo gives back the bytes and modes of a repository whose files two threads looked at", async () => {
  const paths = Array.from({ length: 21_000 }, (_, index) => `part-${index % 300}/file-${index}`);
  const { root, git, write } = createRepository();
  write(Object.fromEntries(paths.map((path) => [path, path])));
  for (const [index, path] of paths.entries())
    chmodSync(join(root, path), [0o600, 0o640, 0o644, 0o664, 0o700, 0o755, 0o444][index % 7] as number);
  // Git's index is not trusted for a file that is only just written.
  await setTimeout(2100);
  git("-c", "core.bigFileThreshold=1", "add", "--all");
  write({ "part-0/file-0": "Uncommitted", "part-0/new": "Untracked" });
  const before = stateOf(root);

  const workspace = await closedAfterTest(openWorkspace({ cwd: root }));
  const turn = await turnIn(workspace, () => {
    for (let part = 0; part < 300; part += 10) rmSync(join(root, `part-${part}`), { recursive: true });
  });
  expect(await workspace.changes(...turn)).toHaveLength(2101);
  await workspace.undo(...turn);
  expect(stateOf(root)).toEqual(before);
});
