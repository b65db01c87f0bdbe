import { deepStrictEqual, ok } from "node:assert";
import { execFileSync } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { cli, fromDist } from "../contenders.js";
import { type Contender, measure, race, type Sample } from "../measure.js";
import { median, medianRatio } from "../statistics.js";
import { type Conditions, judged, type Table } from "../table.js";

const tasks = 200;
const jobs = 4;
const limitMs = 30 * 60_000;
const check = "grep -qx right src/0.txt";
const agent = fromDist("programs/fixing-agent.js");

/** What a user would write by hand. Git can fail while another worktree is half made, so it tries again. */
const script = `set -e
until git -C repository worktree add --quiet --detach "$PWD/copies/$1" 2>/dev/null; do sleep 0.01; done
cd "copies/$1"
"$NODE" "$CLIENT" "$NODE" "$AGENT"
${check}
git diff HEAD > "../../patches/$1"
cd ../..
until git -C repository worktree remove --force "$PWD/copies/$1" 2>/dev/null; do sleep 0.01; done
`;

function prepare(folder: string): void {
  const cwd = join(folder, "repository");
  mkdirSync(join(cwd, "src"), { recursive: true });
  for (let file = 0; file < 20; file++)
    writeFileSync(join(cwd, "src", `${file}.txt`), `line ${file}\n`.repeat(50));
  const identity = ["-c", "user.name=Bench", "-c", "user.email=bench@example.test"];
  for (const args of [
    ["init", "--quiet"],
    ["add", "."],
    ["commit", "--quiet", "--message=First"],
  ])
    execFileSync("git", [...identity, ...args], { cwd });
  const engines = { fixer: { command: process.execPath, args: [agent] } };
  writeFileSync(join(folder, "config.jsonc"), JSON.stringify({ engines }));
}

function rollcall(folder: string, count: number): Contender {
  const rows = Array.from({ length: count }, (_, id) => `${JSON.stringify({ id, cwd: "repository" })}\n`);
  writeFileSync(join(folder, `${count}.jsonl`), rows.join(""));
  const flags = ["--prompt", "Go", "--until", check, "--engine", "fixer", "--jobs", `${jobs}`];
  return {
    argv: [cli, "batch", `${count}.jsonl`, ...flags],
    env: { PATH: process.env.PATH, HOME: folder, TMPDIR: folder, ROLLCALL_HOME: folder },
    limitMs,
    check(stdout) {
      deepStrictEqual(stdout.match(/completed · 1 file \+1 -50/g)?.length, count);
      rmSync(join(folder, "state"), { recursive: true });
    },
  };
}

function xargs(folder: string): Contender {
  const patches = join(folder, "patches");
  writeFileSync(join(folder, "task.sh"), script);
  const line = `mkdir patches && seq ${tasks} | xargs -n 1 -P ${jobs} sh task.sh`;
  const programs = { NODE: process.execPath, CLIENT: fromDist("programs/one-turn.js"), AGENT: agent };
  return {
    argv: ["--eval", `child_process.execSync(${JSON.stringify(line)})`],
    env: { PATH: process.env.PATH, HOME: folder, ...programs },
    limitMs,
    check() {
      deepStrictEqual(readdirSync(patches).length, tasks);
      ok(readdirSync(patches).every((name) => readFileSync(join(patches, name), "utf8").includes("+right")));
      rmSync(patches, { recursive: true });
    },
  };
}

const seconds = (ms: number) => `${(ms / 1000).toFixed(1)} s`;

async function batch({ rounds = 1, folder }: Conditions): Promise<string[]> {
  prepare(folder);
  const samples = await race({ ours: rollcall(folder, tasks), bare: xargs(folder) }, { rounds, folder });
  const [ours = [], bare = []] = [samples.ours, samples.bare].map((each) => each?.map(({ wall }) => wall));
  const beside = `\`xargs -P\` with worktrees: ${seconds(median(bare))}`;
  return [
    `A batch of ${tasks} small tasks`,
    seconds(median(ours)),
    beside,
    judged(medianRatio(ours, bare), 1.5),
    "1.5",
  ];
}

/** One run of each, since the larger takes minutes. */
async function growth({ folder }: Conditions): Promise<string[]> {
  prepare(folder);
  const few = (await measure(rollcall(folder, 100), folder)) as Sample;
  const many = (await measure(rollcall(folder, 1000), folder)) as Sample;
  const used = ({ cpu, memory }: Sample) => `${seconds(cpu)}, ${memory.toFixed(0)} MiB`;
  return [
    "1,000 tasks: the batch's own CPU and memory",
    used(many),
    `100 tasks: ${used(few)}`,
    `${judged(many.cpu / few.cpu, 12)} and ${judged(many.memory / few.memory, 1.5)}`,
    "12 and 1.5",
  ];
}

export const batches: Table = {
  columns: ["Work", "Time", "Beside", "Ratio", "Target"],
  rows: { batch, "batch-growth": growth },
};
