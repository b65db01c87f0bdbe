import { existsSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, it } from "vitest";
import { skipWithoutSandbox } from "../../packages/acp-sandbox/test/support.js";
import { projectFor, type Ran } from "./project.js";

const inRepository = (path: string) => fileURLToPath(new URL(`../../${path}`, import.meta.url));
const oldGit = inRepository(".agents/git-2.34/bin");

const verdicts = ({ stdout, all }: Ran) =>
  stdout === "" ? all : (JSON.parse(stdout) as { passed: boolean }[]).map(({ passed }) => passed);

/** A check that imports the checkout would pass both engines. */
const python = {
  committed: `mkdir -p src/calc; echo 'def add(a, b): return a + b' > src/calc/__init__.py
    printf '.venv\\n*.egg-info\\n__pycache__\\n' > .gitignore
    printf 'import calc\\ndef test_add(): assert calc.add(2, 3) == 5\\n' > test_calc.py
    printf '[project]\\nname = "calc"\\nversion = "1"\\n[build-system]\\nrequires = []\\nbuild-backend = "setuptools.build_meta"\\n' > pyproject.toml`,
  engines: {
    breaks: "sed -i s/+/-/ src/calc/__init__.py",
    fixes: "sed -i 's/a + b/b + a/' src/calc/__init__.py",
  },
};

/** With the system's pip, setuptools and pytest, so that nothing is downloaded. */
const install = (folder: string) =>
  `/usr/bin/python3 -m venv --system-site-packages --without-pip ${folder} && ${folder}/bin/python -m pip install -q --no-build-isolation --no-index -e .`;
const addPytest = (folder: string) =>
  `printf "#!$(cd ${folder}; pwd)/bin/python\\nimport pytest, sys\\nsys.exit(pytest.main())\\n" > ${folder}/bin/pytest; chmod +x ${folder}/bin/pytest`;

it.concurrent.for([
  ["that is active", ".venv", ". .venv/bin/activate; rollcall compare --check pytest"],
  [
    "that is active, in the sandbox",
    ".venv",
    ". .venv/bin/activate; rollcall compare --sandbox --check pytest",
  ],
  ["outside the checkout", "$OUT/env", ". $OUT/env/bin/activate; rollcall compare --check pytest"],
  [
    "that --copy names",
    ".venv",
    'mkdir "$OUT/a b"; TMPDIR="$OUT/a b" rollcall compare --copy .venv --check .venv/bin/pytest',
  ],
] as const)(
  "tests the copy with an editable install in an environment %s",
  async ([, folder, command], test) => {
    if (command.includes("--sandbox")) skipWithoutSandbox(test);
    const { shell, read } = await projectFor(test, {
      ...python,
      afterwards: `${install(folder)}; ${addPytest(folder)}`,
    });
    expect(verdicts(await shell(`${command} breaks fixes 'Fix it' --json --apply`))).toEqual([false, true]);
    expect(read("src/calc/__init__.py")).toContain("b + a");
  },
);

it.concurrent("refuses an editable install that cannot go with the copy, until --setup makes another", async (test) => {
  const afterwards =
    "/usr/bin/python3 -m pip install -q --no-build-isolation --no-index --user --break-system-packages -e .";
  const { shell } = await projectFor(test, { ...python, afterwards });
  const command =
    "PATH=$HOME/bin:/usr/bin:/bin rollcall compare breaks fixes 'Fix it' --check 'python3 -m pytest' --json";
  expect(await shell(command)).toMatchObject({ exitCode: 2, all: expect.stringContaining("--setup") });
  expect(verdicts(await shell(`${command} --setup '${install(".venv")}'`))).toEqual([false, true]);
});

it.concurrent.for(["this git", "git 2.34"])(
  "tests the copy of a pnpm workspace, with %s",
  async (which, test) => {
    test.skip(
      which === "git 2.34" && !existsSync(oldGit),
      "It needs: micromamba create -p .agents/git-2.34 -c conda-forge git=2.34",
    );
    const path = `PATH=${which === "git 2.34" ? `${oldGit}:` : ""}$PWD/app/node_modules/.bin:${inRepository("node_modules/.bin")}:$PATH`;
    const { shell, sh, read } = await projectFor(test, {
      committed: `${path}; mkdir lib app; echo node_modules > .gitignore; echo 'packages: [lib, app]' > pnpm-workspace.yaml; echo {} > package.json
      echo '{ "name": "lib", "version": "1.0.0", "bin": { "test-lib": "test.js" } }' > lib/package.json
      echo 'module.exports = (a, b) => a - b;' > lib/index.js
      printf '#!/usr/bin/env node\\nprocess.exit(require("./index.js")(2, 3) - 5);' > lib/test.js
      echo '{ "name": "app", "dependencies": { "lib": "workspace:*" }, "scripts": { "test": "node main.js" } }' > app/package.json
      echo 'process.exit(require("lib")(2, 3) - 5);' > app/main.js; pnpm install --offline`,
      engines: {
        breaks: "sed -i 's/a - b/a * b/' lib/index.js",
        fixes: "sed -i 's/a - b/a + b/' lib/index.js",
      },
    });
    expect(await sh(`${path}; git --version`)).toContain(which === "git 2.34" ? "2.34" : "git version");
    const ran = await shell(
      `${path}; rollcall compare breaks fixes 'Fix it' --check 'pnpm -r test && test-lib && git status' --json --apply`,
    );
    expect(verdicts(ran), ran.all).toEqual([false, true]);
    expect(read("lib/index.js")).toContain("a + b");
  },
);

it.concurrent("a link into the checkout points into the copy, and one to a neighbour still works", async (test) => {
  const { sh, read } = await projectFor(test, {
    committed:
      "echo old | tee a.txt b.txt > $OUT/shared; ln -s $PWD/a.txt absolute; ln -s ../project/b.txt around; ln -s ../outside/shared out",
  });
  const stdout = await sh("rollcall compare sh 'echo new | tee absolute > around' --check 'cat out' --json");
  expect([read("a.txt"), read("b.txt")]).toEqual(["old\n", "old\n"]);
  expect(JSON.parse(stdout)).toMatchObject([{ changes: [{ path: "a.txt" }, { path: "b.txt" }] }]);
});

it.concurrent("a push in the copy reaches nothing", async (test) => {
  const { sh } = await projectFor(test, {
    afterwards: "git init -q --bare $OUT/up; git remote add origin $OUT/up; git push -qu origin main",
  });
  await sh(
    "rollcall compare sh 'git push origin HEAD:theirs; git commit --allow-empty -m Theirs; git push' --check 'git log origin/main'",
  );
  expect(await sh("git -C $OUT/up log --all --format='%s %D'")).toBe("First HEAD -> main");
});

it.concurrent("a copy gets what --copy, .worktreeinclude and --setup give it, and no patch has those", async (test) => {
  const { sh } = await projectFor(test, {
    committed:
      "printf '.env\\nlocal/\\n*.key\\n' > .gitignore; printf '\\357\\273\\277# Settings\\r\\nlocal/*.json\\r\\n' > .worktreeinclude",
    afterwards: "mkdir local; touch .env local/a.json local/other my.key",
  });
  const check = "ls .env local/a.json made && ! ls local/other && ! ls my.key";
  const stdout = await sh(
    `rollcall compare sh 'touch new' --copy .env --setup 'touch made' --check '${check}' --json`,
  );
  expect(JSON.parse(stdout)).toMatchObject([{ passed: true, changes: [{ path: "new" }] }]);
});

it.concurrent.for([
  ["--setup 'echo Broken; exit 3'", /--setup failed with exit code 3[^]*Broken/],
  ["--setup 'sleep 600' --check-timeout 1", /--setup did not finish/],
  ["--copy nothing", /--copy cannot copy .*nothing/],
  ["--copy $OUT", /outside\s+the\s+work\s+tree/],
  ["--check .venv/bin/pytest", /--check cannot run/],
] as const)("starts no agent after %s", async ([flags, message], test) => {
  const { outside, shell } = await projectFor(test, {
    committed: "echo .venv > .gitignore",
    afterwards: "mkdir -p .venv/bin $OUT/tmp; cp /bin/true .venv/bin/pytest",
  });
  const ran = await shell(`TMPDIR=$OUT/tmp rollcall compare sh 'touch $OUT/started' ${flags}`);
  expect(ran).toMatchObject({ exitCode: 2, all: expect.stringMatching(message) });
  expect([existsSync(join(outside, "started")), (await shell("ls -A $OUT/tmp")).stdout]).toEqual([false, ""]);
});

it.concurrent("works for root in another user's checkout, whose files stay that user's", async (test) => {
  const { shell, sh } = await projectFor(test, { afterwards: "git config --global safe.directory $PWD" });
  test.skip((await shell("chown -R 1234:1234 .")).exitCode !== 0, "Only root can give files to another user");
  await sh("rollcall compare sh 'echo new > a.txt; mkdir more; touch more/b' --check 'git status' --apply");
  expect(await sh("cat a.txt; stat -c %u a.txt more more/b")).toBe("new\n1234\n1234\n1234");
});
