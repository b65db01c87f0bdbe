import { library } from "../contenders.js";
import type { Job } from "../job.js";
import { race } from "../measure.js";
import { median, medianRatio } from "../statistics.js";
import { type Conditions, judged, type Table } from "../table.js";

const factor = 10;

function growthOf(work: string, job: Job) {
  return async ({ rounds = 1, folder }: Conditions) => {
    const contenders = { small: library(job), large: library({ ...job, count: job.count * factor }) };
    const { small = [], large = [] } = await race(contenders, { rounds, folder });
    const cells = (metric: "cpu" | "memory", unit: string) => {
      const [before = [], after = []] = [small, large].map((samples) =>
        samples.map((sample) => sample[metric]),
      );
      return [`${median(before).toFixed(0)} ${unit}`, judged(medianRatio(after, before), factor)];
    };
    return [work, ...cells("cpu", "ms"), ...cells("memory", "MiB")];
  };
}

export const growth: Table = {
  columns: ["Work", "CPU", "At ten times", "Peak memory", "At ten times"],
  rows: {
    output: growthOf("1,000 updates of an output that grows to 145 KB", {
      shape: "growing-output",
      count: 1000,
      size: 145_000,
    }),
    tools: growthOf("10,000 tool calls, all open at once", { shape: "tool-calls", count: 10_000, size: 200 }),
    replay: growthOf("A replay of 100,000 updates", { shape: "replay", count: 100_000, size: 16 }),
  },
};
