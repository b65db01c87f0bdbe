import { once } from "node:events";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { execa } from "execa";
import fc from "fast-check";
import { expect, it, vi } from "vitest";
import { emptyView, reduceView } from "../src/view.js";
import { collect, rig } from "./rig.js";

const lanes = 2;
const steps = [
  { say: "Working" },
  { sleep: 2 },
  { permission: { toolCallId: "e", title: "Edit", kind: "edit" } },
  { say: "Done" },
];
/** `pnpm test:soak` asks for 100. */
const numRuns = Number(process.env.KILL_POINTS ?? 16);
/** A point is some milliseconds after the owner has written this many events. */
const points = fc.sample(fc.noBias(fc.record({ events: fc.nat(16), delayMs: fc.nat(4) })), {
  seed: 4,
  numRuns,
});

async function killAtEach(lanePoints: typeof points) {
  const { stateDir, engine, runtime, agent, prompts, files } = rig({
    capabilities: ["resume"],
    prompt: steps,
    ignore: ["eof"],
  });
  const program = `
    import { createRuntime } from ${JSON.stringify(fileURLToPath(new URL("../dist/index.js", import.meta.url)))};
    const runtime = createRuntime(${JSON.stringify({ stateDir, engines: [engine] })});
    await runtime.open("s", { engine: "scripted" });
    await runtime.serve("s", { onListening: () => console.log("listening") });`;
  // One file starts several times as fast as the packages do.
  const outfile = join(stateDir, "owner.mjs");
  const banner = { js: 'const require = (await import("node:module")).createRequire(import.meta.url);' };
  await build({
    stdin: { contents: program, resolveDir: stateDir },
    outfile,
    banner,
    bundle: true,
    minify: true,
    platform: "node",
    format: "esm",
  });
  const acknowledged = { prompts: [] as string[], answers: [] as string[] };

  for (const [round, { events, delayMs }] of lanePoints.entries()) {
    const { seq: after = 0, queue = [] } = round > 0 ? await runtime.status("s") : {};
    const owner = execa(process.execPath, [outfile], { reject: false });
    await once(owner.stdout, "data");
    const joined = await runtime.join("s", { holdRequests: true });
    if (!joined) throw new Error("The owner cannot be joined");
    const sending = (async () => {
      for (let count = queue.length; count < 3; count++) {
        const text = `Prompt ${round}.${count}`;
        await joined.prompt(text).stored();
        acknowledged.prompts.push(text);
      }
    })().catch(() => {});
    const answering = [];
    for await (const event of joined.events({ after })) {
      if (event.type === "request") {
        const { id } = event.request;
        answering.push(
          joined.answer(id, "allow").then(
            () => acknowledged.answers.push(id),
            () => {},
          ),
        );
      }
      if (event.seq > after + events) break;
    }
    await sleep(delayMs);
    owner.kill("SIGKILL");
    await Promise.all([owner, sending, ...answering]);
    await joined.close();
  }
  await vi.waitFor(() => expect(agent.running()).toEqual([]), { timeout: 30_000 });

  const last = await runtime.open("s");
  for await (const event of last.events({ after: last.status.seq, until: "idle" })) {
    if (event.type === "request") await last.answer(event.request.id, "allow");
  }
  const serving = runtime.serve("s", { idleMs: 1 });
  if (last.pid) process.kill(last.pid);
  await serving;
  const all = await collect(runtime.events("s", { until: "now" }));
  const { turns, queue } = reduceView(emptyView, all);
  // A prompt that follows a replay has the history ahead of it.
  const received = prompts().map((text) => text.split("\n").at(-1));

  expect(queue).toEqual([]);
  expect(turns.map(({ prompt }) => prompt)).toEqual(expect.arrayContaining(acknowledged.prompts));
  expect(new Set(turns.map(({ prompt }) => prompt)).size).toBe(turns.length);
  expect(new Set(received).size).toBe(received.length);
  expect(received).toEqual(
    expect.arrayContaining(
      turns.filter(({ outcome }) => outcome === "completed").map(({ prompt }) => prompt),
    ),
  );
  const answered = all.flatMap((event) => (event.type === "answer" && event.by === "answer" ? event.id : []));
  expect(answered).toEqual(expect.arrayContaining(acknowledged.answers));
  expect(files()).toEqual(["s.jsonl"]);
  return turns.map(({ outcome }) => outcome);
}

it.skipIf(process.platform === "win32")(
  `loses nothing acknowledged, runs nothing twice and leaves no agent, when the owner is killed at ${numRuns} points (POSIX)`,
  { timeout: 600_000 },
  async () => {
    const shares = Array.from({ length: lanes }, (_, lane) =>
      points.filter((_point, index) => index % lanes === lane),
    );
    const outcomes = (await Promise.all(shares.map(killAtEach))).flat();
    expect(new Set(outcomes)).toEqual(new Set(["completed", "interrupted"]));
  },
);
