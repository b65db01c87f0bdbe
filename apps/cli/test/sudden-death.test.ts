import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { createRuntime, type StoredTurn } from "@rollcall/acp-runtime";
import { scriptedAgent } from "@rollcall/acp-testkit";
import fc from "fast-check";
import { expect, it } from "vitest";
import { argvOf, rollcall, scratch } from "./rollcall.js";

const lanes = 2;
const tool = (status: string) => ({
  update: { sessionUpdate: "tool_call_update", toolCallId: "t", title: "Step", status },
});
const steps = [
  { think: "Hm" },
  { say: "First" },
  tool("in_progress"),
  tool("completed"),
  { flood: 1, text: "x", times: 20_000 },
  { say: "Done" },
];

/** A point is some milliseconds after the command has printed one of these. */
const marks = [
  '"notice"',
  '"Hm"',
  '"First"',
  '"in_progress"',
  '"status":"completed"',
  "xxx",
  '"Done"',
  '"type":"result"',
];
const point = fc.record({ mark: fc.constantFrom(...marks), delayMs: fc.nat(8) });
/** `pnpm test:soak` asks for 100. */
const numRuns = Number(process.env.KILL_POINTS ?? 16);
const points = fc.sample(fc.noBias(point), { seed: 4, numRuns });

/** Kills one conversation's writer at each point in turn, and gives the turns that it ends with. */
async function killAtEach(lanePoints: typeof points): Promise<readonly StoredTurn[]> {
  const [home, cwd] = [scratch(), scratch()];
  const agent = scriptedAgent({
    capabilities: ["resume"],
    prompt: steps.flatMap((step) => [step, { sleep: 3 }]),
  });
  const run = (prompt: string) =>
    rollcall(["run", prompt, "--session", "s", "--format", "json", ...argvOf(agent)], {
      cwd,
      env: { ROLLCALL_HOME: home },
    });
  const readTurns = async () => (await createRuntime({ stateDir: join(home, "state") }).read("s")).turns;

  expect(await run("Before")).toMatchObject({ exitCode: 0 });
  let turns = await readTurns();
  for (const [index, { mark, delayMs }] of lanePoints.entries()) {
    const running = run(`Turn ${index}`);
    let seen = "";
    running.stdout.on("data", (chunk: Buffer) => {
      seen += chunk.toString();
      if (seen.includes(mark)) void sleep(delayMs).then(() => running.kill("SIGKILL"));
    });
    const { stdout, stderr } = await running;
    // A lock that was left, or a log that will not open, would show here.
    expect([stderr, stdout.includes(mark)]).toEqual(["", true]);

    const now = await readTurns();
    expect(now.slice(0, turns.length)).toEqual(turns);
    const finished = stdout.includes('"type":"result"');
    expect(now.at(-1)).toMatchObject(finished ? { prompt: `Turn ${index}`, outcome: "completed" } : {});
    turns = now;
  }
  expect(await run("After")).toMatchObject({ exitCode: 0 });
  return turns.slice(1);
}

it(`loses no finished turn and leaves a log that opens, when it is killed at ${numRuns} points`, {
  timeout: 600_000,
}, async () => {
  const shares = Array.from({ length: lanes }, (_, lane) =>
    points.filter((_point, index) => index % lanes === lane),
  );
  const turns = (await Promise.all(shares.map(killAtEach))).flat();
  expect(new Set(turns.map(({ outcome }) => outcome))).toEqual(new Set(["completed", "unfinished"]));
  for (const { entries } of turns.filter(({ outcome }) => outcome === "completed")) {
    expect(entries).toMatchObject([
      { text: "Hm" },
      { text: "First" },
      { type: "tool" },
      { text: `${"x".repeat(20_000)}Done` },
    ]);
  }
});
