import { execFileSync } from "node:child_process";
import { lstatSync, readFileSync, rmSync, statSync, truncateSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import fc from "fast-check";
import { expect, test } from "vitest";
import { openWorkspace } from "../../src/index.js";
import { findGit } from "../../src/workspace/git.js";
import { IndexFile } from "../../src/workspace/index-file.js";
import { lookAhead } from "../../src/workspace/look-ahead.js";
import { fromRawPath, onDisk, toRawPath } from "../../src/workspace/paths.js";
import { findRepository } from "../../src/workspace/repository.js";
import { View } from "../../src/workspace/view.js";
import { createRepository, repositoryAt, type TestRepository, temporaryFolder } from "../repository.js";

async function tableOf({ root }: TestRepository): Promise<View["indexed"]> {
  const context = findGit(root);
  const repository = await findRepository(context, "A test");
  const place = { prefix: "", gitFolder: temporaryFolder(), objectFolder: join(root, ".git", "objects") };
  return (await View.create(context, repository, place).readIndex()).indexed;
}

const shapes: Record<string, (repository: TestRepository) => unknown> = {
  plain() {},
  packed: ({ git }) => git("update-index", "--index-version=4"),
  split: ({ git }) => git("update-index", "--split-index"),
  sparse: ({ git }) => git("sparse-checkout", "set", "--cone", "--sparse-index", "kept"),
  "with a file that is to be added"({ git, write }) {
    write({ later: "text" });
    git("add", "--intent-to-add", "later");
  },
  "with a name that is too long for its field"({ git }) {
    const id = git("rev-parse", ":kept/a").trim();
    git("update-index", "--add", "--cacheinfo", `100755,${id},${"long/".repeat(900)}name`);
  },
  "in a conflict"({ git, write }) {
    for (const side of ["one", "two"]) {
      git("switch", "--quiet", "--create", side, "main");
      write({ "kept/a": side });
      git("commit", "--quiet", "--all", `--message=${side}`);
    }
    expect(() => git("merge", "one")).toThrow("merge");
  },
};

test.for(Object.keys(shapes))("an index that is %s has the rows that git lists", async (shape) => {
  const name = fc.string({ unit: fc.constantFrom(..."ab.é \t\n".split("")), minLength: 1, maxLength: 12 });
  const trees = fc.sample(fc.array(name, { maxLength: 20 }), { seed: 20, numRuns: 2 });
  for (const [at, format] of ["sha1", "sha256"].entries()) {
    const repository = repositoryAt(temporaryFolder());
    const { git, write } = repository;
    git("init", "--quiet", "--template=", "--initial-branch=main", `--object-format=${format}`);
    write({ "kept/a": "a", "left/out": "b" });
    write(Object.fromEntries((trees[at] ?? []).map((end) => [`left/x${end}`, end])));
    git("add", "--all");
    git("commit", "--quiet", "--message=First");
    shapes[shape]?.(repository);

    const table = await tableOf(repository);
    const rows = Array.from({ length: table.size }, (_, row) => {
      const { mode, id } = table.at(row);
      return `${mode} ${id} ${fromRawPath(table.pathAt(row))}\0`;
    });
    expect(rows.join("")).toBe(git("ls-files", "-z", "--stage").replaceAll(/ \d\t/g, " "));
  }
});

test("a path is found in any order and however it is split, and no other path is", async () => {
  const name = fc.string({ unit: fc.constantFrom(..."a-é0".split("")), minLength: 1, maxLength: 3 });
  const path = fc.tuple(name, name).map(([folder, file]) => `${folder}/${file}`);
  const paths = fc.sample(path, { seed: 20, numRuns: 200 });
  const table = await tableOf(createRepository(Object.fromEntries(paths.map((found) => [found, ""]))));
  const rows = Array.from({ length: table.size }, (_, row) => table.pathAt(row));
  const asked = fc.oneof(fc.constantFrom(...paths), path, name).map(toRawPath);
  fc.assert(
    fc.property(asked, fc.nat(12), (raw, cut) => {
      expect(table.rowIn(raw.slice(0, cut), raw.slice(cut))).toBe(rows.indexOf(raw));
      expect(table.hasFolder(raw)).toBe(rows.some((row) => row.startsWith(`${raw}/`)));
    }),
    { seed: 20, numRuns: 1000 },
  );
});

test("a second thread finds what lstat does for plain files, and leaves the rest to the walk", async () => {
  const repository = createRepository({ fifo: "1", gone: "2", "odd\ufffd": "3", tést: "4", z: "last" });
  const { root, git } = repository;
  // Read as UTF-8, this name would be that of the file above.
  writeFileSync(onDisk(root, "odd\xff"), "Another size");
  git("add", "--all");
  for (const name of ["fifo", "gone"]) rmSync(join(root, name));
  execFileSync("mkfifo", [join(root, "fifo")]);
  const table = await tableOf(repository);

  let found: unknown[] = [];
  for (let waitMs = 100; !found.at(-1); waitMs *= 2) {
    const ahead = await lookAhead(root, table);
    await setTimeout(waitMs);
    // Once the last row is found, the thread has been past all the others.
    found = [];
    for (let row = table.size - 1; row >= 0; row--) found.unshift(ahead.take(row));
    ahead.stop();
  }
  const factsOf = (name: string) => {
    const { mode, size, ino, ctimeMs, mtimeMs, birthtimeMs } = lstatSync(join(root, name));
    return { mode, size, ino, ctimeMs, mtimeMs, birthtimeMs };
  };
  expect(found).toEqual([undefined, undefined, undefined, undefined, factsOf("tést"), factsOf("z")]);
});

test("the index vouches only for a file that git watches, and that is as git saw it", async () => {
  const names = ["same", "rewritten", "assumed", "skipped", "from-the-future"];
  const repository = createRepository(Object.fromEntries(names.map((name) => [name, "before"])));
  const { root, git, write } = repository;
  utimesSync(join(root, "from-the-future"), 0, Date.now() / 1000 + 3600);
  await setTimeout(30);
  git("update-index", "--refresh");
  git("update-index", "--assume-unchanged", "assumed");
  git("update-index", "--skip-worktree", "skipped");
  const { atimeMs, mtimeMs } = statSync(join(root, "rewritten"));
  write({ rewritten: "after!" });
  utimesSync(join(root, "rewritten"), atimeMs / 1000, mtimeMs / 1000);

  const table = await tableOf(repository);
  const vouched = names.filter((name) => table.vouchesFor(table.rowOf(name), lstatSync(join(root, name))));
  expect(vouched).toEqual(["same"]);
});

test("an index that is cut short is refused, wherever it ends", async () => {
  const { root } = createRepository({ a: "1", "b/c": "2" });
  const path = join(root, ".git", "index");
  const bytes = readFileSync(path);
  const rowsEnd = bytes.indexOf("TREE");
  expect(new IndexFile(bytes, "sha1")).toMatchObject({ isPlain: true, size: 2 });
  for (let end = 0; end < rowsEnd; end++)
    expect(new IndexFile(bytes.subarray(0, end), "sha1").isPlain).toBe(false);

  truncateSync(path, 20);
  await expect(openWorkspace({ cwd: root })).rejects.toThrow(/index file smaller than expected/);
});
