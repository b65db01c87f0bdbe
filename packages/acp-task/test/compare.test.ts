import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import {
  applyResult,
  type CompareResult,
  compare,
  openBatches,
  openTasks,
  readBatch,
  smallestPassing,
} from "../src/index.js";
import { agentThat, emptySetup } from "./agents.js";
import { createRepository } from "./repository.js";

test("each engine works on its own copy of the current state, and one that fails costs the others nothing", async () => {
  const repository = createRepository({
    "app/sum.txt": "wrong\n",
    ".gitignore": "node_modules/\n.env\n",
    gone: "x",
  });
  repository.git("submodule", "--quiet", "add", createRepository({ "lib.txt": "lib\n" }).root, "lib");
  repository.git("rm", "--quiet", "gone");
  repository.write({
    "app/mine é.txt": "mine\n",
    "node_modules/dep/index.js": "dep\n",
    ".env": "SECRET=1\n",
  });
  const before = repository.contents({ withGit: true });
  const fix = { writeFile: "sum.txt", text: "right\n" };
  const small = agentThat([fix, { say: "Done" }]);
  const setup = await emptySetup();
  const results = await compare({
    engines: [
      agentThat([{ writeFile: "sum.txt", text: "other\n" }, { say: "Done" }]),
      agentThat([fix, { writeFile: "../lib/lib.txt", text: "more\n" }, { say: "Done" }]),
      { command: "no-such-agent" },
      agentThat([fix, { exit: 1 }]),
      small,
    ],
    prompt: "Fix it",
    cwd: join(repository.root, "app"),
    setup,
    // The git commands stand for an agent's own, which must not reach the user's branches or stash.
    check: `touch report.txt && cat mine*.txt ../node_modules/dep/index.js && test ! -e ../.env -a ! -e ../gone &&
      grep -qx right sum.txt && git branch theirs && git -c user.name=A -c user.email=a@example.test stash --quiet`,
  });

  const paths = ({ changes = [] }: CompareResult) => changes.map(({ path }) => path).join();
  expect(results.map((result) => [result.passed, result.error?.code, paths(result)])).toEqual([
    [false, undefined, "app/sum.txt"],
    [true, undefined, "app/sum.txt,lib/lib.txt"],
    [false, "not-installed", ""],
    [false, "exited", "app/sum.txt"],
    [true, undefined, "app/sum.txt"],
  ]);
  expect(results[4]).toMatchObject({
    check: { output: expect.stringMatching(/^mine\ndep/) },
    patch: expect.stringContaining("+right"),
  });
  expect(repository.contents({ withGit: true })).toEqual(before);
  expect(existsSync(small.launches()[0]?.cwd ?? ".")).toBe(false);

  const { tasks } = await readBatch(openBatches(setup), results[0]?.batch ?? "");
  expect(tasks.map(({ outcome }) => outcome)).toEqual([
    "check-failed",
    "completed",
    "error",
    "error",
    "completed",
  ]);
  expect(String(await openTasks(setup).diff(results[4]?.id ?? ""))).toBe(results[4]?.patch);

  expect(smallestPassing(results)).toBe(results[4]);
  await applyResult(results[4] as CompareResult, join(repository.root, "app"));
  expect(repository.contents({ withGit: true })).toEqual({ ...before, "app/sum.txt": "right\n" });
  await expect(applyResult(results[1] as CompareResult, repository.root)).rejects.toThrow(
    "nothing was changed",
  );
  expect(repository.read("lib/lib.txt")).toBe("lib\n");
});

test("works in a repository with no commit", async () => {
  const repository = createRepository();
  repository.write({ "a.txt": "a\n" });
  const engines = [agentThat([{ writeFile: "a.txt", text: "b\n" }, { say: "Done" }])];
  const results = await compare({
    engines,
    prompt: "Go",
    cwd: repository.root,
    setup: await emptySetup(),
    check: "git status",
  });
  expect(results).toMatchObject([{ passed: true, changes: [{ path: "a.txt", status: "modified" }] }]);
});
