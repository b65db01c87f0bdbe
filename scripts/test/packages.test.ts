import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import { checkPackageReadmes } from "../checks/docs/package-readmes.js";
import { readPages } from "../checks/docs/pages.js";
import { declarationErrors, exampleFaults, loadEntryPoints } from "../release/as-user.js";
import { contentFaults, lintTarball } from "../release/contents.js";
import { noticesFor } from "../release/notices.js";
import { pointAtRepository } from "../release/repository.js";
import { readManifest } from "../workspace/packages.js";
import { run } from "../workspace/tools.js";
import { workspaceWith } from "./workspace.js";

const nodeBin = dirname(process.execPath);
const manifest = {
  name: "a",
  version: "1.0.0",
  type: "module",
  exports: { ".": { types: "./index.d.ts", default: "./index.js" } },
};

test("finds what a package lacks, and what it should not ship", () => {
  const installed = workspaceWith({ "package.json": { bin: { a: "dist/a.js" } }, "src/a.ts": "" });
  expect(contentFaults(installed)).toEqual([
    "has no README.md",
    "has no LICENSE",
    "has no dist/THIRD-PARTY-NOTICES.txt",
    "should not ship src",
    "has no description",
    "has no keywords",
    "its license is not MIT",
    expect.stringContaining("engines.node"),
  ]);
});

test("holds a package's README to pages that its reader can open, and links them for a release", () => {
  const workspace = workspaceWith({
    "docs/here.md": "",
    "packages/a/package.json": manifest,
    "packages/a/README.md": "`docs/here.md` and `code`\n\n[Out](../../docs/here.md)\n\n`docs/gone.md`\n",
  });
  expect(checkPackageReadmes(workspace, readPages(workspace))).toEqual([
    expect.stringContaining("README.md:3: ../../docs/here.md is outside the package"),
    "packages/a/README.md:5: docs/gone.md does not exist",
  ]);

  pointAtRepository(workspace, "https://code.test/o/r", "c0ffee");
  const dir = join(workspace, "packages/a");
  expect(readFileSync(join(dir, "README.md"), "utf8").split("\n")[0]).toBe(
    "[`docs/here.md`](https://code.test/o/r/blob/c0ffee/docs/here.md) and `code`",
  );
  expect(readManifest(dir)).toEqual({
    ...manifest,
    repository: { type: "git", url: "git+https://code.test/o/r.git", directory: "packages/a" },
  });
});

test.each([
  ["publint", { "index.d.ts": "export {};" }],
  ["attw", { "index.js": "export {};", "index.d.ts": 'export type { A } from "./absent.js";' }],
])("passes on what %s finds in a tarball", async (tool, files) => {
  const cwd = workspaceWith({ "package.json": manifest, ...files });
  await run("npm", ["pack"], { cwd });
  await expect(lintTarball(join(cwd, "a-1.0.0.tgz"))).rejects.toThrow(`exit code 1: ${tool}`);
});

describe.skipIf(process.platform === "win32")("as a user, with POSIX paths and sh", () => {
  test("finds code and types that need a package that is not installed", async () => {
    const project = workspaceWith({
      "package.json": { type: "module" },
      "node_modules/a/package.json": manifest,
      "node_modules/a/index.js": 'import "undeclared";',
      "node_modules/a/index.d.ts": 'export type { A } from "dev-only";',
    });
    await expect(loadEntryPoints({ project, nodeBin }, manifest)).rejects.toThrow(
      "Cannot find package 'undeclared'",
    );
    expect(await declarationErrors(project, manifest)).toEqual([expect.stringContaining("'dev-only'")]);
  });

  test.each([
    ["ts", "const n: number = 2;\nconsole.log(n, n + 1); // => 2\n// => 3", []],
    ["ts", "console.log(2, 3); // => 3\n// => 2", [expect.stringContaining('did not print "2"')]],
    ["ts", 'console.log(1); // => 1\nthrow new Error("late");', [expect.stringContaining("Error: late")]],
    ["sh", "false\necho 1 # => 1", [expect.stringContaining("exit code 1")]],
  ])("holds a %s example to what it says: %j", async (language, code, faults) => {
    const example = { file: "README.md", line: 1, language, code, runs: true };
    expect(await exampleFaults({ project: workspaceWith({}), nodeBin }, example)).toEqual(faults);
  });
});

test("gives each bundled library's licence once, and refuses one that has none", () => {
  const a = "node_modules/.store/node_modules/@scope/a";
  const dir = workspaceWith({
    [`${a}/package.json`]: { name: "@scope/a", version: "1.0.0", license: "ISC" },
    [`${a}/license.md`]: "Terms of a.",
    "node_modules/b/package.json": { name: "b" },
  });
  const bundleOf = (...files: string[]) => ({
    outputs: { "out.js": { inputs: Object.fromEntries(files.map((file) => [file, {}])) } },
  });
  const notices = noticesFor(bundleOf("src/own.ts", `${a}/one.js`, `${a}/lib/two.js`), dir);
  expect(notices.split(/=+\n/).slice(1)).toEqual(["@scope/a 1.0.0 (ISC)\n\nTerms of a.\n"]);
  expect(() => noticesFor(bundleOf("node_modules/b/index.js"), dir)).toThrow(
    "b is bundled, but has no licence",
  );
});
