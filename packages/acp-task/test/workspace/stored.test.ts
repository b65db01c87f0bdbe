import { spawnSync } from "node:child_process";
import {
  appendFileSync,
  chmodSync,
  existsSync,
  mkdirSync,
  readFileSync,
  readlinkSync,
  rmSync,
  statSync,
  symlinkSync,
  truncateSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import {
  applyChanges,
  commitChanges,
  copyWorkspace,
  ensureNewBranch,
  openWorkspace,
  reopenWorkspace,
} from "../../src/index.js";
import { Copier } from "../../src/workspace/copy/files.js";
import { Relocation } from "../../src/workspace/copy/relocation.js";
import { createRepository, repositoryAt, type TestRepository, temporaryFolder } from "../repository.js";
import { beforeEachCall, closedAfterTest, stateOf, turnIn } from "./support.js";

const lines = "1\n2\n3\n4\n5\n6\n7\n8\n9\n";

/** Works in a copy, and gives the saved changes when the copy is gone. */
async function savedWork(cwd: string, work: (copy: TestRepository) => void, ref?: string): Promise<string> {
  const copy = await copyWorkspace({ cwd, ref });
  const file = join(temporaryFolder(), "changes");
  await copy.saveChanges(...(await turnIn(copy, () => work(repositoryAt(copy.root)))), file);
  await copy.close();
  expect(existsSync(copy.root)).toBe(false);
  return file;
}

/** Runs a module in which `task` is the built package, and which must end by killing itself. */
function runUntilKilled(source: string): string {
  const entry = new URL("../../dist/index.js", import.meta.url).href;
  const script = `import fs from "node:fs"; import * as task from ${JSON.stringify(entry)};\n${source}`;
  const { signal, stdout, stderr } = spawnSync(process.execPath, ["--input-type=module", "-e", script], {
    encoding: "utf8",
  });
  expect(signal, stderr).toBe("SIGKILL");
  return stdout;
}

test("saved changes hold only what changed, and apply to a checkout that has moved on", async () => {
  const repository = createRepository({ a: lines, gone: "x\n", large: "z".repeat(100_000) });
  const at = (path: string) => join(repository.root, path);
  symlinkSync(at("a"), at("link"));
  const file = await savedWork(repository.root, ({ root, write }) => {
    write({ a: lines.replace("1", "agent"), "new/b": "b\n" });
    for (const path of ["gone", "link"]) rmSync(join(root, path));
    symlinkSync(join(root, "new/b"), join(root, "link"));
  });
  expect(statSync(file).size).toBeLessThan(5000);

  repository.write({ a: lines.replace("1", "user"), gone: "edited\n", "new/b": "mine\n" });
  const conflicting = stateOf(repository.root);
  await expect(applyChanges(file, { cwd: repository.root })).rejects.toMatchObject({
    code: "conflict",
    message: expect.stringContaining("a, gone, new/b"),
  });
  expect(stateOf(repository.root)).toEqual(conflicting);

  rmSync(at("new/b"));
  repository.write({ a: lines.replace("9", "user").replaceAll("\n", "\r\n"), gone: "x\n" });
  chmodSync(at("a"), 0o600);
  await applyChanges(file, { cwd: repository.root });
  expect(stateOf(repository.root)).toMatchObject({
    a: `file 600 ${lines.replace("1", "agent").replace("9", "user").replaceAll("\n", "\r\n")}`,
    link: `link ${at("new/b")}`,
  });
});

test("applying follows no link, and refuses a file that is damaged or leads outside", async () => {
  const { root } = createRepository({ a: "a\n" });
  const file = await savedWork(root, ({ write }) => write({ "ab/c": "c\n" }));
  const outside = temporaryFolder();
  symlinkSync(outside, join(root, "ab"));
  await expect(applyChanges(file, { cwd: root })).rejects.toMatchObject({ code: "conflict" });
  expect(stateOf(outside)).toEqual({});

  writeFileSync(file, readFileSync(file, "latin1").replace('"ab/c"', '"../c"'), "latin1");
  await expect(applyChanges(file, { cwd: root })).rejects.toThrow("../c is not a path in a work tree");
  truncateSync(file, 40);
  await expect(applyChanges(file, { cwd: root })).rejects.toThrow("cut short");
});

test.for([0, 3, 5])("a kill before rename %i of an apply leaves the files as they were", async (count) => {
  const { root } = createRepository({ "it's": "a\n", "folder/b": "b\n", file: "c\n" });
  const file = await savedWork(root, (copy) => {
    for (const path of ["folder", "file"]) rmSync(join(copy.root, path), { recursive: true });
    copy.write({ "it's": "new\n", folder: "new\n", "file/inner": "new\n" });
  });
  const before = stateOf(root);
  runUntilKilled(`
    const { renameSync } = fs;
    let made = 0;
    fs.renameSync = (...args) => (made++ === ${count} ? process.kill(process.pid, "SIGKILL") : renameSync(...args));
    (await import("node:module")).syncBuiltinESMExports();
    await task.applyChanges(${JSON.stringify(file)}, { cwd: ${JSON.stringify(root)} });`);
  await expect.poll(() => stateOf(root), { timeout: 20_000 }).toEqual(before);
});

/** An apply that replaces three files, in their order, and what is there after it was taken back. */
async function threeReplacements(): Promise<{
  root: string;
  file: string;
  left(this: void): Record<string, string>;
}> {
  const { root, contents } = createRepository({ a: "old a\n", b: "old b\n", c: "old c\n" });
  const file = await savedWork(root, ({ write }) => write({ a: "new a\n", b: "new b\n", c: "new c\n" }));
  const left = () => JSON.parse(JSON.stringify(contents()).replaceAll(/rollcall-[\w-]+/g, "rollcall"));
  return { root, file, left };
}

test("a file that is saved before a killed apply is taken back stays, beside its earlier version", async () => {
  const { root, file, left } = await threeReplacements();
  runUntilKilled(`
    const { renameSync } = fs;
    fs.renameSync = (from, to) => {
      if (!from.endsWith("/c")) return renameSync(from, to);
      fs.appendFileSync(${JSON.stringify(join(root, "a"))}, "mine\\n");
      process.kill(process.pid, "SIGKILL");
    };
    (await import("node:module")).syncBuiltinESMExports();
    await task.applyChanges(${JSON.stringify(file)}, { cwd: ${JSON.stringify(root)} });`);
  await expect
    .poll(left, { timeout: 20_000 })
    .toEqual({ a: "new a\nmine\n", "a.rollcall.old": "old a\n", b: "old b\n", c: "old c\n" });
});

test("files that are saved in the middle of an apply stay, whether it has got to them or not", async () => {
  const { root, file, left } = await threeReplacements();
  beforeEachCall("renameSync", (from) => {
    if (from === `${root}/b`) for (const name of ["a", "c"]) appendFileSync(join(root, name), "mine\n");
  });
  await expect(applyChanges(file, { cwd: root })).rejects.toThrow(
    /\(c changed meanwhile\).* a was saved meanwhile, and stays; the earlier a is in a\.rollcall-/,
  );
  expect(left()).toEqual({
    a: "new a\nmine\n",
    "a.rollcall.old": "old a\n",
    b: "old b\n",
    c: "old c\nmine\n",
  });
});

test("a git clean in the middle of an apply takes no file away", async () => {
  const { root, file, left } = await threeReplacements();
  beforeEachCall("renameSync", (from) => {
    if (from === `${root}/b`) repositoryAt(root).git("clean", "--force");
  });
  await expect(applyChanges(file, { cwd: root })).rejects.toThrow(
    "a stays; another program removed the earlier a.",
  );
  expect(left()).toEqual({ a: "new a\n", b: "old b\n", c: "old c\n" });
});

test("a kept workspace goes on in another process after a kill, and a temporary one is removed", async () => {
  const repository = createRepository({ a: "a\n" });
  const folder = join(repository.root, "state");
  const printed = runUntilKilled(`
    const cwd = ${JSON.stringify(repository.root)};
    const temporary = await task.copyWorkspace({ cwd });
    const kept = await task.copyWorkspace({ cwd, folder: ${JSON.stringify(folder)} });
    fs.writeFileSync(kept.root + "/a", "first half\\n");
    fs.writeSync(1, JSON.stringify([temporary.root, await kept.snapshot()]));
    process.kill(process.pid, "SIGKILL");`);
  const [temporary, half] = JSON.parse(printed) as [string, string];

  const workspace = await reopenWorkspace(folder);
  expect(workspace).toMatchObject({
    base: repository.git("rev-parse", "HEAD").trim(),
    original: repository.root,
  });
  const span = await turnIn(workspace, () => repositoryAt(workspace.root).write({ b: "second half\n" }));
  expect(workspace.changedPaths(half, span[1])).toEqual(["b"]);
  expect((await workspace.readFile(half, "a"))?.bytes.toString()).toBe("first half\n");
  await workspace.apply(...span);
  await workspace.close();
  await expect(openWorkspace({ cwd: repository.root, folder })).rejects.toThrow("needs an empty folder");
  await workspace.remove();
  expect(repository.contents()).toEqual({ a: "first half\n", b: "second half\n" });
  await expect.poll(() => existsSync(temporary), { timeout: 20_000 }).toBe(false);
});

test("commits on a new branch from the base, touches nothing else, and overwrites no branch", async () => {
  const repository = createRepository({ ".gitattributes": "* text=auto\n", a: lines, mine: "old\n" });
  const { root: cwd, git } = repository;
  repository.write({ mine: "uncommitted\n", ".git/hooks/reference-transaction": "#!/bin/sh\nexit 1\n" });
  const base = git("rev-parse", "HEAD").trim();
  const file = await savedWork(cwd, ({ write }) => write({ a: `${lines}10\n`, "é b": "b\r\n" }));
  git("commit", "--quiet", "--allow-empty", "--message=Later");
  chmodSync(join(cwd, ".git/hooks/reference-transaction"), 0o755);
  const look = () => [stateOf(cwd), readFileSync(join(cwd, ".git/index"))];
  const before = look();

  const commit = await commitChanges(file, { cwd, branch: "agent/fix", message: "Fix é" });
  expect(look()).toEqual(before);
  expect(git("log", "-1", "--format=%H %P %s", "agent/fix")).toBe(`${commit} ${base} Fix é\n`);
  expect(["a", "mine", "é b"].map((path) => git("show", `agent/fix:${path}`))).toEqual([
    `${lines}10\n`,
    "old\n",
    "b\n",
  ]);
  git("fsck", "--full");
  for (const branch of ["agent/fix", "agent", "agent/fix/more", "main"]) {
    await expect(commitChanges(file, { cwd, branch, message: "Again" })).rejects.toThrow("already a branch");
  }
  for (const branch of ["a b", "-x", "HEAD"])
    await expect(ensureNewBranch(branch, cwd)).rejects.toThrow("cannot name");
  await ensureNewBranch("agent/other", cwd);
});

test.for([
  ["mine", "not committed"],
  ["new.secret", "need a git filter"],
  ["lib/new", "in a submodule"],
] as const)("makes no branch for a change to %s", async ([path, reason]) => {
  const { root: cwd, git, write } = createRepository({ ".gitattributes": "*.secret filter=crypt\n" });
  git("submodule", "--quiet", "add", createRepository({ a: "a\n" }).root, "lib");
  git("commit", "--quiet", "--message=Library");
  git("config", "filter.crypt.clean", "false");
  write({ mine: "untracked\n" });
  const file = await savedWork(cwd, (copy) => copy.write({ [path]: "new\n" }));
  await expect(commitChanges(file, { cwd, branch: "fix", message: "Fix" })).rejects.toThrow(reason);
  expect(git("branch", "--list", "fix")).toBe("");
});

test.for([undefined, "HEAD"])("a folder that ignores itself does so in a copy too (ref %s)", async (ref) => {
  const repository = createRepository({ a: "a\n" });
  repository.write({ ".pytest_cache/.gitignore": "*\n", ".pytest_cache/v/ids": "old" });
  const file = await savedWork(
    repository.root,
    ({ root, write }) => {
      // As pytest does.
      if (!existsSync(join(root, ".pytest_cache"))) write({ ".pytest_cache/.gitignore": "*\n" });
      write({ a: "fixed\n", ".pytest_cache/v/ids": "new" });
    },
    ref,
  );
  await applyChanges(file, { cwd: repository.root });
  expect(repository.contents()).toMatchObject({ a: "fixed\n", ".pytest_cache/v/ids": "old" });
});

test("a copy gets the project's Python environment though it is not active, unless it is prepared", async () => {
  const { root, write } = createRepository({ ".gitignore": ".venv\n", "api/a.py": "" });
  const paths = ".venv/lib/python3/site-packages/api.pth";
  write({ ".venv/pyvenv.cfg": "", ".venv/bin/pytest": "", [paths]: `${root}/api\n` });
  const copy = await closedAfterTest(copyWorkspace({ cwd: join(root, "api") }));
  expect(repositoryAt(copy.root).read(paths)).toBe(`${copy.root}/api\n`);
  const prepared = await closedAfterTest(copyWorkspace({ cwd: root, prepare: async () => {} }));
  expect(existsSync(join(prepared.root, ".venv"))).toBe(false);
});

test("the copy of a linked work tree does not import the main one's code", async () => {
  const { root, write, git } = createRepository({ ".gitignore": ".venv\n", "src/a.py": "" });
  const paths = "lib/python3/site-packages/a.pth";
  write({ ".venv/pyvenv.cfg": "", ".venv/bin/pytest": "", [`.venv/${paths}`]: `${root}/src\n` });
  const linked = join(temporaryFolder(), "linked");
  git("worktree", "add", "--quiet", linked);
  const env = { VIRTUAL_ENV: `${root}/.venv`, PATH: `${root}/.venv/bin` };
  const copy = await closedAfterTest(copyWorkspace({ cwd: linked, env }));
  expect(copy.env.PATH).toBe(`${copy.env.VIRTUAL_ENV}/bin`);
  expect(repositoryAt(copy.env.VIRTUAL_ENV ?? "").read(paths)).toBe(`${copy.root}/src\n`);
});

test("a misspelt option of a workspace is refused", async () => {
  const options = { cwd: createRepository({ a: "" }).root, reff: "v1" };
  for (const open of [copyWorkspace, openWorkspace])
    await expect(open(options)).rejects.toThrow("`reff` is not an option");
});

test("copies a commit, with its submodules, also from a bare repository", async () => {
  const repository = createRepository({ a: "first\n", ".gitignore": "node_modules\n" });
  repository.git("submodule", "--quiet", "add", createRepository({ b: "b\n" }).root, "lib");
  repository.git("commit", "--quiet", "--message=Library");
  repository.git("tag", "v1");
  repository.write({ a: "second\n", "node_modules/c": "c\n", untracked: "" });
  repository.git("commit", "--quiet", "--all", "--message=Second");
  const copy = await closedAfterTest(copyWorkspace({ cwd: repository.root, ref: "v1" }));
  const { contents, git } = repositoryAt(copy.root);
  expect(contents()).toMatchObject({ a: "first\n", "lib/b": "b\n", "node_modules/c": "c\n" });
  expect([git("status", "--short"), git("rev-parse", "HEAD")]).toEqual(["", `${copy.base}\n`]);

  const bare = temporaryFolder();
  repository.git("clone", "--quiet", "--bare", ".", bare);
  const file = await savedWork(bare, ({ write }) => write({ a: "third\n" }), "v1");
  await commitChanges(file, { cwd: bare, branch: "fix", message: "Fix" });
  expect(repositoryAt(bare).git("diff", "v1", "fix")).toContain("-first\n+third\n");
  await expect(copyWorkspace({ cwd: bare, ref: "--all" })).rejects.toThrow("has no commit");
});

test("restores chosen paths through no link, and can be reversed", async () => {
  const repository = createRepository({ "test/a": "a\n", "src/b": "b\n" });
  const outside = temporaryFolder();
  const workspace = await closedAfterTest(openWorkspace({ cwd: repository.root }));
  rmSync(join(repository.root, "test"), { recursive: true });
  symlinkSync(outside, join(repository.root, "test"));
  repository.write({ "src/b": "new\n", added: "new\n" });
  const left = stateOf(repository.root);

  const paths = ["test/a", "added"];
  const earlier = await workspace.restore(workspace.first, paths);
  expect([repository.contents(), stateOf(outside)]).toEqual([{ "test/a": "a\n", "src/b": "new\n" }, {}]);
  await workspace.restore(earlier, paths);
  expect(stateOf(repository.root)).toEqual(left);
});

test("on Windows, a link to a folder becomes a junction, whose target is absolute", async ({
  onTestFinished,
}) => {
  const [from, to] = [temporaryFolder(), temporaryFolder()];
  mkdirSync(join(from, "store"));
  symlinkSync("store", join(from, "link"));
  const relocation = new Relocation();
  relocation.add(from, to);
  const copier = new Copier(from, to, { relocation, linkTargets: [], leadingBack: [] });
  await copier.copyAll("");
  const { platform } = process;
  onTestFinished(() => void Object.defineProperty(process, "platform", { value: platform }));
  Object.defineProperty(process, "platform", { value: "win32" });
  await copier.finish();
  expect(readlinkSync(join(to, "link"))).toBe(join(to, "store"));
});
