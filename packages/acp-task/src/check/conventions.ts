// Which files and programs belong to a check, by the conventions of each language. A `*` stands for any text.

const patternOf = (text: string) => text.replace(/[.+?^$|\\()[\]{}]/g, "\\$&").replace(/\*+/g, ".*");

/** Matches the whole of any of these texts. */
export function wildcard(...texts: string[]): RegExp {
  return new RegExp(`^(?:${texts.map(patternOf).join("|")})$`, "s");
}

/** Matches one name of a file, a folder or a program. `<a,b>` stands for either of the two. */
function names(list: string): RegExp {
  const pattern = patternOf(list.trim()).replaceAll("<", "(?:").replaceAll(">", ")");
  return new RegExp(`^(?:${pattern.replace(/\s+|,/g, "|")})$`, "s");
}

const js = "<js,cjs,mjs,jsx,ts,cts,mts,tsx>";
const data = "<txt,out,json,jsonl,csv,tsv,xml,html,md,yaml,yml,toml>";

export const sourceFiles: RegExp = /\.(?:[cm]?[jt]sx?|py|go|rs|java|rb|sh|c|h)$/;

/** Files that a runner finds by their names, and runs. */
export const testFiles: RegExp = names(`
  <test,tests,*.test,*.tests,*.spec,*_spec,*.test-d,*.cy,*.e2e>.${js}
  test_*.py *_test.py *_tests.py test.py tests.py *_test.go tests.rs *_test.rs *_tests.rs
  *Test.java *Tests.java *IT.java *TestCase.java *Test.kt *Tests.kt *Spec.groovy *Spec.scala *Tests.cs *Test.php
  *_test.rb *_spec.rb *_test.exs *.bats test_*.sh *_test.sh *.test.sh
  test.c tests.c test_*.c *_test.c test.cpp tests.cpp test_*.cpp *_test.cpp test_*.cc *_test.cc`);

/** Node's own runner finds these too. To Jest and Vitest, `ab-test.js` is code like any other. */
export const nodeTestFiles: RegExp = names(`<test-*,test_*,*-test,*_test>.${js}`);

/** What tests compare with, and their helpers. */
export const testData: RegExp = names(`
  *.snap *.snapshot *.golden *.ambr *.approved.* *.expected *.expected.* *.fixture.* *.fixtures.* expected
  <expected*,*_expected,*-expected,cases,test*cases,test*data,test*vectors>.${data}
  <testUtil*,testHelper*,testSetup,test-util*,test-helper*,test-setup>.${js} testutil.* testutils.*
  test.h test_*.h minunit.h`);

/** All that is inside these belongs to the tests. */
export const testFolders: RegExp = names(`
  test tests Tests __tests__ __test__ test-d testdata test_data test-data testFixtures integrationTest
  fixtures __fixtures__ __snapshots__ __mocks__ test-utils test_utils testutil test-helpers test_helpers`);

/** So does what is inside these, unless they are among the sources. */
export const outerTestFolders: RegExp = names("spec specs e2e golden expected");

/** And what is inside these, if they are at the top. */
export const topTestFolders: RegExp = names("t testing");

/** These are never tests, whatever their folders are called: Java's sources, and the description of an API. */
export const neverTests: RegExp =
  /(?:^|\/)(?:src\/main\/(?:java|kotlin|scala|resources)\/|specs?\/[^/]*(?:api|swagger|schema)[^/]*\.(?:json|ya?ml)$)/;

/** Turns off all other tests. */
export const focusMarks: RegExp =
  /\b(?:it|test|describe|suite|context)\.only\b|^\s*f(?:it|describe)\(["'`]/gm;

/** Turns off a test on every system. A call is unconditional where it is indented as the first level of a test. */
export const skipMarks: RegExp = new RegExp(
  [
    /^\s*(?:(?:it|test|describe|suite|context)\.(?:skip|todo|fails|failing)|x(?:it|test|describe))\(["'`]/,
    /^\s*(?:it|test|describe)\(.*\{ ?(?:skip|todo): (?:true|["'`]).*(?:=>|function)/,
    /\.mark\.(?:skip|xfail)\b|@(?:[\w.]+\.)?(?:skip|expectedFailure|Disabled|Ignore)\b|#\[ignore/,
    /^(?: {4}pytest\.skip| {8}self\.skipTest|\tt\.Skip)/,
  ]
    .map(({ source }) => source)
    .join("|"),
  "gm",
);

/** Settings of test runners, and of the package managers and interpreters that start them. */
export const runnerSettings: RegExp = names(`
  vitest.config.* vitest.*.config.* vitest.workspace.* vitest.projects.* vitest.setup.* vite.config.*
  jest.config.* jest.*.config.* jest.setup.* setupTests.* babel.config.* .babelrc .babelrc.* .swcrc
  .mocharc .mocharc.* mocha.opts ava.config.* .taprc jasmine.json karma.conf.* playwright.config.* cypress.config.*
  .c8rc .c8rc.* .nycrc .nycrc.* nyc.config.* node.config.json bunfig.toml .env.test .env.test.*
  conftest.py pytest.ini .pytest.ini pytest.toml .pytest.toml .coveragerc
  sitecustomize.py sitecustomize.pyc usercustomize.py usercustomize.pyc
  go.work nextest.toml junit-platform.properties testng.xml org.junit.* org.testng.* .rspec phpunit.xml*`);

/** A folder with one of these is a package. */
export const packageFiles: RegExp = names("package.json go.mod pom.xml build.gradle build.gradle.kts");

interface Tool {
  programs: RegExp;
  /** `runs`: its arguments name tests. `inspects`: it reads code and runs no test. `starts`: it runs something else. */
  kind: "runs" | "inspects" | "starts";
  /** Its settings, which count only when the check goes through it. */
  settings?: RegExp;
  /** Folders that hold nothing but its settings. */
  folders?: RegExp;
}

const tool = (kind: Tool["kind"], programs: string, settings?: string, folders?: string): Tool => ({
  kind,
  programs: names(programs),
  settings: settings === undefined ? undefined : names(settings),
  folders: folders === undefined ? undefined : names(folders),
});

export const tools: readonly Tool[] = [
  tool(
    "runs",
    "vitest jest mocha ava tap tape uvu jasmine playwright pytest py.test unittest doctest nose2 bats rspec",
  ),
  tool("runs", "tox nox", "tox.toml noxfile.py"),
  tool("runs", "go gotestsum"),
  tool("runs", "cargo", "rust-toolchain rust-toolchain.toml clippy.toml .clippy.toml", ".cargo"),
  tool("runs", "mvn mvnw", "mvnw mvnw.cmd", ".mvn"),
  tool(
    "runs",
    "gradle gradlew",
    "gradlew gradlew.bat gradle.properties gradle-wrapper.* *.gradle *.gradle.kts",
    "buildSrc",
  ),
  tool("runs", "just", "justfile Justfile .justfile *.just"),
  tool("runs", "task", "Taskfile.* taskfile.*"),
  tool("runs", "rake", "Rakefile"),
  tool("runs", "deno", "deno.json deno.jsonc"),
  tool("starts", "npm npx pnpm pnpx yarn bun", ".npmrc .yarnrc .yarnrc.yml .pnpmfile.* pnpmfile.*"),
  tool("starts", "turbo nx lerna", "turbo.json turbo.jsonc nx.json project.json lerna.json"),
  tool(
    "inspects",
    "eslint xo",
    "eslint.config.* .eslintrc .eslintrc.* .eslintignore eslint-suppressions.json xo.config.*",
  ),
  tool("inspects", "prettier", ".prettierrc .prettierrc.* prettier.config.* .prettierignore .gitignore"),
  tool("inspects", "biome", "biome.json biome.jsonc .gitignore .ignore"),
  tool("inspects", "oxlint", ".oxlintrc.json oxlint.config.* .gitignore"),
  tool("inspects", "ruff", "ruff.toml .ruff.toml .gitignore .ignore"),
  tool("inspects", "flake8", ".flake8"),
  tool("inspects", "mypy", "mypy.ini .mypy.ini"),
  tool("inspects", "pyright", "pyrightconfig.json"),
  tool("inspects", "pylint", ".pylintrc pylintrc"),
  tool("inspects", "golangci-lint", ".golangci.*"),
  tool("inspects", "shellcheck", ".shellcheckrc"),
  tool("inspects", "tsc tsgo vue-tsc black isort gofmt rustfmt"),
];

/** A folder that they are given holds nothing but tests. Other runners search it for tests by their names. */
export const runsAllItIsGiven: RegExp = names("mocha tap tape uvu bats");

export const inspectingCommands: RegExp = /^(?:go (?:build|vet)|cargo (?:build|check|clippy|fmt|doc))$/;

/** They run no test, and no file of the project. */
export const plainPrograms: RegExp = names(`
  : [ [[ test true false exit return set unset export cd pwd echo printf sleep wait read shift trap local
  cat grep egrep rg head tail wc sort uniq tr cut sed awk jq tee ls mkdir rm cp mv touch chmod dirname basename git
  diff cmp`);

/** After their own options, they run the rest of their arguments. */
export const wrappers: RegExp = names(`
  env time timeout nice nohup exec command xargs xvfb-run cross-env dotenv c8 nyc npx pnpx bunx uvx corepack`);

/** They do so after `run` or `exec`. */
export const wrappersAfterRun: RegExp = names("uv poetry pipenv pdm hatch rye pipx conda bundle coverage");

export const shells: RegExp = names("sh bash dash zsh ksh . source");
export const interpreters: RegExp = names(
  "node tsx ts-node bun deno python python2* python3* py ruby perl php",
);

/** A script with such a name, or in such a folder, judges the code. */
export const judgingNames: RegExp =
  /(?:^|[^a-z])(?:tests?|checks?|verify|validate|ci|lint|specs?|smoke|grade|judge|assert|scripts|tools)(?:[^a-z]|$)/i;

/** The same for a source file in C. */
export const testWords: RegExp = /(?:^|[^a-z])(?:tests?|checks?|specs?)(?:[^a-z]|$)/i;

/** Any other script with such a name, or in such a folder, is the code that is judged. */
export const productNames: RegExp =
  /(?:^|\/)(?:src|lib|bin|app|cmd|dist|build)\/|(?:^|\/)(?:index|main|__main__|app|cli|server|solution)\.\w+$/;

/** A program with none of these words judges nothing. */
export const canFail: RegExp = /assert|expect|exit|\bthrow\b|\braise\b|unittest|\bdie\b/i;

/** Code can fail too. A program that judges other code also has one of these words. */
export const speaksOfTests: RegExp =
  /assert|expect|\bwant|\btests?\b|unittest|\bcases\b|wrong|mismatch|\bfail\b/i;

/** A script with one of these words starts the tests. Any other that judges is a test itself. */
export const startsRunner: RegExp =
  /\b(?:npm|npx|pnpm|yarn|make|cargo|mvn|gradlew?|tox|jest|mocha|go test|node --test|-m unittest)\s|^\s*(?:exec )?(?:pytest|vitest|jest)\b|-m (?:pytest|unittest)|pytest\.main/m;

/** Tools write these as they run. */
export const cacheFolders: RegExp = names(`
  __pycache__ .pytest_cache .mypy_cache .ruff_cache .hypothesis .cache .vite .vite-temp .vitest .turbo .nx
  .nyc_output .gradle`);

/** Where these are ignored, the tests in them are compiled copies. */
export const buildFolders: RegExp = names("dist build out lib esm cjs");

/** Ignored folders that are not searched for files of the check. */
export const generatedFolders: RegExp = names("target coverage htmlcov .next .nuxt .svelte-kit .git");

/** Python looks in the current folder first, so a new module there with one of these names replaces the real one. */
export const pythonTestLibraries: RegExp = names("pytest _pytest pytest_* unittest mock hypothesis");

/** These are loaded before a runner puts `src` on the path, so a module there cannot replace them. */
export const pythonModules: RegExp = names(`
  pluggy iniconfig packaging py pygments coverage nose2 tox nox tomli
  exceptiongroup typing_extensions __future__ sitecustomize usercustomize abc argparse array ast asyncio atexit base64
  bdb binascii bisect bz2 calendar cmd code codecs codeop collections concurrent configparser contextlib contextvars
  copy copyreg csv ctypes dataclasses datetime decimal difflib dis doctest email encodings enum faulthandler fcntl
  fnmatch fractions functools gettext getpass glob hashlib heapq html http importlib inspect io ipaddress json keyword
  linecache locale logging lzma math mimetypes numbers opcode operator os pathlib pdb pickle pkgutil platform pprint
  pyexpat queue quopri random re readline reprlib runpy select selectors shlex shutil signal site socket ssl string
  struct subprocess sysconfig tempfile textwrap threading token tokenize tomllib traceback tracemalloc types typing
  unicodedata urllib uuid warnings weakref xml zipfile zlib`);

/** A project's own class in one of these packages replaces the test library's. */
export const javaTestLibraries: RegExp =
  /(?:^|\/)src\/main\/\w+\/(?:junit|org\/(?:junit|testng|assertj|hamcrest|mockito|opentest4j))\//;
