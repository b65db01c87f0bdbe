// Records the transcripts that engine-profiles replays in its own tests:
//   pnpm test:agents --exec node_modules/.bin/tsx tests/agents/record-transcripts.ts
import { writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import type { Agent, Tap } from "@rollcall/acp-client";
import type { EngineOptions } from "@rollcall/engine-profiles";
import { type EngineLab, labFor } from "./harness.js";
import { planTools } from "./plan-tools.js";
import { cleanTranscript } from "./transcript-cleaning.js";

type Engine = keyof typeof planTools;
type Scene = (lab: EngineLab, agent: Agent, engine: Engine) => Promise<void>;

const useTools: Scene = async ({ model, recipe: { tools }, workspace }, agent) => {
  await writeFile(join(workspace, "notes.txt"), "alpha\nbeta\n");
  const { prompt } = model.script(
    { tool: tools.read("notes.txt") },
    { tool: tools.edit("notes.txt", "beta", "gamma") },
    { tool: tools.write("new.txt", "fresh\n") },
    { tool: tools.shell("echo this line is too long for a summary to hold; exit 3") },
    { tool: tools.shell("rm notes.txt") },
  );
  const session = await agent.newSession({
    onPermission: ({ call }) => (call.command?.startsWith("rm") ? "deny" : "allow"),
  });
  await session.prompt(prompt).result;
};

const askAndPlan: Scene = async ({ model, recipe: { tools } }, agent, engine) => {
  const { planFileIn, presentPlan } = planTools[engine];
  const question = tools.question?.("Which colour?", ["Red", "Blue"]);
  const { prompt } = model.script(
    ...(question ? [{ tool: question }] : []),
    ({ body }) => ({ tool: tools.write(planFileIn(body), "# Plan\n") }),
    { tool: presentPlan },
  );
  const session = await agent.newSession({
    mode: "plan",
    onQuestion: ({ kind, questions }) =>
      Object.fromEntries(questions.map(({ id }) => [id, kind === "plan" ? "Approve" : "Blue"])),
  });
  await session.prompt(prompt).result;
};

const failLate: Scene = async ({ model, recipe: { tools } }, agent) => {
  const { prompt } = model.script({ tool: tools.read("absent.txt") }, { status: 500 });
  const session = await agent.newSession();
  await Promise.allSettled([session.prompt(prompt).result]);
};

async function record(engine: Engine, name: string, scene: Scene, options: EngineOptions): Promise<void> {
  const closers: (() => unknown)[] = [];
  const lab = await labFor(engine, { onTestFinished: (close) => closers.unshift(close as () => unknown) });
  const entries: Parameters<Tap>[0][] = [];
  try {
    await scene(lab, await lab.connect({ ...options, tap: (entry) => entries.push(entry) }), engine);
    const file = new URL(
      `../../packages/engine-profiles/test/fixtures/${engine}-${name}.jsonl`,
      import.meta.url,
    );
    await writeFile(file, cleanTranscript(entries, dirname(lab.workspace)));
  } finally {
    for (const close of closers) await close();
  }
}

const noBridges = { files: false, terminal: false };
for (const engine of ["kimi", "grok"] as const) {
  await record(engine, "tools-bridged", useTools, {});
  await record(engine, "tools-local", useTools, noBridges);
  await record(engine, "plan", askAndPlan, noBridges);
  await record(engine, "failure", failLate, noBridges);
}
