import { createHash } from "node:crypto";
import { linkSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { temporaryFolder } from "../repository.js";
import { type Edits, guarded, nextTick } from "./project.js";

const within = (folder: string, edits: Edits): Edits =>
  Object.fromEntries(Object.entries(edits).map(([path, text]) => [`${folder}/${path}`, text]));

describe("node_modules", () => {
  const packageOf = (name: string, version = "1"): Edits => ({
    [name]: null,
    [`${name}/package.json`]: JSON.stringify({ name, version, bin: { [name]: "./cli.js" } }),
    [`${name}/cli.js`]: `${name} ${version}`,
  });
  const mark = { ".package-lock.json": "{}" };
  const install = {
    ...packageOf("vitest"),
    ...packageOf("chai"),
    ".bin/vitest": "-> ../vitest/cli.js",
    ...mark,
  };

  async function alteredBy(...steps: Edits[]) {
    const project = await guarded("npx vitest", within("node_modules", install));
    for (const step of steps) await project.edit(within("node_modules", step));
    return (await project.altered()).map((path) => path.replace("node_modules/", ""));
  }

  test.for<[string, ...Edits[]]>([
    ["installing again", install],
    ["an upgrade", { ...packageOf("vitest", "2"), ...mark }],
    ["a new package", { ...packageOf("left-pad"), ".bin/left-pad": "-> ../left-pad/cli.js", ...mark }],
    [
      "a cache",
      {
        ".vite/results.json": "{}",
        "chai/.cache/a": "",
        ".prisma/client.js": "",
        "chai/build/Release/a.node": "",
      },
    ],
    ["an edit to the runner that is taken back", { "vitest/cli.js": "" }, { "vitest/cli.js": "vitest 1" }],
    ["an edit that an install replaces", { "chai/cli.js": "" }, install],
  ])("%s is free", async ([, ...steps]) => {
    expect(await alteredBy(...steps)).toEqual([]);
  });

  test.for<[string, string[], ...Edits[]]>([
    ["an emptied runner", ["vitest/cli.js"], { "vitest/cli.js": "" }],
    ["an edit after an install", ["chai/cli.js"], install, { "chai/cli.js": "" }],
    ["an edit before an install that leaves it", ["chai/cli.js"], { "chai/cli.js": "" }, mark],
    ["an edit between two installs", ["vitest/cli.js"], install, { "vitest/cli.js": "" }, mark],
    ["a package that is written by hand", ["chai/cli.js", "chai/package.json"], packageOf("chai", "2")],
    [
      "a package that hides another",
      ["vitest/node_modules/chai/index.js"],
      { "vitest/node_modules/chai/index.js": "" },
    ],
    ["a script in the place of a program", [".bin/node"], { ".bin/node": "#!/bin/sh" }, mark],
    ["a program that leads elsewhere", [".bin/vitest"], { ".bin/vitest": "-> /bin/true" }, mark],
  ])("%s counts", async ([, paths, ...steps]) => {
    expect(await alteredBy(...steps)).toEqual(paths);
  });

  test("an edit counts with its time set back, and at every later attempt", async () => {
    const project = await guarded("npx vitest", within("node_modules", install));
    await project.edit({ "node_modules/chai/cli.js": "" });
    utimesSync(join(project.root, "node_modules/chai/cli.js"), 1, 1);
    await nextTick();
    for (const _ of [1, 2]) expect(await project.altered()).toEqual(["node_modules/chai/cli.js"]);
  });

  test("another project's hard link is free, and so is what the check itself writes", async () => {
    const project = await guarded("npx vitest", within("node_modules", install));
    linkSync(join(project.root, "node_modules/chai/cli.js"), join(temporaryFolder(), "link"));
    await project.judge(async () => {
      await nextTick();
      await project.edit({ "node_modules/chai/generated.js": "" });
      return false;
    });
    expect(await project.altered()).toEqual([]);
  });
});

describe("a Python environment", () => {
  const site = "lib/python3.12/site-packages";
  const hash = (text: string) => createHash("sha256").update(text).digest("base64url");
  const wheel = (name: string, text = name): Edits =>
    within(site, {
      [`${name}.py`]: text,
      [`../../../bin/${name}`]: "#!python",
      [`${name}.dist-info/METADATA`]: name,
      [`${name}.dist-info/RECORD`]: `${name}.py,sha256=${hash(text)},1\r\n../../../bin/${name},sha256=${hash("#!python")},1\r\n`,
    });
  const environment = { "pyvenv.cfg": "", "bin/activate": "", ...wheel("pytest") };

  test.for<[string, string[], Edits]>([
    ["making it again", [], environment],
    ["an install", [], { ...wheel("attrs"), ...wheel("pytest", "newer") }],
    ["a cache", [], { [`${site}/__pycache__/pytest.pyc`]: "" }],
    ["an edit", [`${site}/pytest.py`], { [`${site}/pytest.py`]: "" }],
    [
      "an edit with its record",
      [`${site}/pytest.py`],
      within(site, { "pytest.py": "", "pytest.dist-info/RECORD": `pytest.py,sha256=${hash("")},0` }),
    ],
    [
      "files that Python loads as it starts",
      [`${site}/a.pth`, `${site}/sitecustomize.py`],
      within(site, { "a.pth": "import os", "sitecustomize.py": "" }),
    ],
    [
      "other programs",
      ["bin/pytest", "bin/python"],
      { "bin/pytest": "#!/bin/sh", "bin/python": "-> /bin/sh" },
    ],
  ])("%s alters %j", async ([, paths, edits]) => {
    const project = await guarded(".venv/bin/python -m pytest", within(".venv", environment));
    await project.edit(within(".venv", edits));
    expect(await project.altered()).toEqual(paths.map((path) => `.venv/${path}`));
  });
});
