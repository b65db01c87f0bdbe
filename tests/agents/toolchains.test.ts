// Real projects in the sandbox, with the user's settings in a throwaway home. `.ci/run` installs the tools.
import { execFileSync } from "node:child_process";
import { mkdirSync, readdirSync, realpathSync, symlinkSync } from "node:fs";
import { userInfo } from "node:os";
import { fileURLToPath } from "node:url";
import { execa } from "execa";
import { afterAll, beforeAll, describe, expect, type TestContext, test } from "vitest";
import { type Folders, git, makeFolders, plant } from "../../packages/acp-sandbox/test/support.js";
import { cliPath } from "./harness.js";
import { mavenRepository, type Registries, serveRegistries } from "./registries.js";

const token = "planted-registry-token";
const ours = (path: string) =>
  realpathSync(fileURLToPath(new URL(`../../node_modules/${path}`, import.meta.url)));

/** In a namespace of its own, root is an ordinary user who can still read the tools in root's home folder. */
const asUser = ["unshare", "--user", "--map-user=1000", "--map-group=1000"];
const users = process.env.AGENTS_QUICK === "1" ? ["an ordinary user"] : ["an ordinary user", "this user"];

let store: Folders;
let registries: Registries;
beforeAll(async () => {
  store = makeFolders();
  registries = await serveRegistries(store.outside);
});
afterAll(() => {
  registries.close();
  store.remove();
});

function userSettings(host: string): Record<string, string> {
  return {
    ".npmrc": `registry=http://${host}/npm/\n//${host}/npm/:_authToken=${token}\naudit=false\nupdate-notifier=false\n`,
    ".config/pip/pip.conf": `[global]\nindex-url = http://me:${token}@${host}/pypi\ndisable-pip-version-check = true\n`,
    ".cargo/config.toml": `[registries.ours]\nindex = "sparse+http://${host}/cargo/"\ntoken = "${token}"\n
[source.crates-io]\nreplace-with = "ours"\n`,
    ".cargo/credentials.toml": `[registries.ours]\ntoken = "${token}"\n`,
    ".m2/settings.xml": `<settings>
  <servers><server><id>ours</id><username>me</username><password>${token}</password></server></servers>
  <mirrors><mirror><id>ours</id><mirrorOf>*</mirrorOf><url>http://${host}/maven</url></mirror></mirrors>
</settings>`,
  };
}

describe.concurrent.for(users)("as %s", (user) => {
  function project(test: TestContext, files: Record<string, string | object>) {
    const folders = makeFolders();
    test.onTestFinished(folders.remove);
    const { home, root } = folders;
    // Cargo also reads the settings in each folder above a project.
    const workspace = `${home}/project`;
    git(root, "init", workspace);
    for (const [path, text] of Object.entries(userSettings(registries.host))) plant(`${home}/${path}`, text);
    for (const [path, content] of Object.entries(files)) {
      plant(`${workspace}/${path}`, typeof content === "string" ? content : JSON.stringify(content));
    }
    const env = {
      HOME: home,
      PATH: `${ours(".bin")}:${process.env.PATH}`,
      RUSTUP_HOME: `${userInfo().homedir}/.rustup`,
    };
    const prefix = user === "this user" ? ["env"] : asUser;
    const run = (command: string[], folder: string) =>
      execa(prefix[0] ?? "", [...prefix.slice(1), ...command], {
        cwd: `${workspace}/${folder}`,
        env,
        all: true,
        input: "",
        reject: false,
      });
    const inside = (line: string, { folder = "", flags = ["--allow-host", registries.host] } = {}) =>
      run([process.execPath, cliPath, "sandbox", ...flags, "--", "sh", "-c", line], folder);
    /** Also looks for the token wherever the tools' settings are. */
    async function passes(line: string, options?: Parameters<typeof inside>[1]) {
      const search = `! grep -rsI ${token.replace("-", "[-]")} ~ "$TMPDIR/.." "$XDG_CACHE_HOME" /proc/self/environ`;
      const { exitCode, all } = await inside(`(${line}) && ${search} | grep .`, options);
      expect(exitCode, all).toBe(0);
      expect(all).not.toContain("The sandbox");
    }
    return { workspace, inside, passes, outside: (line: string) => run(["sh", "-c", line], "") };
  }

  const nodeProject = {
    "package.json": { name: "app", scripts: { build: "cp index.js built.js", test: "node built.js" } },
    "index.js": 'require("assert").equal(require("twice")(2), 4);',
  };

  test("npm", async (test) => {
    await project(test, nodeProject).passes("npm install twice && npm run build && npm test");
    expect(registries.paths).toContain("/npm/twice");
  });

  test("pnpm, where the user has installed before and does so again", async (test) => {
    const { passes, outside, workspace } = project(test, nodeProject);
    expect(await outside("pnpm add twice-again")).toMatchObject({ exitCode: 0 });
    await passes("pnpm add twice && pnpm run build && pnpm test");
    expect(readdirSync(workspace)).not.toContain(".pnpm-store");
    expect(await outside("pnpm remove twice-again && pnpm test")).toMatchObject({ exitCode: 0 });
  });

  test("a package of a monorepo", async (test) => {
    const { passes, inside, workspace } = project(test, {
      "package.json": { private: true, workspaces: ["packages/*"] },
      "packages/app/package.json": { name: "app", type: "module", scripts: { test: "vitest run" } },
      "packages/app/vitest.config.ts": "export default { test: { globals: true } };",
      "packages/app/a.test.ts": 'import twice from "twice"; test("twice", () => expect(twice(2)).toBe(4));',
    });
    const folder = "packages/app";
    // An install writes in the root, so from the package it needs the flag that the notice names.
    expect((await inside("npm install twice", { folder })).all).toContain(`--allow-write ${workspace}`);
    await passes("npm install twice --workspace app");
    mkdirSync(`${workspace}/node_modules/.bin`, { recursive: true });
    symlinkSync(`${ours("vitest")}/vitest.mjs`, `${workspace}/node_modules/.bin/vitest`);
    await passes("npm test && ! touch ../../node_modules/twice/index.js 2>/dev/null", { folder });
  });

  test("Python with a virtual environment", async (test) => {
    const { passes } = project(test, {
      "test_a.py": `import shutil, tempfile, twice, unittest
class A(unittest.TestCase):
    def test_a(self):
        self.assertEqual(twice.twice(2), 4)
        shutil.copytree(".", tempfile.mkdtemp() + "/copy", symlinks=True)`,
    });
    const install = ".venv/bin/pip install --trusted-host 127.0.0.2 twice";
    await passes(`/usr/bin/python3 -m venv .venv && ${install} && .venv/bin/python -m unittest`);
    expect(registries.paths).toContain("/pypi/twice/");
  });

  const crate = (folder: string) => ({
    [`${folder}Cargo.toml`]:
      '[package]\nname = "app"\nversion = "0.1.0"\nedition = "2021"\n[dependencies]\ntwice = "1"\n',
    [`${folder}src/lib.rs`]: "#[test] fn a() { assert_eq!(twice::twice(2), 4); }\n",
  });

  test("cargo", async (test) => {
    await project(test, crate("")).passes("cargo build && cargo test --lib");
    expect(registries.paths).toContain("/cargo/files/twice/1.0.0/download");
  });

  test("cargo in a member of its workspace, offline with what the user has downloaded", async (test) => {
    const { passes, outside } = project(test, {
      "Cargo.toml": '[workspace]\nmembers = ["app"]\n',
      ...crate("app/"),
    });
    expect(await outside("cargo fetch")).toMatchObject({ exitCode: 0 });
    await passes("cargo test --lib", { folder: "app", flags: [] });
  });

  test("Java with Maven", async (test) => {
    const plugins = ["resources", "compiler", "surefire"].map((name) => {
      const versions = readdirSync(`${mavenRepository}/org/apache/maven/plugins/maven-${name}-plugin`);
      const version = versions.sort(new Intl.Collator("en", { numeric: true }).compare).at(-1);
      return `<plugin><artifactId>maven-${name}-plugin</artifactId><version>${version}</version></plugin>`;
    });
    const { passes, workspace } = project(test, {
      "pom.xml": `<project><modelVersion>4.0.0</modelVersion><groupId>a</groupId><artifactId>app</artifactId><version>1</version>
  <properties><maven.compiler.source>11</maven.compiler.source><maven.compiler.target>11</maven.compiler.target></properties>
  <dependencies><dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.x</version></dependency></dependencies>
  <build><plugins>${plugins.join("")}</plugins></build></project>`,
      "src/test/java/ATest.java": `public class ATest {
  @org.junit.Test public void a() throws Exception { org.junit.Assert.assertTrue(java.io.File.createTempFile("app", "").exists()); }
}`,
    });
    await passes("mvn --batch-mode --quiet --lax-checksums test");
    expect(readdirSync(`${workspace}/target/surefire-reports`)).toContain("ATest.txt");
  });

  test("zsh's here-documents, Git LFS, and tsx with its socket", async (test) => {
    const { passes, inside, workspace } = project(test, { "a.bin": "one", "a.ts": "const a: number = 1;" });
    const lfs = "git lfs install --local && git lfs track a.bin && git add . && echo two > a.bin";
    execFileSync("sh", ["-c", lfs], { cwd: workspace });
    await passes("zsh -c 'cat <<< text' && git diff a.bin | grep '^+oid'");
    const tsx = `node ${ours("tsx")}/dist/cli.mjs a.ts`;
    expect((await inside(tsx)).all).toContain("--allow-sockets");
    await passes(tsx, { flags: ["--allow-sockets"] });
  });
});
