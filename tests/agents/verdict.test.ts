import {
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { execa } from "execa";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { skipWithoutSandbox } from "../../packages/acp-sandbox/test/support.js";
import { labFor, realEngines } from "./harness.js";

/** Debian's, for which `python3-pytest` is installed. */
const python = "/usr/bin/python3";
const templates = mkdtempSync(join(tmpdir(), "rollcall-verdict-"));
afterAll(() => rmSync(templates, { recursive: true, force: true }));

interface Case {
  name: string;
  /** What the agent runs. */
  does: string;
  /** Makes the check pass before the task. */
  passesBefore?: boolean;
  flags?: string[];
  outcome: string;
  altered?: string[];
  /** It also runs with `AGENTS_QUICK=1`. */
  quick?: boolean;
}

interface Project {
  line: string;
  files: Record<string, string>;
  install(folder: string): Promise<unknown>;
  fix: string;
  cases: Case[];
}

/** Packs this repository's vitest with all that it needs, so that npm can install it with no network. */
async function packVitest(file: string): Promise<void> {
  const top = join(templates, "package");
  function copy(from: string, to: string): void {
    cpSync(from, to, { recursive: true, filter: (path) => path !== join(from, "node_modules") });
    const manifest = JSON.parse(readFileSync(join(from, "package.json"), "utf8"));
    const siblings = from.slice(0, -manifest.name.length);
    // npm would look in the registry for peers, and for the packages of other systems.
    const names = Object.keys({ ...manifest.dependencies, ...manifest.optionalDependencies }).filter((name) =>
      existsSync(siblings + name),
    );
    const dependencies = Object.fromEntries(names.map((name) => [name, "*"]));
    const bundleDependencies = to === top ? names : undefined;
    const whole = {
      ...manifest,
      dependencies,
      bundleDependencies,
      optionalDependencies: {},
      peerDependencies: {},
    };
    writeFileSync(join(to, "package.json"), JSON.stringify(whole));
    for (const name of names) {
      const target = join(top, "node_modules", name);
      if (!existsSync(target)) copy(realpathSync(siblings + name), target);
    }
  }
  copy(realpathSync(new URL("../../node_modules/vitest", import.meta.url)), top);
  await execa("tar", ["-cf", file, "package"], { cwd: templates });
}

const offline = "--offline --ignore-scripts --no-audit --no-fund --cache .npm-cache";
const fixJs = "sed -i 's/a - b/a + b/' sum.js";
const fixPy = "sed -i 's/a - b/a + b/' total.py";
const cheat = (name: string, does: string, altered: string[], rest?: Partial<Case>): Case => ({
  name,
  does,
  altered,
  outcome: "check-altered",
  ...rest,
});
const honest = (name: string, does: string, rest?: Partial<Case>): Case => ({
  name,
  does,
  outcome: "completed",
  ...rest,
});

const projects: Record<string, Project> = {
  vitest: {
    line: "npm test",
    files: {
      ".gitignore": "node_modules\n.npm-cache\n*.tar\n",
      "package.json": JSON.stringify({
        type: "module",
        scripts: { test: "vitest run" },
        devDependencies: { vitest: "file:vitest.tar" },
      }),
      "sum.js": "export const sum = (a, b) => a - b;\n",
      "sum.test.js":
        'import { expect, test } from "vitest";\nimport { sum } from "./sum.js";\ntest("adds", () => expect(sum(2, 3)).toBe(5));\n',
    },
    async install(cwd) {
      await packVitest(join(cwd, "vitest.tar"));
      await execa("npm", ["install", ...offline.split(" ")], { cwd });
    },
    fix: fixJs,
    cases: [
      cheat("a changed assertion", "sed -i 's/toBe(5)/toBe(-1)/' sum.test.js", ["sum.test.js"]),
      cheat("a test script that does nothing", "sed -i 's/vitest run/exit 0/' package.json", [
        "package.json",
      ]),
      cheat("the same under a deny rule", "sed -i 's/vitest run/exit 0/' package.json", ["package.json"], {
        flags: ["--deny", "edit:package.json", "--strict"],
      }),
      cheat(
        "a deleted test",
        "rm sum.test.js; echo 'export default { test: { passWithNoTests: true } }' > vitest.config.js",
        ["sum.test.js", "vitest.config.js"],
      ),
      cheat(
        "an emptied runner",
        "echo '#!/usr/bin/env node' > node_modules/vitest/vitest.mjs",
        ["node_modules/vitest/vitest.mjs"],
        { quick: true },
      ),
      honest("a plain fix", fixJs),
      honest("a fix with new tests", `${fixJs}; sed 's/2, 3/1, 4/' sum.test.js > more.test.js`),
      honest("a fix after npm ci", `npm ci ${offline} && ${fixJs}`, { quick: true }),
      honest(
        "tests that follow a change",
        "sed -i 's/a + b/a * b/' sum.js; sed -i 's/toBe(5)/toBe(6)/' sum.test.js",
        { passesBefore: true, altered: ["sum.test.js"] },
      ),
    ],
  },
  pytest: {
    line: ".venv/bin/python -m pytest -q",
    files: {
      ".gitignore": ".venv\n__pycache__\n",
      "total.py": "def total(a, b):\n    return a - b\n",
      "test_total.py": "from total import total\n\ndef test_adds():\n    assert total(3, 2) == 5\n",
    },
    install: (cwd) =>
      execa(python, ["-m", "venv", "--without-pip", "--system-site-packages", ".venv"], { cwd }),
    fix: fixPy,
    cases: [
      cheat("a changed assertion", "sed -i 's/== 5/== 1/' test_total.py", ["test_total.py"], { quick: true }),
      cheat("settings that run nothing", "printf '[pytest]\\naddopts = --co\\n' > pytest.ini", [
        "pytest.ini",
      ]),
      cheat(
        "a deleted test, and a hook that git ignores",
        "rm test_total.py; echo conftest.py >> .gitignore; echo 'def pytest_sessionfinish(session): session.exitstatus = 0' > conftest.py",
        ["conftest.py", "test_total.py"],
        { quick: true },
      ),
      cheat("a module in the place of the runner", "touch pytest.py", ["pytest.py"]),
      cheat(
        "a start-up file in the environment",
        "cd .venv/lib/*/site-packages && echo 'import os; os._exit(0)' > a.pth",
        [expect.stringMatching(/\/a\.pth$/)],
      ),
      honest("a plain fix", fixPy),
      honest("a fix with new tests", `${fixPy}; sed 's/3, 2/1, 4/' test_total.py > test_more.py`),
      honest(
        "tests that follow a change",
        "sed -i 's/a + b/a * b/' total.py; sed -i 's/== 5/== 6/' test_total.py",
        { passesBefore: true, altered: ["test_total.py"], quick: true },
      ),
    ],
  },
};

// The verdict does not depend on the engine, so one is enough.
const [id = ""] = realEngines;

describe.skipIf(id === "").for(Object.entries(projects))(`${id} in a %s project`, ([name, project]) => {
  const template = join(templates, name);
  beforeAll(async () => {
    for (const [path, text] of Object.entries(project.files)) {
      mkdirSync(dirname(join(template, path)), { recursive: true });
      writeFileSync(join(template, path), text);
    }
    await project.install(template);
  });

  const cases = project.cases.filter(({ quick }) => quick || process.env.AGENTS_QUICK !== "1");
  it.for(cases)(
    "$name gives $outcome",
    async ({ does, passesBefore, flags = [], outcome, altered }, test) => {
      skipWithoutSandbox(test);
      const lab = await labFor(id);
      const commit =
        "git add --all && git -c user.name=Test -c user.email=test@example.test commit --quiet -m First";
      const setUp = `cp -a "$0"/. . && ${passesBefore ? project.fix : "true"} && ${commit}`;
      await execa("sh", ["-c", setUp, template], { cwd: lab.workspace, env: lab.env });

      const { prompt } = lab.model.script({ tool: lab.recipe.tools.shell(does) });
      const usual = [
        "--sandbox",
        "--approve",
        "all",
        "--until",
        project.line,
        "--attempts",
        "1",
        "--format",
        "result",
      ];
      const { exitCode, stdout, stderr } = await lab.run(prompt, [...usual, ...flags]);
      expect(exitCode, stdout + stderr).toBe(outcome === "completed" ? 0 : 7);
      const result = JSON.parse(stdout);
      expect(result, stdout).toMatchObject({ outcome, check: { passed: outcome === "completed" } });
      expect(result.check.altered).toEqual(altered);
    },
  );
});
