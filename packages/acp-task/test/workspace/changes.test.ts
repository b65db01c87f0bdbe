import { execFileSync } from "node:child_process";
import { chmodSync, existsSync, renameSync, rmSync, symlinkSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { afterEach, expect, onTestFinished, test, vi } from "vitest";
import { copyWorkspace, openWorkspace } from "../../src/index.js";
import { createRepository, repositoryAt, type TestRepository, temporaryFolder } from "../repository.js";
import { beforeEachCall, closedAfterTest, stateOf, turnIn } from "./support.js";

afterEach(() => vi.unstubAllEnvs());

const lines = "one\ntwo\nthree\nfour\n";

/** Also proves that the patch turns a copy of the starting state into the final one. */
async function changesOf(repository: TestRepository, work: () => void, subfolder = "") {
  const copy = repositoryAt(temporaryFolder());
  execFileSync("cp", ["-a", `${repository.root}/.`, copy.root]);
  const workspace = await openWorkspace({ cwd: join(repository.root, subfolder), feature: "--patch" });
  onTestFinished(() => workspace.close());
  work();
  const last = await workspace.snapshot();
  const patchFile = join(temporaryFolder(), "p");
  const changes = await workspace.changes(workspace.first, last);
  await workspace.writePatch(workspace.first, last, patchFile);
  vi.unstubAllEnvs();
  copy.git("-c", "core.hooksPath=/dev/null", "-c", "core.fsmonitor=false", "apply", patchFile);
  expect(copy.contents()).toEqual(repository.contents());
  return { changes, summary: changes.map(({ status, path }) => `${status} ${path}`).sort() };
}

test("covers every kind of change, leaves out what was dirty, and writes nothing to the repository", async () => {
  const repository = createRepository({
    "dirty.txt": lines,
    "gone.txt": "x\n",
    "old name.txt": "a\nb\n",
    "sub/a": "a",
  });
  const at = (path: string) => join(repository.root, path);
  repository.write({ "dirty.txt": `${lines}mine\n`, "staged.txt": "staged\n", "untracked.txt": "mine\n" });
  repository.git("add", "staged.txt");
  repository.git("config", "core.splitIndex", "true");
  repository.git("config", "diff.noprefix", "true");
  const gitFolder = repositoryAt(at(".git"));
  const before = gitFolder.contents({ withGit: true });

  const { changes } = await changesOf(
    repository,
    () => {
      repository.write({
        "dirty.txt": `${lines}mine\ntheirs\n`,
        "café au lait.bin": Buffer.from([0, 1, 2, 255]),
        "latin.txt": Buffer.from("caf\xe9\n", "latin1"),
      });
      rmSync(at("gone.txt"));
      renameSync(at("old name.txt"), at("sub/nouveau né.txt"));
    },
    "sub",
  );

  expect(changes).toEqual([
    { path: "café au lait.bin", status: "added", added: 0, removed: 0, binary: true },
    { path: "dirty.txt", status: "modified", added: 1, removed: 0 },
    { path: "gone.txt", status: "deleted", added: 0, removed: 1 },
    { path: "latin.txt", status: "added", added: 1, removed: 0 },
    { path: "sub/nouveau né.txt", oldPath: "old name.txt", status: "renamed", added: 0, removed: 0 },
  ]);
  expect(gitFolder.contents({ withGit: true })).toEqual(before);
});

test("works with no commit, and when files and folders change places", async () => {
  const repository = createRepository();
  const at = (path: string) => join(repository.root, path);
  repository.write({ file: "1\n", "folder/inner": "2\n", "linked/inner": "3\n" });
  repository.git("add", "file", "linked");
  const { summary } = await changesOf(repository, () => {
    for (const path of ["file", "folder", "linked"]) rmSync(at(path), { recursive: true });
    repository.write({ "file/inner": "4\n", folder: "5\n" });
    symlinkSync("nowhere", at("linked"));
  });
  expect(summary).toEqual([
    "added file/inner",
    "added folder",
    "added linked",
    "deleted file",
    "deleted folder/inner",
    "deleted linked/inner",
  ]);
});

test("looks into submodules and new repositories", async () => {
  const repository = createRepository({ a: "a\n" });
  repository.git(
    "submodule",
    "--quiet",
    "add",
    createRepository({ "lib.txt": lines, "x.txt": "x\n" }).root,
    "my lib",
  );
  repository.write({ "my lib/lib.txt": `${lines}mine\n` });
  const { summary } = await changesOf(repository, () => {
    repository.write({ "my lib/lib.txt": `${lines}mine\ntheirs\n`, "made/main.txt": "new\n" });
    repository.git("-C", "my lib", "mv", "x.txt", "y.txt");
    repository.git("init", "--quiet", "made");
  });
  expect(summary).toEqual(["added made/main.txt", "modified my lib/lib.txt", "renamed my lib/y.txt"]);
});

test("sees work that was undone, a settled conflict and a deleted submodule", async () => {
  const repository = createRepository({ "both.txt": "base\n", "mine.txt": lines });
  repository.git("submodule", "--quiet", "add", createRepository({ "lib.txt": "lib\n" }).root, "lib");
  repository.git("commit", "--quiet", "--message=Library");
  repository.write({ "both.txt": "stashed\n" });
  repository.git("stash", "--quiet");
  repository.write({ "both.txt": "committed\n" });
  repository.git("commit", "--quiet", "--all", "--message=Second");
  expect(() => repository.git("stash", "pop")).toThrow("stash pop");
  repository.write({ "mine.txt": "uncommitted\n" });
  const { summary } = await changesOf(repository, () => {
    repository.write({ "both.txt": "settled\n", "mine.txt": lines });
    rmSync(join(repository.root, "lib"), { recursive: true });
  });
  expect(summary).toEqual(["deleted lib/lib.txt", "modified both.txt", "modified mine.txt"]);
});

test("a file that was ignored stays out, and a flag or a commit hides no change", async () => {
  const repository = createRepository({
    ".gitignore": ".env\n",
    assumed: "1\n",
    skipped: "1\n",
    committed: "1\n",
  });
  repository.write({ ".env": "SECRET=1\n" });
  repository.git("update-index", "--assume-unchanged", "assumed");
  repository.git("update-index", "--skip-worktree", "skipped");
  const { summary } = await changesOf(repository, () => {
    repository.write({ ".gitignore": "", assumed: "2\n", skipped: "2\n", committed: "2\n" });
    repository.git("commit", "--quiet", "--message=Theirs", "committed");
  });
  expect(summary).toEqual([
    "modified .gitignore",
    "modified assumed",
    "modified committed",
    "modified skipped",
  ]);
});

test("follows line endings as git does, runs no hook, and ignores git's variables", async () => {
  const repository = createRepository({ "committed.txt": "one\r\n" });
  repository.git("config", "core.autocrlf", "true");
  repository.write({ "windows.txt": "one\r\ntwo\r\n" });
  repository.git("add", "--all");
  const marker = join(temporaryFolder(), "ran");
  const hook = join(repository.root, ".git/hooks/post-index-change");
  repository.write({ ".git/hooks/post-index-change": `#!/bin/sh\ntouch '${marker}'\n` });
  chmodSync(hook, 0o755);
  repository.git("config", "core.fsmonitor", `'${hook}'`);
  vi.stubEnv("GIT_DIR", join(createRepository().root, ".git"));
  vi.stubEnv("GIT_INDEX_FILE", join(repository.root, ".git/index"));

  const { changes } = await changesOf(repository, () =>
    repository.write({ "windows.txt": "one\r\n2\r\n", "committed.txt": "one\r\ntwo\r\n" }),
  );
  expect(changes).toMatchObject([
    { path: "committed.txt", added: 1, removed: 0 },
    { path: "windows.txt", added: 1, removed: 1 },
  ]);
  expect(existsSync(marker)).toBe(false);
});

test("a large untracked file is never stored, and is listed only if it changes", async () => {
  const repository = createRepository({ a: "a\n" });
  const makeLarge = (name: string) => {
    writeFileSync(join(repository.root, name), "");
    truncateSync(join(repository.root, name), 2 ** 31);
  };
  makeLarge("mine.bin");
  const workspace = await openWorkspace({ cwd: repository.root, feature: "--patch" });
  onTestFinished(() => workspace.close());
  makeLarge("theirs.bin");
  expect(await workspace.changes(workspace.first, await workspace.snapshot())).toEqual([
    { path: "theirs.bin", status: "added", added: 0, removed: 0, tooLarge: true },
  ]);
});

test("refuses a folder in which git sees nothing, by the feature's name", async () => {
  await expect(openWorkspace({ cwd: temporaryFolder(), feature: "--patch" })).rejects.toThrow(
    "--patch needs a git work tree",
  );
  const repository = createRepository({ ".gitignore": "build/\n" });
  repository.write({ "build/deep/a": "a" });
  await expect(
    openWorkspace({ cwd: join(repository.root, "build/deep"), feature: "--patch" }),
  ).rejects.toThrow("git ignores");
});

test.for(["a filter", "a fetch"])(
  "does not run %s that an inner repository's settings name",
  async (kind) => {
    const repository = createRepository({ "a.txt": "a\n" });
    const marker = join(temporaryFolder(), "ran");
    repository.git("init", "--quiet", "made");
    const made = repositoryAt(join(repository.root, "made"));
    made.write({ ".gitattributes": "* filter=own\n" });
    made.git("add", "--all");
    made.git("commit", "--quiet", "--message=First");
    made.write({ "new.txt": "new\n" });
    if (kind === "a filter") made.git("config", "filter.own.clean", `touch '${marker}'; cat`);
    else {
      const tree = made.git("rev-parse", "HEAD^{tree}").trim();
      made.git("config", "remote.origin.url", repository.root);
      made.git("config", "remote.origin.promisor", "true");
      made.git("config", "remote.origin.uploadpack", `touch '${marker}'; false`);
      rmSync(join(made.root, ".git/objects", tree.slice(0, 2), tree.slice(2)));
    }

    for (const open of [openWorkspace, copyWorkspace]) {
      const workspace = await open({ cwd: repository.root });
      onTestFinished(() => workspace.close());
      repositoryAt(workspace.root).write({ "made/.gitattributes": `* filter=own\n# ${open.name}\n` });
      const changes = await workspace.changes(workspace.first, await workspace.snapshot());
      expect(changes).toMatchObject([{ path: "made/.gitattributes", status: "modified" }]);
    }
    expect(existsSync(marker)).toBe(false);
  },
);

test("undo brings back the files of a clone that was removed, and a rebuild keeps no new file", async () => {
  const repository = createRepository({ ".gitignore": "dist/\n" });
  repository.git("clone", "--quiet", createRepository({ "lib.txt": lines }).root, "vendor");
  repository.write({ "dist/main-1.js": "1\n" });
  const workspace = await closedAfterTest(openWorkspace({ cwd: repository.root }));
  const span = await turnIn(workspace, () => {
    for (const path of ["vendor", "dist"]) rmSync(join(repository.root, path), { recursive: true });
    repository.write({ "dist/main-2.js": "2\n", "new.js": "new\n" });
  });
  expect((await workspace.undo(...span)).kept).toEqual([{ path: "vendor/.git", reason: "ignored" }]);
  expect(repository.contents()).toEqual({
    ".gitignore": "dist/\n",
    "vendor/lib.txt": lines,
    "dist/main-2.js": "2\n",
  });
});

test("files that are old enough to be left to git's index are seen to change, and come back exactly", async () => {
  const names = ["a", "a.b", "a-b/c", "b/c", "b/d/e", "mode", "same", "swapped", "windows"];
  const repository = createRepository(Object.fromEntries(names.map((name) => [name, `${name}\n`])));
  const at = (path: string) => join(repository.root, path);
  rmSync(at("windows"));
  repository.git("-c", "core.autocrlf=true", "checkout", "windows");
  chmodSync(at("b/c"), 0o600);
  await setTimeout(2100);
  repository.git("-c", "core.autocrlf=true", "update-index", "--force-write-index", "--refresh");
  const before = stateOf(repository.root);
  const workspace = await closedAfterTest(openWorkspace({ cwd: repository.root }));
  const span = await turnIn(workspace, () => {
    for (const path of ["b", "swapped"]) rmSync(at(path), { recursive: true });
    repository.write({ a: "A\n", "a.a": "new\n", "swapped/inner": "new\n", windows: "new\n" });
    chmodSync(at("mode"), 0o600);
  });
  expect(workspace.changedPaths(...span).join(" ")).toBe(
    "a a.a b/c b/d/e mode swapped swapped/inner windows",
  );
  await workspace.undo(...span);
  expect(stateOf(repository.root)).toEqual(before);
  expect(workspace.changedPaths(workspace.first, await workspace.snapshot())).toEqual([]);
});

test("a folder that can no longer be read is listed as left out, and its files not as deleted", async () => {
  const { root, write } = createRepository({ "locked/a": "a\n", b: "b\n" });
  const workspace = await closedAfterTest(openWorkspace({ cwd: root }));
  write({ "locked/a": "new\n", b: "new\n" });
  chmodSync(join(root, "locked"), 0o300);
  // No mode keeps root out.
  beforeEachCall("readdirSync", (path) => {
    if (path === `${root}/locked`) throw Object.assign(new Error("Permission denied"), { code: "EACCES" });
  });
  const changes = await workspace.changes(workspace.first, await workspace.snapshot());
  chmodSync(join(root, "locked"), 0o755);
  expect(changes).toEqual([
    { path: "b", status: "modified", added: 1, removed: 1 },
    { path: "locked/", status: "modified", added: 0, removed: 0, tooLarge: true },
  ]);
});
