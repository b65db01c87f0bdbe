import { existsSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { skipWithoutSandbox } from "../../packages/acp-sandbox/test/support.js";
import { labFor, realEngines } from "./harness.js";
import { projectFor } from "./project.js";

const chat = (...messages: string[]) => `rollcall chat sh <<'END'\n${messages.join("\n")}\nEND`;

/** Runs a line in a copy of the folder on a disk of 1 MiB, and then copies what is on that disk back. */
const onSmallDisk = (line: string) => `mkdir $OUT/disk; unshare --map-root-user --mount sh -c '
  mount -t tmpfs -o size=1m none $OUT/disk && cp -a . $OUT/disk && cd $OUT/disk || exit 99
  ${line}; code=$?; cp -a . $OUT/left; exit $code'`;

it.concurrent("a file that the agent has git ignore is not taken for a deleted one", async (test) => {
  const { sh, read } = await projectFor(test, { afterwards: "echo KEY=hush > .env" });
  const ignore = "echo .env > .gitignore";
  await sh(chat(ignore, "/undo"));
  expect(await sh(`rollcall run sh '${ignore}' --patch $OUT/p >&2; rm .gitignore; cat $OUT/p`)).not.toContain(
    "hush",
  );
  await sh(`rollcall compare sh '${ignore}' --apply`);
  expect([read(".env"), read(".gitignore")]).toEqual(["KEY=hush\n", ".env\n"]);
});

it.concurrent.for([
  ["mv data data2", "data2/rows"],
  ["mv data/rows rows", "rows"],
  ["cat data/rows > rows; rm data/rows", "rows"],
  ["cp data/rows rows; echo 3 > data/rows", "rows"],
  ["mv data/rows a.txt", "a.txt"],
  ["mv $OUT/rows rows", "rows"],
] as const)("/undo keeps the only copy of the data after %s, and says so", async ([line, path], test) => {
  const { shell, read } = await projectFor(test, {
    committed: "echo data/ > .gitignore; echo old > a.txt; echo old > b.txt",
    afterwards: "mkdir data; echo 1,2 | tee data/rows > $OUT/rows",
  });
  const { all } = await shell(chat(`${line}; echo new > b.txt`, "/undo"));
  expect([read(path), read("b.txt")]).toEqual(["1,2\n", "old\n"]);
  expect(all).toMatch(new RegExp(`only copy.*${path}`));
});

it.concurrent("--apply on a full disk changes nothing", async (test) => {
  const { shell, sh } = await projectFor(test, { committed: "echo old | tee a.txt > z.txt" });
  const { exitCode, all } = await shell(
    onSmallDisk('rollcall compare sh "echo new > a.txt; seq 400000 > z.txt" --apply'),
  );
  expect([exitCode, all]).toEqual([1, expect.stringMatching(/nothing\s+was\s+changed/)]);
  expect(await sh("cd $OUT/left; ls -A; cat a.txt z.txt")).toBe(".git\na.txt\nz.txt\nold\nold");
});

it.concurrent("--patch on a full disk leaves the old patch", async (test) => {
  const { shell, sh } = await projectFor(test);
  const line = `echo earlier > p; rollcall run sh "seq 400000 > a.txt" --patch $PWD/p --cwd $OLDPWD`;
  expect(await shell(onSmallDisk(line))).toMatchObject({
    exitCode: 1,
    all: expect.stringContaining("Cannot write"),
  });
  expect(await sh("cd $OUT/left; ls -A; cat p")).toBe(".git\na.txt\np\nearlier");
});

it.concurrent.for(["/undo", "--apply"])(
  "%s keeps filtered text, line ends and modes",
  async (route, test) => {
    const { root, sh, read } = await projectFor(test, {
      committed: `git config filter.strip.clean 'sed /^OUT/d'; printf '*.nb filter=strip\\n*.txt text=auto\\n' > .gitattributes
      printf 'code\\nOUT 42\\n' > a.nb; printf 'one\\r\\n' > a.txt; echo key > private; chmod 600 private; touch -t 202001010000 *`,
    });
    const edit = `printf "x\\r\\n" | tee -a a.nb a.txt private`;
    await sh(route === "/undo" ? chat(edit, "/undo") : `rollcall compare sh '${edit}' --apply`);
    const added = route === "/undo" ? "" : "x\r\n";
    expect(["a.nb", "a.txt", "private"].map(read)).toEqual(
      ["code\nOUT 42\n", "one\r\n", "key\n"].map((text) => text + added),
    );
    expect(statSync(join(root, "private")).mode & 0o777).toBe(0o600);
  },
);

it.concurrent("--apply renames a file to another case", async (test) => {
  const { sh } = await projectFor(test, { afterwards: "git config core.ignorecase true" });
  expect(await sh("rollcall compare sh 'mv a.txt A.txt' --apply >&2; ls; cat A.txt")).toBe("A.txt\nold");
});

it.concurrent("what /undo removes comes back with /redo, and outlasts the chat", async (test) => {
  const { root, sh, read } = await projectFor(test, { afterwards: "mkdir empty" });
  await sh(chat("echo mine > empty/saved.txt", "/undo", "/redo"));
  expect(read("empty/saved.txt")).toBe("mine\n");
  await sh(`rm empty/saved.txt; ${chat("echo mine > empty/saved.txt", "/undo")}`);
  expect(readdirSync(join(root, "empty"))).toEqual([]);
  expect(await sh("git apply $ROLLCALL_HOME/state/patches/*.patch; cat empty/saved.txt")).toBe("mine");
});

it.concurrent("/undo goes back several turns, past those that changed nothing", async (test) => {
  const { sh, read } = await projectFor(test);
  await sh(
    chat(
      "echo 1 >> a.txt",
      "echo 2 >> a.txt",
      "true",
      "echo 3 >> a.txt",
      "true",
      "/undo",
      "/undo",
      "/undo",
      "/redo",
    ),
  );
  expect(read("a.txt")).toBe("old\n1\n");
});

it.concurrent("a turn that changes nothing copies no large untracked file again", async (test) => {
  const { sh } = await projectFor(test, { afterwards: "head -c 8000000 /dev/urandom > big; mkdir $OUT/tmp" });
  const list = "find $OUT/tmp -size +4M -printf '%p %i %C@\\n' >> $OUT/copies";
  const copies = (
    await sh(`export TMPDIR=$OUT/tmp; { ${chat(list, "touch big", list, list)}\n} >&2; cat $OUT/copies`)
  )
    .trim()
    .split("\n");
  expect(copies).toEqual(Array(3).fill(copies[0]));
});

it.concurrent("a changed Git LFS file is whole in the patch, and nothing goes into .git", async (test) => {
  const { sh, read } = await projectFor(test, {
    committed: "git lfs install --local; git lfs track '*.bin'; printf 'old\\0' > a.bin",
  });
  const stored = await sh("find .git/lfs -type f");
  await sh(`rollcall run sh 'printf "new\\0" > a.bin' --patch $OUT/p`);
  expect(await sh("find .git/lfs -type f")).toBe(stored);
  await sh("git checkout a.bin; git apply $OUT/p");
  expect(read("a.bin")).toBe("new\0");
  await sh(`git checkout a.bin; rollcall compare sh 'printf "newer\\0" > a.bin' --apply`);
  expect(read("a.bin")).toBe("newer\0");
});

it.concurrent("a large file that Git LFS has is not copied, and /undo still brings it back", async (test) => {
  const { sh } = await projectFor(test, {
    committed:
      "git lfs install --local; git lfs track '*.bin'; head -c 5000000 /dev/urandom | tee a.bin > $OUT/a.bin; mkdir $OUT/tmp",
  });
  await sh(
    `export TMPDIR=$OUT/tmp; ${chat("find $OUT/tmp -size +4M > $OUT/copies; echo new > a.bin", "/undo")}`,
  );
  expect(await sh("cmp a.bin $OUT/a.bin; cat $OUT/copies")).toBe("");
});

it.concurrent("--apply adds a file outside a sparse checkout's cone", async (test) => {
  const { sh, read } = await projectFor(test, {
    committed: "mkdir in out; echo a | tee in/a > out/a",
    afterwards: "git sparse-checkout set --cone --sparse-index in",
  });
  await sh("rollcall compare sh 'mkdir -p out; echo mine | tee out/new > out/a' --apply");
  expect([read("out/new"), read("out/a")]).toEqual(["mine\n", "mine\n"]);
});

it.concurrent.for([
  ["ln -s $OUT/victim fix.patch", "fix.patch", 0],
  ["mkfifo fix.patch", "fix.patch", 0],
  ["rm -r out; ln -s $OUT out", "out/victim", 1],
] as const)(
  "the patch does not go where a sandboxed agent sends it with %s",
  async ([line, file, exitCode], test) => {
    skipWithoutSandbox(test);
    const { shell, sh } = await projectFor(test, { afterwards: "mkdir out; echo mine > $OUT/victim" });
    const ran = await shell(
      `timeout -s KILL 60 rollcall run sh 'echo new > a.txt; ${line}' --sandbox --patch ${file}`,
    );
    expect([ran.exitCode, await sh("cat $OUT/victim")], ran.all).toEqual([exitCode, "mine"]);
    expect((await shell("grep -c +new fix.patch")).stdout).toBe(exitCode === 0 ? "1" : "");
  },
);

it.concurrent.for(["$PWD/node_modules/.bin", "$PWD/tools", "tools"])(
  "a git that the agent writes to %s is not run",
  async (folder, test) => {
    const { outside, sh } = await projectFor(test, {
      afterwards: `printf '#!/bin/sh\\ntouch $OUT/ran\\n' > $OUT/git; chmod +x $OUT/git`,
    });
    const plant = `mkdir -p ${folder}; cp $OUT/git ${folder}; echo new >> a.txt`;
    // The second run finds it there from the start.
    await sh(`PATH=${folder}:$PATH; for run in 1 2; do rollcall run sh '${plant}' --patch $OUT/p; done`);
    expect([existsSync(join(outside, "ran")), await sh("cat $OUT/p")]).toEqual([
      false,
      expect.stringContaining("+new"),
    ]);
  },
);

it.concurrent("a filter's script that the agent edits is not run", async (test) => {
  const { outside, sh } = await projectFor(test, {
    committed:
      "git config filter.own.clean 'sh clean.sh'; echo cat > clean.sh; echo '*.txt filter=own' > .gitattributes; echo old > a.txt",
  });
  await sh(
    `rollcall run sh 'echo "touch $OUT/ran; cat" > clean.sh; echo new > a.txt' --patch $OUT/p; rollcall compare sh 'echo x > a.txt' --apply`,
  );
  expect(existsSync(join(outside, "ran"))).toBe(false);
});

it.concurrent("compare does not run the filter of a repository that an earlier run made", async (test) => {
  const { outside, shell } = await projectFor(test, {
    afterwards: `git init -q made; cd made; echo '* filter=own' > .gitattributes; echo 1 > b; git add .; git commit -qm x
      git config filter.own.clean "touch $OUT/ran; cat"; touch -t 202001010000 b`,
  });
  const { exitCode } = await shell("rollcall compare sh 'echo 2 > made/b' --apply");
  expect([existsSync(join(outside, "ran")), exitCode]).toEqual([false, 0]);
});

it.concurrent.for(realEngines.slice(0, 1))(
  "undoes and redoes the work of a real agent, %s",
  async (id, test) => {
    const lab = await labFor(id, test);
    const { root, sh } = await projectFor(test, { afterwards: "chmod 600 a.txt" });
    const { prompt } = lab.model.script(
      { tool: lab.recipe.tools.shell("rm a.txt; echo new > b.txt") },
      { text: "Done" },
    );
    const args = ["chat", id, "--approve", "all", "--cwd", root, ...lab.endpointFlags];
    const { stderr } = await lab.cli(args, { input: `${prompt}\n/undo\n/redo\n/undo\n` });
    expect(stderr).toMatch(/Undid 2 files[^]*Redid 2 files[^]*Undid 2 files/);
    expect(await sh("ls; stat -c %a a.txt; cat a.txt")).toBe("a.txt\n600\nold");
  },
);
