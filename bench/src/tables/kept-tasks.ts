import { deepStrictEqual } from "node:assert";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { loadSetup } from "@rollcall/acp-host/setup";
import { runTask } from "@rollcall/acp-task";
import { scriptedAgent } from "@rollcall/acp-testkit";
import { cli } from "../contenders.js";
import { type Contender, race } from "../measure.js";
import { median, medianRatio } from "../statistics.js";
import { type Conditions, judged, type Table } from "../table.js";

/** One real task's record, under many ids. */
async function storeTasks(home: string, count: number): Promise<void> {
  const setup = { ...(await loadSetup({ config: false })), stateDir: join(home, "state") };
  mkdirSync(home);
  const { id = "" } = await runTask({
    setup,
    engine: scriptedAgent(),
    cwd: home,
    prompt: "Fix the failing test",
    keep: true,
  });
  const record = readFileSync(join(setup.stateDir, "tasks", id, "task.json"), "utf8");
  for (let index = 1; index < count; index++) {
    const other = index.toString(16).padStart(12, "0");
    mkdirSync(join(setup.stateDir, "tasks", other));
    writeFileSync(join(setup.stateDir, "tasks", other, "task.json"), record.replace(id, other));
  }
}

async function list({ rounds = 5, folder }: Conditions): Promise<string[]> {
  async function listing(count: number): Promise<Contender> {
    const home = join(folder, String(count));
    await storeTasks(home, count);
    return {
      argv: [cli, "tasks", "list"],
      env: { ROLLCALL_HOME: home },
      check: (stdout) => deepStrictEqual(stdout.match(/Fix the failing test/g)?.length, count),
    };
  }
  const samples = await race({ few: await listing(1000), many: await listing(10_000) }, { rounds, folder });
  const [few = [], many = []] = [samples.few, samples.many].map((each) => each?.map(({ wall }) => wall));
  const time = (all: number[]) => `${median(all).toFixed(0)} ms`;
  return [
    "`tasks list` on 10,000 tasks",
    time(many),
    `On 1,000: ${time(few)}`,
    judged(medianRatio(many, few), 12),
    "12",
  ];
}

export const keptTasks: Table["rows"] = { list };
