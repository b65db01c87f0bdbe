import { strictEqual } from "node:assert";
import { spawn } from "node:child_process";
import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { createRuntime, type Runtime } from "@rollcall/acp-runtime";
import { alternate, type Task } from "../alternate.js";
import { bareClient } from "../bare-client.js";
import { agentFor } from "../contenders.js";
import { median, medianRatio } from "../statistics.js";
import { type Conditions, judged, type Table } from "../table.js";

const answerLength = 16;
const engine = {
  id: "instant",
  label: "Instant",
  ...agentFor({ shape: "chunks", count: 1, size: answerLength }),
  capabilities: {},
  source: "documented" as const,
};

async function warmTurn(runtime: Runtime, { rounds = 501 }: Conditions): Promise<string[]> {
  const conversation = await runtime.open("warm", { engine: engine.id });
  const agent = spawn(engine.command, engine.args, { stdio: ["pipe", "pipe", "inherit"] });
  const request = bareClient(agent);
  const [bare = [], ours = []] = await alternate(
    rounds,
    () => request("session/prompt", { sessionId: "s1", prompt: [{ type: "text", text: "Go" }] }),
    async () => strictEqual((await conversation.prompt("Go").result).text.length, answerLength),
  ).finally(() => agent.stdin.end());
  const added = median(ours.map((ms, round) => ms - (bare[round] ?? Number.NaN)));
  const work = "A warm turn, less the agent's own time";
  return [work, `${median(bare).toFixed(2)} ms`, "5 ms", judged(added, 5, " ms")];
}

function logOf(turns: number, cwd: string): string {
  const at = new Date().toISOString();
  const call = { id: "t", title: "Test", kind: "execute", status: "completed", paths: [], diffs: [] };
  const turn = [
    { type: "prompt", at, text: "Fix the failing test" },
    { type: "tool", call: { ...call, command: "npm test", output: "ok\n".repeat(300) } },
    { type: "text", text: "It passes now. ".repeat(50) },
    { type: "end", at, outcome: "completed" },
  ];
  const toLines = (records: object[]) => records.map((record) => `${JSON.stringify(record)}\n`).join("");
  return (
    toLines([{ type: "conversation", format: 1, engine: engine.id, cwd, at }]) + toLines(turn).repeat(turns)
  );
}

async function longLog(runtime: Runtime, { rounds = 15, folder }: Conditions): Promise<string[]> {
  async function opening(turns: number): Promise<Task> {
    await mkdir(join(folder, "conversations"), { recursive: true });
    await writeFile(join(folder, "conversations", `${turns}.jsonl`), logOf(turns, folder));
    strictEqual((await runtime.read(`${turns}`)).turns.length, turns);
    return async () => (await runtime.open(`${turns}`)).close();
  }
  const [short = [], long = []] = await alternate(rounds, await opening(1000), await opening(10_000));
  const work = "Opening a log of 10,000 turns, against one of 1,000";
  return [work, `${median(short).toFixed(0)} ms`, "10", judged(medianRatio(long, short), 10)];
}

function withRuntime(row: (runtime: Runtime, conditions: Conditions) => Promise<string[]>) {
  return (conditions: Conditions) => {
    const runtime = createRuntime({ stateDir: conditions.folder, engines: [engine] });
    return row(runtime, conditions).finally(() => runtime.close());
  };
}

export const conversations: Table = {
  columns: ["Work", "Baseline", "Target", "Rollcall"],
  rows: { warm: withRuntime(warmTurn), log: withRuntime(longLog) },
};
