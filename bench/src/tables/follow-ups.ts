import { strictEqual } from "node:assert";
import { join } from "node:path";
import { openLab } from "@rollcall/acp-verify/internal";
import { connectOptions, engines } from "@rollcall/engine-profiles";
import { acpxFor, agentFor, cli } from "../contenders.js";
import { type Contender, measure, race } from "../measure.js";
import { median, medianRatio } from "../statistics.js";
import { type Conditions, judged, type Table } from "../table.js";

interface FollowUp {
  work: string;
  target: number;
  rounds: number;
  prompt: string;
  answer: string;
  /** What names the agent in `rollcall run`: before the prompt, and after the flags. */
  ours: { target: string[]; flags: string[]; env?: Contender["env"] };
  theirs: { agent: { command: string; args?: readonly string[] }; env?: Contender["env"] };
}

/** Times a whole command for a conversation whose agent each tool has kept running. */
async function compare(
  row: FollowUp,
  { rounds = row.rounds, folder, peers, isolated }: Conditions,
): Promise<string[]> {
  const { work, target, prompt, answer, ours, theirs } = row;
  // acpx prints an agent's notices after the answer.
  const check = (stdout: string) => strictEqual(stdout.slice(0, answer.length), answer);
  const runOnce = (argv: string[], env: Contender["env"]) => measure({ argv, env, check() {} }, folder);
  const flags = ["--session", "bench", "--warm", "--format", "quiet", ...ours.flags];
  const rollcall = { argv: [cli, "run", ...ours.target, prompt, ...flags], env: ours.env, check };
  const acpx = peers && isolated ? [...acpxFor(theirs.agent), "--ttl", "120"] : undefined;
  try {
    if (acpx) await runOnce([...acpx, "sessions", "new"], theirs.env);
    const contenders = {
      rollcall,
      ...(acpx && { acpx: { argv: [...acpx, prompt], env: theirs.env, check } }),
    };
    const samples = await race(contenders, { rounds, folder });
    const times = (name: string) => (samples[name] ?? []).map(({ wall }) => wall);
    const time = (name: string) => `${median(times(name)).toFixed(0)} ms`;
    if (!acpx) return [work, time("rollcall"), "not run", "", `${target}`];
    return [
      work,
      time("rollcall"),
      time("acpx"),
      judged(medianRatio(times("rollcall"), times("acpx")), target),
      `${target}`,
    ];
  } finally {
    // An error here must not hide the first one. Both owners also end when they have been idle.
    await runOnce([cli, "sessions", "stop", "bench"], ours.env).catch(() => {});
    if (acpx) await runOnce([...acpx, "sessions", "close"], theirs.env).catch(() => {});
  }
}

function onScriptedAgent(conditions: Conditions): Promise<string[]> {
  const agent = agentFor({ shape: "chunks", count: 1, size: 5 });
  const ours = { target: [], flags: ["--", agent.command, ...agent.args] };
  return compare(
    {
      work: "The scripted agent",
      target: 0.25,
      rounds: 11,
      prompt: "Go",
      answer: "lorem",
      ours,
      theirs: { agent },
    },
    conditions,
  );
}

/** acpx gets the agent's command and variables from our profile, so both talk to the same scripted model. */
async function onRealAgent(id: string, conditions: Conditions): Promise<string[]> {
  const profile = engines.find((engine) => engine.id === id);
  const work = `Real ${profile?.label}`;
  if (!profile || !conditions.isolated) return [work, "not run"];
  const lab = await openLab({ profile, recipe: profile.recipe });
  try {
    const answer = "Done";
    const { prompt } = lab.model.script({ text: answer });
    const { url = "", model = "", apiKey } = lab.options.endpoint ?? {};
    const env = { ...lab.env, ROLLCALL_HOME: join(lab.state, "cli"), ROLLCALL_API_KEY: apiKey };
    const ours = { target: [id], flags: ["--endpoint", url, "--model", model], env };
    const agent = await connectOptions(lab.profile, lab.options);
    const theirs = { agent, env: { ...lab.env, ...agent.env } };
    return await compare(
      { work, target: 1, rounds: 7, prompt, answer, ours, theirs },
      { ...conditions, folder: lab.workspace },
    );
  } finally {
    await lab.close();
  }
}

export const followUps: Table = {
  columns: ["A follow-up command on", "Rollcall", "acpx", "Ratio", "Target"],
  rows: {
    "follow-up": onScriptedAgent,
    "follow-up-claude": (conditions) => onRealAgent("claude", conditions),
    "follow-up-grok": (conditions) => onRealAgent("grok", conditions),
  },
};
