// A crowd of agents at once, then cycles with seeded kills. Nothing may be left over. Needs Linux.
import { deepEqual, ok } from "node:assert/strict";
import { connect } from "@rollcall/acp-client";
import { type Census, excess, takeCensus, watch } from "./census.js";
import { agentOptions, allowedEnds, drawPlans, runCycle } from "./cycle.js";
import { plantedLeaks } from "./planted-leaks.js";

const seed = Number(process.env.SOAK_SEED ?? 1);
const cycles = Number(process.env.SOAK_CYCLES ?? 1000);
const warmUpCycles = 300;
const crowdSize = 100;
const lanes = 8;
/** Less than one value for each cycle. The bytes vary more, because an emptied hash table keeps its size for a while. */
const allowed = { values: 800, bytes: 512 * 1024 };

async function runCrowd(): Promise<void> {
  const agents = await Promise.all(
    Array.from({ length: crowdSize }, async () => watch(await connect(agentOptions))),
  );
  const words = agents.map((_, index) => `agent-${index}`);
  const answers = agents.map(async (agent, index) => {
    const session = await agent.newSession({ approve: "all" });
    const act = ["say", "spawn", "terminal", "permission"][index % 4];
    return (await session.prompt(`${act} ${words[index]}`).result).text;
  });
  deepEqual(await Promise.all(answers), words);
  const { processes } = await takeCensus();
  ok(processes > crowdSize);
  await Promise.all(agents.map((agent) => agent.close()));
  console.log(`${crowdSize} agents at once (${processes} processes) each gave their own answer`);
}

async function runCycles(count: number, planSeed: number): Promise<Record<string, number>> {
  const ends: Record<string, number> = {};
  const queue = drawPlans(count, planSeed).entries();
  async function runLane(): Promise<void> {
    for (const [index, plan] of queue) {
      const about = `Cycle ${index} of seed ${planSeed}, ${JSON.stringify(plan)},`;
      const limit = setTimeout(() => ok(false, `${about} hangs`), 60_000);
      const end = await runCycle(plan, `cycle-${index}`).finally(() => clearTimeout(limit));
      ok(allowedEnds(plan).includes(end), `${about} ended as ${end}`);
      ends[end] = (ends[end] ?? 0) + 1;
    }
  }
  await Promise.all(Array.from({ length: lanes }, runLane));
  return ends;
}

/** The watchdog shell leaves a moment after the last agent, and a process group is looked at once more after a second. */
async function settledCensus(limits: Census): Promise<Census> {
  for (let tries = 1; ; tries++) {
    const now = await takeCensus();
    if ((now.processes <= limits.processes && now.timers <= limits.timers) || tries === 30) return now;
  }
}

const cold = await takeCensus();
await runCycles(warmUpCycles, -seed);
const warm = await settledCensus(cold);
// The first spawn loads modules, and may open descriptors that Node keeps for good.
const limits = {
  ...cold,
  descriptors: warm.descriptors,
  values: warm.values + allowed.values,
  bytes: warm.bytes + allowed.bytes,
};

await runCrowd();
console.log(`${cycles} cycles of seed ${seed} ended as`, await runCycles(cycles, seed));
const last = await settledCensus(limits);
console.table({ "at the start": cold, "after the warm-up": warm, "at the end": last });
deepEqual(excess(last, limits), []);

for (const [kind, plant] of Object.entries(plantedLeaks)) {
  const undo = plant(allowed);
  const found = excess(await takeCensus(), limits);
  undo();
  deepEqual(found, [kind]);
}
console.log("Nothing is left over, and a planted leak of each kind is found");
