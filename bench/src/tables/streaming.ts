import { strictEqual } from "node:assert";
import { readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import type { TurnResult } from "@rollcall/acp-client";
import { cli } from "../contenders.js";
import { type Contender, meter, race } from "../measure.js";
import { median, medianRatio } from "../statistics.js";
import { type Conditions, judged, type Table } from "../table.js";

const target = 12;
const agent = fileURLToPath(new URL("programs/tool-agent.js", import.meta.url));

type Shape = "output" | "edits";

function asJson(shape: Shape, count: number, flags: readonly string[] = []): Contender {
  const run = [cli, "run", "Go", "--format", "json", "--approve", "edits", ...flags];
  return {
    argv: [...run, "--", process.execPath, agent, shape, `${count}`],
    check(stdout) {
      const { toolCalls }: TurnResult = JSON.parse(stdout.trimEnd().split("\n").at(-1) ?? "");
      strictEqual(
        shape === "edits" ? toolCalls.length : toolCalls[0]?.output?.match(/^line /gm)?.length,
        count,
      );
    },
  };
}

/** The worker's CPU counts too, and the bytes are those that it sends. */
function throughHost(shape: Shape, count: number, folder: string): Contender {
  const worker = [
    "sh",
    "-c",
    '"$0" --require "$1" "$2" host 3>worker-usage | tee sent',
    process.execPath,
    meter,
    cli,
  ];
  writeFileSync(join(folder, "hosts.jsonc"), JSON.stringify({ hosts: { near: worker } }));
  return {
    ...asJson(shape, count, ["--config", "hosts.jsonc", "--host", "near"]),
    adjust: (sample) => ({
      ...sample,
      cpu: sample.cpu + JSON.parse(readFileSync(join(folder, "worker-usage"), "utf8")).cpu,
      bytes: statSync(join(folder, "sent")).size,
    }),
  };
}

function growthOf(work: string, count: number, contender: (count: number, folder: string) => Contender) {
  return async ({ rounds = 1, folder }: Conditions) => {
    const contenders = { small: contender(count, folder), large: contender(count * 10, folder) };
    const { small = [], large = [] } = await race(contenders, { rounds, folder });
    const cells = (metric: "cpu" | "bytes", unit: string, scale: number) => {
      const [before = [], after = []] = [small, large].map((samples) =>
        samples.map((sample) => sample[metric]),
      );
      return [`${(median(before) / scale).toFixed(0)} ${unit}`, judged(medianRatio(after, before), target)];
    };
    return [work, ...cells("cpu", "ms", 1), ...cells("bytes", "kB", 1000)];
  };
}

export const streaming: Table = {
  columns: ["Work", "CPU", "At ten times", "Bytes", "At ten times"],
  rows: {
    json: growthOf("A command's output in 1,000 lines, as JSON", 1000, (count) => asJson("output", count)),
    host: growthOf("The same through a host", 1000, (count, folder) => throughHost("output", count, folder)),
    open: growthOf("200 edits whose calls never end, as JSON", 200, (count) => asJson("edits", count)),
  },
};
