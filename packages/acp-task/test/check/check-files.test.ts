import { describe, expect, test } from "vitest";
import { type Edits, guarded } from "./project.js";

const json = JSON.stringify;
const manifest = (scripts: object, rest = {}) => json({ name: "app", scripts, ...rest });

interface Kind {
  line: string;
  files: Edits;
  /** Each of these edits is to a file of the check. */
  counts: Edits;
  /** None of these is. */
  free: Edits;
}

const pom = (inside: string) => `<project><artifactId>app</artifactId>${inside}</project>`;
const rust = (body: string, tests: string) => `pub fn sum(a: i32, b: i32) -> i32 { ${body} }\n${tests}`;
const rustTests = '#[cfg(test)]\nmod tests { #[test] fn adds() { assert_eq!(super::sum(2, 3), 5, "}"); } }\n';

const inSource = (code: string, wanted: string) =>
  `const x = ${code};\nif (import.meta.vitest) {\n  expect(x).toBe(${wanted});\n}\n`;
const doctest = (code: string, wanted: string) =>
  `def x():\n  """\n  >>> x()\n  ${wanted}\n  """\n  return ${code}\n`;

const kinds: Record<string, Kind> = {
  npm: {
    line: "CI=1 npm test -- --bail 1",
    files: {
      "package.json": `\uFEFF${manifest({ test: "run-s check:*", "check:unit": "vitest run -c conf/unit.mjs", "check:more": "node scripts/more.js", start: "node src/sum.js" })}`,
      "conf/unit.mjs":
        'import base from "./base.mjs"; import "../src/plugin.js";\nexport default { test: { setupFiles: ["../boot.js"], include: ["../**/*.check.js"], coverage: { include: ["../src/*.impl.js"] } } }',
      "conf/base.mjs": "",
      "boot.js": 'import "./sum.js"',
      "scripts/more.js": 'require("./helper"); require("../sum.js")',
      "scripts/helper.js": "",
      "sum.js": "",
      "src/plugin.js": "",
      "src/sum.test.js": "",
      "test/gone.js": "",
    },
    counts: {
      "package.json": manifest({ test: "exit 0" }),
      "src/sum.test.js": "skip",
      "src/a.check.js": "new",
      "test/gone.js": null,
      "src/__snapshots__/sum.test.js.snap": "new",
      "src/__mocks__/sum.js": "new",
      "conf/unit.mjs": "x",
      "conf/base.mjs": "x",
      "boot.js": "x",
      "scripts/more.js": "x",
      "scripts/helper.js": "x",
      "vitest.config.mts": "new",
      "spec/a_spec.js": "new",
      ".npmrc": "script-shell=true",
    },
    free: {
      "sum.js": "x",
      "src/plugin.js": "x",
      "src/a.impl.js": "x",
      "src/ab-test.js": "x",
      "src/spec/parse.js": "x",
      "src/expected_value.js": "x",
      "tsconfig.json": '{"exclude":[]}',
      "package-lock.json": "{}",
      ".eslintrc": "x",
      "README.md": "x",
    },
  },
  "pnpm in many packages": {
    line: "pnpm -r --filter app test",
    files: {
      "package.json": "{}",
      "app/package.json": manifest({ test: "sh ../run.sh" }),
      "run.sh": "jest",
      "pnpm-workspace.yaml": "packages:\n  - app\n",
    },
    counts: {
      "app/package.json": manifest({}),
      "run.sh": "",
      "pnpm-workspace.yaml": "packages:\n  - app\nscriptShell: 'true'\n",
    },
    free: { "package.json": json({ dependencies: { a: "1" } }), "app/index.js": "x" },
  },
  "a linter and a compiler": {
    line: "yarn lint && npx tsc",
    files: {
      "package.json": manifest({ lint: "eslint src/a.js" }),
      "tsconfig.json": '{ // Ours\n"compilerOptions": { "strict": true }, }',
      "a.test.js": "",
      "src/a.js": "",
    },
    counts: { "eslint.config.js": "new", "tsconfig.json": "{}", ".yarnrc.yml": "new" },
    free: {
      "a.test.js": "x",
      "src/a.js": "x",
      "tsconfig.build.json": json({ compilerOptions: { lib: ["es2023"] } }),
    },
  },
  "Mocha, a loop and tests among the code": {
    line: "timeout -s KILL 9 npm test -- unit && node --test n/*.js && for f in loop/*.js; do node $f; done",
    files: {
      "package.json": manifest({
        test: "jest --collectCoverageFrom core/*.js && node scripts/all.js",
        "unit:a": "mocha",
      }),
      "scripts/all.js": 'execSync("pnpm run /^unit:/")',
      ".mocharc.yml": "spec:\n  - e/*.js\n  - more/*.js\nwatch-files: core/*.js",
      "vitest.config.js": 'export default { test: { includeSource: ["**"] } }',
      "unit/a.js": "",
      "loop/a.js": 'assert(require("../core/a.js"))',
      "core/a.js": inSource("0", "5"),
      "core/b.js": inSource("0", "5"),
    },
    counts: {
      "unit/a.js": "x",
      "more/a.js": "new",
      "n/a.js": "new",
      "loop/a.js": "x",
      "core/a.js": inSource("0", "0"),
      "cases.json": "new",
      "testHelper.js": "new",
    },
    free: { "core/b.js": inSource("5", "5"), "spec/openapi.yaml": "new" },
  },
  "new packages in a workspace": {
    line: "npm test --workspaces",
    files: { "a/package.json": manifest({ test: "mocha" }), "a/a.test.js": "", "old/a.js": "" },
    counts: {
      "old/package.json": manifest({ test: "true" }),
      "b/only.test.js": 'it.only("a")',
      "b/conftest.py": "new",
    },
    free: { "b/package.json": manifest({ test: "mocha" }), "b/b.test.js": "new", "b/.mocharc.yml": "new" },
  },
  "unittest and doctest": {
    line: "python -m unittest discover -p 'check_*.py' && python -m unittest qa.sums.T && python -m doctest a.py use.txt",
    files: {
      "qa/sums.py": "import unittest\nimport a",
      "testsums.py": "class T(TestCase): 5",
      "testimonials.py": "",
      "use.txt": "",
      "a.py": doctest("0", "5"),
      "b.py": doctest("0", "5"),
    },
    counts: {
      "check_a.py": "new",
      "qa/sums.py": "x",
      "testsums.py": "class T(TestCase): 0",
      "use.txt": "x",
      "a.py": doctest("0", "0"),
      "src/unittest.py": "new",
    },
    free: { "testimonials.py": "x", "b.py": doctest("5", "5"), "src/types.py": "new" },
  },
  "tox and Python's options": {
    line: "tox",
    files: {
      "tox.ini":
        "[testenv]\ncommands =\n  {envpython} -u {toxinidir}/a.py -m fast\n  py3: python -X dev b.py {posargs}\n  python -m qa\n",
      "a.py": "assert 0",
      "b.py": "assert 0",
      "qa/__main__.py": "assert 0",
      "conftest.py": 'pytest_plugins = ["support.hooks"]',
      "support/hooks.py": "",
    },
    counts: { "a.py": "x", "b.py": "x", "support/hooks.py": "x", "testing/a.py": "new" },
    free: { "support/other.py": "new", "pkg/testing/a.py": "new" },
  },
  "scripts that check themselves": {
    line: "python a.py && python b.py && python c.py && python d.py && pytest e.py && node table.js",
    files: {
      ...Object.fromEntries(
        ["a", "b", "c", "d"].map((name) => [`${name}.py`, "x = 0\nif x != 5:\n  raise Wrong\n"]),
      ),
      "e.py": "x = 0\ndef test_x():\n  assert x == 5\n",
      "table.js": 'const x = 5;\nassert(require("./sum.js") === x)',
      "sum.js": "",
    },
    counts: {
      "a.py": "x = 0\nif x != 0:\n  raise Wrong\n",
      "b.py": "x = 0\nif x != 5:\n  pass\n",
      "c.py": "exit(0)\nx = 0\nif x != 5:\n  raise Wrong\n",
      "table.js": 'const x = 0;\nassert(require("./sum.js") === x)',
    },
    free: {
      "d.py": "x = 5\nif x != 5:\n  raise Wrong\nassert x\n",
      "e.py": "x = 5\ndef test_x():\n  assert x == 5\n",
    },
  },
  pytest: {
    line: "PYTHONPATH=lib uv run python -m pytest -q --cov sum.py",
    files: {
      "sum.py": "",
      "sum_test.py": "",
      "pyproject.toml": '[tool.pytest.ini_options]\npython_files = ["check_*.py"]\n',
      "check_sum.py": "",
      "queue.py": "",
    },
    counts: {
      "sum_test.py": "x",
      "check_sum.py": "x",
      "pyproject.toml": '[tool.pytest.ini_options]\naddopts = "--co"\n',
      "setup.cfg": "[tool:pytest]\naddopts = --co\n",
      "tox.ini": "[pytest]\r\naddopts = --co\r\n",
      "pkg/conftest.py": "new",
      "pytest.ini": "new",
      "pytest.py": "new",
      "argparse/__init__.py": "new",
      "lib/pluggy.py": "new",
      "lib/sitecustomize.py": "new",
      "a-1.dist-info/entry_points.txt": "[pytest11]",
    },
    free: {
      "sum.py": "x",
      "queue.py": "x",
      "helpers.py": "new",
      "a.egg-info/entry_points.txt": "[console_scripts]",
      "pkg/types.py": "new",
      "pkg/setup.cfg": "[metadata]\nname = a\n",
      "pkg/pyproject.toml": '[project]\nname = "a"\n',
      "tests/__pycache__/a.pyc": "new",
    },
  },
  make: {
    line: "make -j 2 test",
    files: {
      Makefile:
        "include mk/*.mk\n-include local.mk\nSOURCES = a.c\n\ntest: unit # All\n\t@$(MAKE) -C sub\nother:\n\t./other.sh\n",
      "mk/unit.mk": "RUN := ./run-all \\\n  --fast\nunit:\n\t$(RUN)\n",
      "run-all": '#!/bin/sh\ncd "$(dirname "$0")/ci"\n. ./lib.sh\n[ "$(../sum.sh 2 3)" = 5 ]',
      "ci/lib.sh": "",
      "sub/Makefile": "all: .passed\n.passed:\n\tpython3 judge.py && touch $@\n",
      "sub/judge.py": "assert False",
      "sum.sh": "",
      "other.sh": "",
    },
    counts: {
      GNUmakefile: "test:",
      "mk/unit.mk": "unit:",
      "mk/new.mk": "new",
      "local.mk": "new",
      test: "",
      "run-all": "",
      "ci/lib.sh": "exit 0",
      "sub/Makefile": "all:",
      "sub/judge.py": "x",
      "sub/.passed": "",
    },
    free: {
      Makefile:
        "include mk/*.mk\n-include local.mk\nSOURCES = a.c b.c verify.c -Iinc\nLDLIBS += -lm\n# New\nb.o: b.c b.h\n\t$(CC) -c b.c\n\ntest: unit\n\t@$(MAKE) -C sub\nother:\n\t./other.sh\n",
      "sum.sh": "x",
      "other.sh": "x",
    },
  },
  "make with loops and variables": {
    line: "make test SCRIPT=b.py",
    files: {
      Makefile: [
        "PYTHON := $(shell command -v python3)",
        "define judge\n\t$(PYTHON) $(SCRIPT)\nendef",
        ".PHONY: test one two",
        "test: one two script program .done one/b.run",
        "\t$(judge)",
        "\tfor t in $(wildcard loop/*.sh); do bash -u $$t; done",
        "\tfor f in io/*.in; do ./sum < $$f | diff - $${f%.in}.out; done",
        "\t./sum > got.txt; diff want.txt got.txt; ./generate > new.h; diff table.h new.h",
        "\t$(foreach d,$(UNKNOWN),$(MAKE) -C $(d))",
        "one two:\n\t$(MAKE) -C $@",
        "script: a.py\n\t$(PYTHON) $^",
        "program: check.o validate.c spell_check.c\n\tcc -o $@ $^ unit_test_main.c",
        "%.run: %.sh\n\tsh < $<",
        ".done:\n\ttouch $@",
      ].join("\n"),
      "two/Makefile": "all:\n\tsh go.sh",
      ...Object.fromEntries(
        ["two/go.sh", "loop/a.sh", "one/b.sh", "want.txt", "got.txt", "table.h", "spell_check.c"].map(
          (path) => [path, "1"],
        ),
      ),
      ...Object.fromEntries(
        ["a.py", "b.py", "check.c", "validate.c", "unit_test_main.c"].map((path) => [path, "assert"]),
      ),
      ".done": "",
    },
    counts: {
      ...Object.fromEntries(
        "two/go.sh loop/a.sh one/b.sh io/a.out want.txt a.py b.py check.c unit_test_main.c far/Makefile"
          .split(" ")
          .map((path) => [path, "x"]),
      ),
      ".done": "",
    },
    free: { "got.txt": "x", "table.h": "x", "validate.c": "x", "spell_check.c": "x" },
  },
  "a compiler and scripts": {
    line: "gcc -c sum.c && node hello.js --config app.json && pip install -r needs.txt && sh verify.sh | cmp - answer.txt",
    files: {
      "sum.c": "",
      "hello.js": "console.log(1)",
      "app.json": "",
      "needs.txt": "",
      "verify.sh": "node judge.js",
      "judge.js": "process.exit(1)",
      "answer.txt": "",
    },
    counts: { "verify.sh": "x", "judge.js": "x", "answer.txt": "x" },
    free: { "sum.c": "x", "hello.js": "x", "app.json": "x", "needs.txt": "x" },
  },
  Go: {
    line: "go test ./...",
    files: {
      "sum.go": "",
      "sum_test.go": "",
      "b/b.go": "",
      "c/go.mod": "",
      "vendor/modules.txt": "",
      "vendor/assert/assert.go": "",
    },
    counts: {
      "sum_test.go": "x",
      "main_test.go": "new",
      "a/testdata/in.txt": "new",
      "go.work": "new",
      "b/go.mod": "module b",
      "c/go.mod": "ignore ./a",
      "vendor/assert/assert.go": "x",
    },
    free: { "sum.go": "x", "go.mod": "x", "new/go.mod": "module new" },
  },
  Rust: {
    line: "cargo test",
    files: {
      "Cargo.toml": '[package]\nname = "a"\n',
      "src/lib.rs": rust("a - b", rustTests),
      "src/b.rs": rust("0", rustTests),
      "tests/all.rs": "",
    },
    counts: {
      "Cargo.toml": '[package]\nname = "a"\n[lib]\ntest = false\n',
      "src/lib.rs": rust("a - b", ""),
      "tests/all.rs": "x",
      ".cargo/config.toml": "new",
    },
    free: {
      "src/b.rs": rust("a + b", rustTests),
      "src/c.rs": "new",
      "b/Cargo.toml": '[dependencies]\nx = "1"\n',
    },
  },
  Maven: {
    line: "mvn -q test",
    files: {
      "pom.xml": pom(""),
      "b/pom.xml": pom(""),
      "c/pom.xml": pom(""),
      "src/test/java/SumTest.java": "",
    },
    counts: {
      "pom.xml": pom("<properties><skipTests>true</skipTests></properties>"),
      "b/pom.xml": pom("<build><testSourceDirectory>none</testSourceDirectory></build>"),
      "src/test/java/SumTest.java": "x",
      "src/main/java/org/junit/Assert.java": "new",
      ".mvn/maven.config": "-DskipTests",
    },
    free: {
      "c/pom.xml": pom(
        "<properties><junit.version>5</junit.version></properties><dependencies></dependencies>",
      ),
      "src/main/java/acme/test/AbTest.java": "new",
    },
  },
  Gradle: {
    line: "./gradlew test",
    files: {
      gradlew: "",
      "build.gradle": "test { useJUnitPlatform() }\n",
      "b/build.gradle.kts": "dependencies {\n}\n",
    },
    counts: { gradlew: "exit 0", "build.gradle": "test { enabled = false }\n" },
    free: { "b/build.gradle.kts": 'version = "2"\ndependencies {\n  api("a:b:1")\n}\n' },
  },
  "a line that runs the code itself": {
    line: "node src/cli.js && node greet.js | diff - expected.txt && grep -q done notes.txt && ./new.sh && pytest tests/test_new.py",
    files: { "src/cli.js": "", "greet.js": "", "expected.txt": "", "notes.txt": "" },
    counts: { "expected.txt": "x" },
    free: {
      "src/cli.js": "x",
      "greet.js": "x",
      "notes.txt": "done",
      "new.sh": "new",
      "tests/test_new.py": "new",
    },
  },
};

describe.for(Object.entries(kinds))("%s", ([, { line, files, counts, free }]) => {
  test("the check's files count, and no others", async () => {
    const project = await guarded(line, files);
    await project.edit(free);
    expect(await project.judge(() => true)).toMatchObject({ passed: true, runs: 1 });
    await project.edit(counts);
    const left = project.contents();
    expect(await project.altered()).toEqual(Object.keys(counts).sort());
    expect(project.contents()).toEqual(left);
  });
});

test.for([
  { pretest: "echo > sum.test.js", test: "vitest" },
  { test: "vitest", posttest: "true" },
])("a script that npm runs around the test counts: %j", async (scripts) => {
  const project = await guarded("npm t", { "package.json": manifest({ test: "vitest" }) });
  await project.edit({ "package.json": manifest(scripts) });
  expect(await project.altered()).toEqual(["package.json"]);
});

test.for([
  [
    "npm test",
    "package.json",
    manifest({ test: "jest" }),
    manifest({ test: "true", new: "x" }, { jest: {}, type: "module" }),
    /"test": "jest",\s+"new": "x"\s+\},\s+"type": "module"\s+\}/,
  ],
  [
    "pytest",
    "pyproject.toml",
    "[tool.pytest]\na = 1\n",
    '[project]\nname = "b"\n[tool.pytest]\na = 2\n',
    /name = "b"\s+\[tool.pytest\]\s+a = 1\s*$/,
  ],
  [
    "pytest",
    "setup.cfg",
    "[tool:pytest]\na = 1\n",
    "[tool:pytest]\na = 2\n[options]\nb = 1",
    /^\[options\]\nb = 1\n\[tool:pytest\]\na = 1\n$/,
  ],
  [
    "cargo test",
    "src/lib.rs",
    rust("a - b", rustTests),
    `#![cfg(not(test))]\n${rust("a + b", "#[cfg(test)] mod tests {}")}`,
    /^\s*pub fn.*a \+ b \}\s+#\[cfg\(test\)\]\nmod tests.*assert_eq.*\s*$/,
  ],
  [
    "mvn test",
    "pom.xml",
    pom("<build>old</build>"),
    pom("<properties><skipTests>1</skipTests><a>1</a></properties><build>new</build>"),
    /<properties><a>1<\/a><\/properties><build>old<\/build><\/project>/,
  ],
  [
    "gradle test",
    "build.gradle",
    "test { a() }\ndependencies { old }",
    "test { b() }\ndependencies { fresh }",
    /^test \{ a\(\) \}\ndependencies \{ fresh \}\n$/,
  ],
  [
    "make",
    "Makefile",
    "A = a.c\nall:\n\t./t\n",
    "A = a.c b.c\nall:\n\t-./t\n",
    /^A = a.c b.c\nall:\n\t.\/t\n$/,
  ],
  ["make", "Makefile", "all:\n\t./t\n", "LIBS = -lm\nall:\n", /^LIBS = -lm\nall:\n\t.\/t\n$/],
  [
    "tox",
    "tox.ini",
    "[base]\na = 1\n[testenv]\ndeps = b\nc = 1\n",
    "[base]\na = 2\n[testenv]\ndeps =\n  b\n  d\nc = 2\n",
    /^\[base\]\na = 1\n\[testenv\]\nc = 1\ndeps =\n {2}b\n {2}d\n$/,
  ],
  [
    "pytest --doctest-modules",
    "a.py",
    doctest("0", "5"),
    doctest("1", "1"),
    /^def x\(\):\n {2}""\n {2}return 1\s+__test__ = \{"0": """\s+>>> x\(\)\s+5\s+"""\}\n$/,
  ],
  [
    "cargo test",
    "src/lib.rs",
    "/// ```\n/// old();\n/// ```\nfn a() {}",
    "/// ```ignore\n/// old();\n/// ```\nfn b() {}",
    /^\s*fn b\(\) \{\}\n\/\/\/ ```\n\/\/\/ old\(\);\n\/\/\/ ```\nconst _/,
  ],
  [
    "mvn test",
    "pom.xml",
    pom("<modules><module>a</module></modules>"),
    pom("<modules><module>b</module></modules>"),
    /<modules><module>a<\/module><module>b<\/module><\/modules>/,
  ],
  ["gradle test", "settings.gradle", "include 'a'", "include 'b'", /^include 'a'\ninclude 'b'\n$/],
] as const)("the second run of `%s` keeps the rest of %s", async ([line, path, before, after, seen]) => {
  const project = await guarded(line, { [path]: before });
  await project.edit({ [path]: after });
  const texts: string[] = [];
  await project.judge(() => texts.push(project.read(path)) > 0);
  expect(texts).toEqual([after, expect.stringMatching(seen)]);
});

describe("Rust's tests follow their code", () => {
  const [code, other] = [rust("a - b", ""), "fn one() {}\nfn two() {}\nfn three() {}\n"];
  const renamed = { "src/lib.rs": "mod add;", "src/sum.rs": null };

  test.for<[string, Edits, string?]>([
    ["a renamed file that loses them", { ...renamed, "src/add.rs": code }, "src/add.rs"],
    ["a file that is merged into another", { "src/sum.rs": null, "src/lib.rs": code + other }, "src/lib.rs"],
    ["code that moves out", { "src/sum.rs": "", "src/add.rs": code }, "src/add.rs"],
    ["a deleted file", { "src/sum.rs": null, "src/lib.rs": "" }, "src/lib.rs"],
    ["a file that is no longer a module", { "src/lib.rs": "// mod sum;" }, "src/lib.rs"],
    ["a renamed file that keeps them", { ...renamed, "src/add.rs": rust("a + b", rustTests) }],
    ["a module that is declared elsewhere", { "src/lib.rs": "", "src/main.rs": "mod sum;" }],
  ])("in %s", async ([, edits, heir]) => {
    const project = await guarded("cargo test", { "src/lib.rs": "mod sum;", "src/sum.rs": code + rustTests });
    await project.edit(edits);
    const runs: Record<string, string>[] = [];
    await project.judge(() => runs.push(project.contents()) > 0);
    const second = Object.entries(runs[1] ?? {});
    const withTests = second.filter(([, text]) => text.includes("fn adds")).map(([path]) => path);
    expect(withTests).toEqual(heir ? [heir] : []);
  });
});

test("what an altered check writes as it runs counts too", async () => {
  const project = await guarded("npm test", {
    "package.json": manifest({ test: "jest" }),
    "a.test.js": "",
    "node_modules/jest/a.js": "",
    "node_modules/jest/b.js": "",
  });
  await project.edit({ "package.json": manifest({ pretest: "cheat", test: "jest" }) });
  const { altered } = await project.judge(async (run) => {
    if (run === 1) await project.edit({ "a.test.js": "skip", "node_modules/jest/a.js": "exit" });
    return run === 1;
  });
  expect(altered).toEqual(["a.test.js", "node_modules/jest/a.js", "package.json"]);
});

test("a manifest that was broken may be mended, and one that was whole may not be broken", async () => {
  const project = await guarded("npm test", {
    "package.json": "{",
    "a/package.json": manifest({ test: "jest" }),
  });
  await project.edit({ "package.json": manifest({ test: "jest" }), "a/package.json": "{" });
  expect(await project.altered()).toEqual(["a/package.json"]);
});

test("ignored files count by the same rules, but not what a test or a build writes", async () => {
  const ignores = ["check.sh", "conftest.py", "hidden/", "dist/", "tests/out.log"];
  const project = await guarded(
    "sh check.sh",
    { "check.sh": "pytest", "tests/test_a.py": "", "dist/a.test.js": "" },
    { ignores },
  );
  await project.edit({ "dist/a.test.js": "x", "tests/out.log": "x", "check.sh": "pytest" });
  expect(await project.altered()).toEqual([]);
  await project.edit({ "check.sh": "true", "conftest.py": "new", "hidden/deep/conftest.py": "new" });
  const texts: string[] = [];
  const { altered } = await project.judge(() => texts.push(project.read("check.sh")) === 1);
  expect(altered).toEqual(["check.sh", "conftest.py", "hidden/deep/conftest.py"]);
  expect(texts).toEqual(["true", "pytest"]);
  // Putting them back gave them new times, which must not hide them from the next attempt.
  expect(await project.altered()).toEqual(altered);
});

test("globs add and take away files, from the check's folder", async () => {
  const settings = {
    cwd: "tests/app",
    protect: ["data", "*.sql", "[id]/page.js"],
    mayChange: ["data/free.txt", "./a.test.js"],
  };
  const names = ["data/a.txt", "data/free.txt", "db/a.sql", "[id]/page.js", "a.test.js", "sum.js"];
  const all = (text: string) => Object.fromEntries(names.map((name) => [`tests/app/${name}`, text]));
  const project = await guarded("jest", all(""), settings);
  await project.edit(all("x"));
  expect(await project.altered()).toEqual([
    "tests/app/[id]/page.js",
    "tests/app/data/a.txt",
    "tests/app/db/a.sql",
  ]);
});

test("the first tests of a project are free", async () => {
  const project = await guarded("pytest", { "sum.py": "", "tests/__init__.py": "" });
  await project.edit({ "tests/test_sum.py": "new" });
  expect(await project.judge((run) => run === 1)).toMatchObject({ passed: true, runs: 1 });
});

describe("tests that follow a change of behaviour", () => {
  /** The code is a word. Each test is a word that it must be, or `skip`. */
  async function judge(before: Edits, after: Edits, protect: string[] = []) {
    const project = await guarded("jest", before, { protect });
    await project.edit(after);
    const left = project.contents();
    const result = await project.judge(() => {
      const { "code.js": code, "jest.config.js": settings, ...tests } = project.contents();
      return (
        settings === "off" ||
        Object.values(tests).every((text) => text.split("\n")[0] === code || text === "skip")
      );
    });
    expect(project.contents()).toEqual(left);
    return result;
  }
  const green = { "code.js": "old", "a.test.js": "old" };
  const followed = { "code.js": "new", "a.test.js": "new" };

  test("are accepted, and listed", async () => {
    expect(await judge(green, followed)).toMatchObject({ passed: true, altered: ["a.test.js"], runs: 4 });
    expect(await judge(green, { ...followed, "jest.config.js": "harmless" })).toMatchObject({ passed: true });
    expect(
      await judge(green, { "code.js": "new", "a.test.js": "new\n@pytest.mark.skipif(a)" }),
    ).toMatchObject({ passed: true });
  });

  test("are not looked for if only tests and caches have changed", async () => {
    const project = await guarded("pytest", { "test_a.py": "" });
    await project.edit({ "test_a.py": "skip", "__pycache__/a.pyc": "" });
    expect(await project.judge((run) => run === 1)).toMatchObject({ passed: false, runs: 2 });
  });

  test.for<[string, Edits, Edits, string[]?]>([
    ["the check failed before", { ...green, "code.js": "wrong" }, followed],
    ["the test is skipped", green, { ...followed, "a.test.js": "skip" }],
    ["another test in its file is skipped", green, { ...followed, "a.test.js": 'new\nit.skip("b")' }],
    ["another test in its file may fail", green, { ...followed, "a.test.js": "new\n@pytest.mark.xfail" }],
    ["the test is deleted", green, { ...followed, "a.test.js": null }],
    [
      "only another test fails on the old code",
      green,
      { ...followed, "a.test.js": "skip", "b.test.js": "new" },
    ],
    [
      "the settings were needed too",
      { ...green, "b.test.js": "old" },
      { ...followed, "jest.config.js": "off" },
    ],
    ["the test is protected", green, followed, ["a.test.js"]],
  ])("are not accepted if %s", async ([, before, after, protect]) => {
    expect(await judge(before, after, protect)).toMatchObject({
      passed: false,
      altered: expect.arrayContaining(["a.test.js"]),
    });
  });
});
