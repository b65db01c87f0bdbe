// What a conversation costs: a warm turn against a bare client's, and opening logs of growing length.
// Run it with: tsx bench/conversation.ts
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdir, mkdtemp, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { createRuntime, type Runtime } from "../packages/acp-runtime/src/index.js";

const warmUpTurns = 50;
const turns = 500;
const logTurns = [100, 1_000, 10_000];
const openRounds = 15;

/** Answers at once, so that nothing hides the client's cost. */
const instantAgent = `
  const send = (frame) => console.log(JSON.stringify({ jsonrpc: "2.0", ...frame }));
  const update = { sessionUpdate: "agent_message_chunk", content: { type: "text", text: "Done" } };
  require("node:readline").createInterface({ input: process.stdin }).on("line", (line) => {
    const { id, method } = JSON.parse(line);
    if (method === "session/prompt") send({ method: "session/update", params: { sessionId: "s", update } });
    send({ id, result: { protocolVersion: 1, sessionId: "s", stopReason: "end_turn" } });
  });`;
const engine = {
  id: "instant",
  label: "Instant",
  command: process.execPath,
  args: ["-e", instantAgent],
  capabilities: {},
  source: "documented" as const,
};

async function time(task: () => Promise<unknown>): Promise<number> {
  const start = performance.now();
  await task();
  return performance.now() - start;
}

function quantile(samples: readonly number[], share = 0.5): number {
  return samples.toSorted((a, b) => a - b)[Math.floor(samples.length * share)] ?? Number.NaN;
}

/** The agent itself: a prompt written to its stdin, and lines parsed until the answer. */
function bareClient() {
  const child = spawn(engine.command, engine.args, { stdio: ["pipe", "pipe", "inherit"] });
  const lines = createInterface({ input: child.stdout });
  lines.on("line", (line) => "result" in JSON.parse(line) && lines.emit("answer"));
  const params = { sessionId: "s", prompt: [{ type: "text", text: "Go" }] };
  return {
    prompt() {
      child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", id: 1, method: "session/prompt", params })}\n`);
      return once(lines, "answer");
    },
    close: () => child.stdin.end(),
  };
}

async function warmTurns(runtime: Runtime): Promise<void> {
  const bare = bareClient();
  const conversation = await runtime.open("warm", { engine: engine.id });
  const rounds: { bare: number; ours: number }[] = [];
  for (let round = -warmUpTurns; round < turns; round++) {
    const sample = {
      bare: await time(() => bare.prompt()),
      ours: await time(() => conversation.prompt("Go").result),
    };
    if (round >= 0) rounds.push(sample);
  }
  bare.close();
  const added = rounds.map(({ bare, ours }) => ours - bare);
  console.log(`A warm turn, its sync to disk included (medians of ${turns} interleaved turns)`);
  console.log(`  the agent itself  ${quantile(rounds.map(({ bare }) => bare)).toFixed(2)} ms`);
  console.log(`  a conversation    ${quantile(rounds.map(({ ours }) => ours)).toFixed(2)} ms`);
  console.log(
    `  added             ${quantile(added).toFixed(2)} ms (target: under 5; 95th percentile ${quantile(added, 0.95).toFixed(2)})`,
  );
}

function logOf(turnCount: number, cwd: string): string {
  const at = new Date().toISOString();
  const call = {
    id: "t",
    title: "Test",
    kind: "execute",
    status: "completed",
    command: "npm test",
    paths: [],
    diffs: [],
    output: "ok\n".repeat(300),
  };
  const turn = [
    { type: "prompt", at, text: "Fix the failing test" },
    { type: "tool", call },
    { type: "text", text: "It passes now. ".repeat(50) },
    { type: "end", at, outcome: "completed" },
  ];
  const toLines = (records: object[]) => records.map((record) => `${JSON.stringify(record)}\n`).join("");
  return (
    toLines([{ type: "conversation", format: 1, engine: engine.id, cwd, at }]) +
    toLines(turn).repeat(turnCount)
  );
}

async function openings(runtime: Runtime, stateDir: string): Promise<void> {
  const logs = logTurns.map((count) => ({ count, text: logOf(count, stateDir), samples: [] as number[] }));
  for (const { count, text } of logs)
    await writeFile(join(stateDir, "conversations", `${count}.jsonl`), text);
  for (let round = 0; round < openRounds; round++) {
    for (const { count, samples } of logs)
      samples.push(await time(async () => (await runtime.open(String(count))).close()));
  }
  console.log(
    `Opening a log (medians of ${openRounds} interleaved rounds; target: each step 10 times or less)`,
  );
  const medians = logs.map(({ samples }) => quantile(samples));
  const steps = medians.map((ms, index) => ms / (medians[index - 1] ?? ms));
  for (const [index, { count, text }] of logs.entries()) {
    const size = `${String(count).padStart(6)} turns ${(text.length / 1e6).toFixed(1).padStart(5)} MB`;
    console.log(
      `  ${size} ${medians[index]?.toFixed(1).padStart(7)} ms${index > 0 ? `  ${steps[index]?.toFixed(1)} times` : ""}`,
    );
  }
}

// Beside the checkout, since a temporary folder may be in memory, where a sync costs nothing.
const cache = fileURLToPath(new URL("../node_modules/.cache", import.meta.url));
await mkdir(cache, { recursive: true });
const stateDir = await mkdtemp(join(cache, "conversations-"));
const runtime = createRuntime({ stateDir, engines: [engine] });
try {
  await warmTurns(runtime);
  await openings(runtime, stateDir);
} finally {
  await runtime.close();
  await rm(stateDir, { recursive: true });
}
