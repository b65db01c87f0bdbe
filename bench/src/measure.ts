import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, openSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

/** One way to do a job: a Node program, and a check of what it printed. */
export interface Contender {
  argv: readonly string[];
  /** In place of the bare environment. */
  env?: Readonly<Record<string, string | undefined>>;
  /** Throws unless the whole job was done. */
  check(stdout: string): void;
  /** What it says on stderr when the job is past one of its limits. That is a result, not a broken run. */
  refusal?: RegExp;
  /** Runs in the first third of the rounds alone, to keep the whole run short. */
  slow?: boolean;
  /** When it is ended. Default: after two minutes. */
  limitMs?: number;
  /** Adds what another process of the job used. */
  adjust?(sample: Sample): Sample;
}

/** Milliseconds, and MiB at the peak. CPU and memory are those of the process alone, start-up included. */
export interface Sample {
  wall: number;
  cpu: number;
  memory: number;
  /** What it printed. */
  bytes: number;
}

export const meter: string = fileURLToPath(new URL("meter.cjs", import.meta.url));
const limitMs = 120_000;

/** Runs it once in `folder`, with its output in files. Resolves with nothing if it refused the job. */
export async function measure(contender: Contender, folder: string): Promise<Sample | undefined> {
  const outputs = ["stdout", "stderr", "usage"].map((name) => join(folder, name));
  const descriptors = outputs.map((file) => openSync(file, "w"));
  const startedAt = performance.now();
  const child = spawn(process.execPath, ["--require", meter, ...contender.argv], {
    cwd: folder,
    // Neither the user's config nor a variable that slows every start of Node, such as NODE_EXTRA_CA_CERTS.
    env: contender.env ?? { PATH: process.env.PATH, HOME: folder, TMPDIR: folder },
    stdio: ["ignore", ...descriptors],
    timeout: contender.limitMs ?? limitMs,
  });
  const [code, signal] = await once(child, "exit");
  const wall = performance.now() - startedAt;
  for (const descriptor of descriptors) closeSync(descriptor);

  const [stdout = "", stderr = "", usage = ""] = outputs.map((file) => readFileSync(file, "utf8"));
  if (code !== 0 && contender.refusal?.test(stderr)) return undefined;
  if (code !== 0) throw new Error(`${contender.argv.join(" ")} ended with ${signal ?? code}:\n${stderr}`);
  contender.check(stdout);
  const sample = { wall, bytes: Buffer.byteLength(stdout), ...JSON.parse(usage) };
  return contender.adjust?.(sample) ?? sample;
}

/** Each contender's samples, one a round. The order turns every round, after one that only fills caches. */
export async function race(
  contenders: Readonly<Record<string, Contender>>,
  { rounds, folder }: { rounds: number; folder: string },
): Promise<Record<string, Sample[]>> {
  const lanes = Object.entries(contenders).map(([name, contender]) => ({
    name,
    contender,
    samples: [] as Sample[],
  }));
  for (let round = 0; round <= rounds; round++) {
    const first = round % lanes.length;
    for (const { contender, samples } of [...lanes.slice(first), ...lanes.slice(0, first)]) {
      if (contender.slow && round > Math.ceil(rounds / 3)) continue;
      const sample = await measure(contender, folder);
      if (sample && round > 0) samples.push(sample);
    }
  }
  return Object.fromEntries(lanes.map(({ name, samples }) => [name, samples]));
}
