import { deepStrictEqual, ok } from "node:assert";
import { execFile } from "node:child_process";
import { existsSync, mkdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { copyWorkspace, openWorkspace } from "@rollcall/acp-task";
import { scriptedAgent } from "@rollcall/acp-testkit";
import { cli } from "../contenders.js";
import { type Contender, race } from "../measure.js";
import { median, medianRatio } from "../statistics.js";
import { type Conditions, judged, type Table } from "../table.js";

import { keptTasks } from "./kept-tasks.js";

const waitsMs = [3000, 4000, 5000];
const fileCount = 50_000;

function git(folder: string, ...args: string[]): Promise<unknown> {
  const settings = ["user.name=Bench", "user.email=bench@example.test", "gc.auto=0"];
  return promisify(execFile)("git", [...settings.flatMap((setting) => ["-c", setting]), ...args], {
    cwd: folder,
  });
}

/** Files in folders of fifty. Resolves with the path of a file by its number. */
async function createRepository(root: string, count: number): Promise<(index: number) => string> {
  const folderOf = (index: number) => join(root, `part-${Math.floor(index / 50)}`);
  const fileAt = (index: number) => join(folderOf(index), `file-${index}.txt`);
  for (let index = 0; index < count; index++) {
    if (index % 50 === 0) mkdirSync(folderOf(index), { recursive: true });
    writeFileSync(fileAt(index), `File ${index}\n`);
  }
  await git(root, "init", "--quiet");
  await git(root, "-c", "core.bigFileThreshold=1", "add", "--all");
  await git(root, "commit", "--quiet", "--message=First");
  return fileAt;
}

function cells(work: string, ours: number[], yardstick: string, theirs: number[], target: number): string[] {
  const time = (samples: number[]) => `${median(samples).toFixed(0)} ms`;
  return [
    work,
    time(ours),
    `${yardstick}: ${time(theirs)}`,
    judged(medianRatio(ours, theirs), target),
    `${target}`,
  ];
}

async function compare({ rounds = 1, folder }: Conditions): Promise<string[]> {
  const workspace = join(folder, "workspace");
  await createRepository(workspace, 200);
  const engines = Object.fromEntries(
    waitsMs.map((sleep) => {
      const { command, args } = scriptedAgent({
        prompt: [{ sleep }, { writeFile: "fix.txt", text: "Fixed" }, { say: "Done" }],
      });
      return [`waits-${sleep}`, { command, args }];
    }),
  );
  const config = join(folder, "config.json");
  writeFileSync(config, JSON.stringify({ engines }));
  const names = Object.keys(engines);
  const flags = ["Go", "--cwd", workspace, "--config", config];
  const together: Contender = {
    argv: [cli, "compare", ...names, ...flags, "--json"],
    check: (stdout) =>
      deepStrictEqual(
        JSON.parse(stdout).map(({ passed }: { passed: boolean }) => passed),
        [true, true, true],
      ),
  };
  const slowest: Contender = {
    argv: [cli, "run", ...names.slice(-1), ...flags, "--format", "quiet"],
    check: (stdout) => deepStrictEqual(stdout, "Done\n"),
  };
  const samples = await race({ together, slowest }, { rounds, folder });
  const times = (name: string) => (samples[name] ?? []).map(({ wall }) => wall);
  return cells(
    "`compare` of agents that wait 3, 4 and 5 s",
    times("together"),
    "The slowest alone",
    times("slowest"),
    1.3,
  );
}

async function changes({ rounds = 21, folder }: Conditions): Promise<string[]> {
  const fileAt = await createRepository(folder, fileCount);
  const ours: number[] = [];
  const status: number[] = [];
  for (let round = 0; round <= rounds; round++) {
    // The first of these brings the index up to date, as it is in a repository that is in use.
    await git(folder, "status");
    let startedAt = performance.now();
    await git(folder, "status");
    status.push(performance.now() - startedAt);

    writeFileSync(fileAt(round), "Uncommitted work\n");
    startedAt = performance.now();
    const workspace = await openWorkspace({ cwd: folder });
    writeFileSync(fileAt(1000 + round), "Changed\n");
    writeFileSync(join(folder, `new-${round}.txt`), "New\n");
    rmSync(fileAt(2000 + round));
    const found = await workspace.changes(workspace.first, await workspace.snapshot());
    await workspace.close();
    ours.push(performance.now() - startedAt);
    deepStrictEqual(
      found.map((change) => change.status),
      ["added", "modified", "deleted"],
    );
  }
  // The round that is not counted is shown, since a command that runs once pays that much.
  const first = medianRatio(ours.splice(0, 1), status.splice(0, 1)).toFixed(1);
  const work = `\`changes\` among 50,000 files, both snapshots (first round: ${first})`;
  return cells(work, ours, "One `git status`", status, 4);
}

/** 500 files of its own, and 15,000 installed ones in the layout of pnpm. */
async function createProject(root: string): Promise<void> {
  await createRepository(root, 500);
  writeFileSync(join(root, ".gitignore"), "node_modules/\n");
  mkdirSync(join(root, "node_modules", ".bin"), { recursive: true });
  for (let index = 0; index < 500; index++) {
    const name = `package-${index}`;
    const installed = join(".pnpm", `${name}@1.0.0`, "node_modules", name);
    for (let file = 0; file < 30; file++) {
      const folder = join(root, "node_modules", installed, `part-${file % 3}`);
      mkdirSync(folder, { recursive: true });
      writeFileSync(
        join(folder, `file-${file}.js`),
        `export const value = ${index};\n`.repeat(10 * (file + 1)),
      );
    }
    symlinkSync(installed, join(root, "node_modules", name), "junction");
    const shim = `#!/bin/sh\nexport NODE_PATH="${join(root, "node_modules", installed)}"\n`;
    if (index % 10 === 0) writeFileSync(join(root, "node_modules", ".bin", name), shim);
  }
}

async function copy({ rounds = 5, folder }: Conditions): Promise<string[]> {
  const project = join(folder, "project");
  await createProject(project);
  const lastFile = "node_modules/package-499/part-2/file-29.js";
  const ours: number[] = [];
  const plain: number[] = [];
  for (let round = 0; round < rounds; round++) {
    const target = join(folder, "plain");
    let startedAt = performance.now();
    await promisify(execFile)("cp", ["-a", project, target]);
    ok(existsSync(join(target, lastFile)));
    await promisify(execFile)("rm", ["-rf", target]);
    plain.push(performance.now() - startedAt);

    startedAt = performance.now();
    const workspace = await copyWorkspace({ cwd: project });
    ok(existsSync(join(workspace.root, lastFile)));
    await workspace.close();
    ours.push(performance.now() - startedAt);
    ok(!existsSync(workspace.root));
  }
  return cells(
    "Making and removing a copy with 15,000 installed files",
    ours,
    "`cp -a` and `rm -rf`",
    plain,
    1.5,
  );
}

export const tasks: Table = {
  columns: ["Work", "Time", "Beside", "Ratio", "Target"],
  rows: { ...keptTasks, compare, changes, copy },
};
