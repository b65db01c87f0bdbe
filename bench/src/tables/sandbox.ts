import { strictEqual } from "node:assert";
import { execFile } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { type Spawn, spawnLocal } from "@rollcall/acp-transport";
import { connectOptions, defineEngine } from "@rollcall/engine-profiles";
import { alternate, type Task } from "../alternate.js";
import { command } from "../contenders.js";
import { median } from "../statistics.js";
import { type Conditions, judged, type Table } from "../table.js";

const srt = fileURLToPath(
  new URL("../node_modules/@anthropic-ai/sandbox-runtime/dist/cli.js", import.meta.url),
);
const run = promisify(execFile);

const environmentIn = (folder: string) => ({ PATH: process.env.PATH ?? "", HOME: join(folder, "home") });

/** The time that the sandbox adds to a task, as a share of what the runtime's own command takes to do nothing. */
async function addedShare(
  work: string,
  target: number,
  plain: Task,
  confined: Task,
  { rounds = 11, folder }: Conditions,
) {
  const settings = join(folder, "srt.json");
  const filesystem = { allowWrite: [folder], denyWrite: [], denyRead: [] };
  await writeFile(
    settings,
    JSON.stringify({ filesystem, network: { allowedDomains: [], deniedDomains: [] } }),
  );
  const bare = () =>
    run(process.execPath, [srt, "--settings", settings, "--", "true"], {
      cwd: folder,
      env: environmentIn(folder),
    });
  const [ofSrt = [], without = [], within = []] = await alternate(rounds, bare, plain, confined);
  const added = within.map((ms, round) => ms - (without[round] ?? Number.NaN));
  const share = median(added.map((ms, round) => ms / (ofSrt[round] ?? Number.NaN)));
  return [
    work,
    `${median(ofSrt).toFixed(0)} ms`,
    `${median(added).toFixed(0)} ms`,
    target.toFixed(2),
    judged(share, target),
  ];
}

async function start(work: string, conditions: Conditions): Promise<string[]> {
  const { folder } = conditions;
  const cwd = join(folder, "project");
  await mkdir(cwd, { recursive: true });
  const contender = command({ shape: "chunks", count: 1, size: 16 });
  const turn = (flags: string[]) => async () => {
    const argv = contender.argv.toSpliced(2, 0, ...flags);
    contender.check((await run(process.execPath, argv, { cwd, env: environmentIn(folder) })).stdout);
  };
  return addedShare(work, 1.5, turn([]), turn(["--sandbox"]), conditions);
}

/** 5,000 folders of 10 files, five levels deep. The sandbox looks for protected names in all of them. */
async function startInLargeRepository(conditions: Conditions): Promise<string[]> {
  const root = join(conditions.folder, "project");
  for (let index = 0; index < 5000; index++) {
    const folder = join(root, "src", ...String(index).padStart(4, "0").split(""));
    mkdirSync(folder, { recursive: true });
    for (let file = 0; file < 10; file++) writeFileSync(join(folder, `file-${file}.ts`), "");
  }
  await run("git", ["init", "--quiet", root]);
  return start("The same, in a repository of 50,000 files", conditions);
}

async function eachCommand(conditions: Conditions): Promise<string[]> {
  const cwd = join(conditions.folder, "project");
  await mkdir(cwd);
  const env = environmentIn(conditions.folder);
  const { confinement } = await connectOptions(defineEngine({ id: "none", command: "true" }), {
    cwd,
    env,
    sandbox: true,
  });
  const sandbox = await confinement?.start();
  if (!sandbox) throw new Error("The options hold no sandbox.");
  const terminal = (spawn: Spawn) => async () => {
    const child = await spawn({ command: "true", args: [], cwd, env, purpose: "terminal" });
    strictEqual((await child.exited).code, 0);
    await child.terminate({ graceMs: 0 });
  };
  const work = "A command of the terminal bridge, in the sandbox";
  return addedShare(work, 1 / 3, terminal(spawnLocal), terminal(sandbox.spawn), conditions).finally(() =>
    sandbox.close(),
  );
}

export const sandbox: Table = {
  columns: ["Work", "`srt -- true`", "Added", "Target", "Added, against `srt -- true`"],
  rows: {
    sandbox: (conditions) => start("The sandbox's start and end, in `rollcall run`", conditions),
    "sandbox-large": startInLargeRepository,
    "sandbox-command": eachCommand,
  },
};
