import {
  acpx,
  command,
  floor,
  handler,
  handshakes,
  library,
  rollCall,
  sdk,
  slowReader,
} from "../contenders.js";
import type { Job } from "../job.js";
import { type Contender, race, type Sample } from "../measure.js";
import { median, medianRatio } from "../statistics.js";
import { type Conditions, judged, type Table } from "../table.js";

interface Comparison {
  work: string;
  metric: Exclude<keyof Sample, "bytes">;
  target: number;
  rounds: number;
  contenders: Record<string, Contender>;
}

const metricNames = { cpu: "CPU", wall: "Wall time", memory: "Peak memory" };

const chunks = (count: number, size = 16): Job => ({ shape: "chunks", count, size });
const roundTrips: Job = { shape: "round-trips", count: 20_000, size: 16 };
/** With its envelope, the frame is just within the 64 MiB that acpx takes. */
const largeFrame = chunks(1, 64 * 2 ** 20 - 1024);

function field(job: Job, rollcall: (job: Job) => Contender, { peers, isolated }: Conditions) {
  return {
    baseline: floor(job),
    rollcall: rollcall(job),
    ...(peers && { sdk: sdk(job) }),
    ...(peers && isolated && job.shape === "chunks" && { acpx: acpx(job) }),
  };
}

async function compare(row: Comparison, { rounds = row.rounds, folder }: Conditions): Promise<string[]> {
  const { work, metric, target, contenders } = row;
  const samples = await race(contenders, { rounds, folder });
  const valuesOf = (name: string) => samples[name]?.map((sample) => sample[metric]) ?? [];
  const ratioOf = (name: string) => medianRatio(valuesOf(name), valuesOf("baseline"));
  const peer = (name: string) => {
    if (!samples[name]) return "";
    return samples[name].length === 0 ? "fails" : ratioOf(name).toFixed(1);
  };
  const baseline = `${median(valuesOf("baseline")).toFixed(0)} ${metric === "memory" ? "MiB" : "ms"}`;
  const ours = judged(ratioOf("rollcall"), target);
  return [work, metricNames[metric], baseline, `${target}`, ours, peer("sdk"), peer("acpx")];
}

function onScriptedAgent(row: Omit<Comparison, "contenders">, job: Job, rollcall: (job: Job) => Contender) {
  return (conditions: Conditions) =>
    compare({ ...row, contenders: field(job, rollcall, conditions) }, conditions);
}

export const comparison: Table = {
  columns: ["Work", "Measure", "Baseline", "Target", "Rollcall", "SDK", "acpx"],
  rows: {
    updates: onScriptedAgent(
      { work: "200,000 updates, library", metric: "cpu", target: 1.5, rounds: 9 },
      chunks(200_000),
      handler,
    ),
    loop(conditions) {
      const contenders = { baseline: floor(chunks(200_000)), rollcall: library(chunks(200_000)) };
      const work = "The same by `for await`, text kept";
      return compare({ work, metric: "cpu", target: 1.5, rounds: 9, contenders }, conditions);
    },
    quiet: onScriptedAgent(
      { work: "200,000 updates, command", metric: "wall", target: 2, rounds: 9 },
      chunks(200_000),
      command,
    ),
    turn: onScriptedAgent(
      { work: "One turn, command", metric: "wall", target: 1.5, rounds: 21 },
      chunks(1),
      command,
    ),
    trips: onScriptedAgent(
      { work: "20,000 round trips, library", metric: "cpu", target: 1.3, rounds: 9 },
      roundTrips,
      library,
    ),
    frame: onScriptedAgent(
      { work: "One 64 MiB frame, library", metric: "cpu", target: 1.5, rounds: 9 },
      largeFrame,
      library,
    ),
    memory(conditions) {
      const contenders = { baseline: slowReader(chunks(200_000)), rollcall: slowReader(chunks(2_000_000)) };
      const work = "2 million updates, slow reader";
      return compare({ work, metric: "memory", target: 1.3, rounds: 1, contenders }, conditions);
    },
    async probe(conditions) {
      const work = "Probing the real agents, command";
      if (!conditions.isolated) return [work, "not run"];
      const contenders = { baseline: await handshakes(conditions.folder), rollcall: rollCall() };
      return compare({ work, metric: "wall", target: 1.15, rounds: 5, contenders }, conditions);
    },
  },
};
