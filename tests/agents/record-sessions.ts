// Records one whole session of each engine below, which engine-profiles replays in its own tests:
//   pnpm test:agents --exec node_modules/.bin/tsx tests/agents/record-sessions.ts
import { writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import type { Session, Tap } from "@rollcall/acp-client";
import type { Step } from "../../packages/acp-verify/src/model/script.js";
import { person } from "../../packages/engine-profiles/test/support/person.js";
import { type EngineLab, labFor } from "./harness.js";
import { cleanTranscript } from "./transcript-cleaning.js";

const plan = "# Plan\n";

/** Titles, login state and whole lists of options sent again, which are most of a session's bytes. */
const bulk = /"sessionUpdate":"(session_info|config_option)_update"|auth\/status_update"/;

/** How a model writes a plan and asks for its review. The agent tells it where the plan's file goes. */
const planning: Record<string, (lab: EngineLab) => Step[]> = {
  claude: ({ recipe }) => [
    ({ body }) => ({
      tool: recipe.tools.write(/\/[^\s"`\\]+\/plans\/[\w-]+\.md/.exec(body)?.[0] ?? "", plan),
    }),
    { tool: { name: "ExitPlanMode", input: {} } },
  ],
  codex: () => [{ text: `<proposed_plan>\n${plan}</proposed_plan>` }],
  gemini: ({ recipe }) => [
    { tool: recipe.tools.write("plan.md", plan) },
    { tool: { name: "exit_plan_mode", input: { plan_filename: "plan.md" } } },
  ],
  qwen: () => [{ tool: { name: "exit_plan_mode", input: { plan } } }],
};

async function converse(lab: EngineLab, session: Session): Promise<void> {
  const { read, edit, write, shell, question } = lab.recipe.tools;
  const play = (...steps: Step[]) => session.prompt(lab.model.script(...steps).prompt).result;
  const notes = join(lab.workspace, "notes.txt");
  await writeFile(notes, "alpha\nbeta\n");
  await writeFile(join(lab.workspace, "fail.sh"), "sleep 0.5; echo failing; exit 3\n");

  const tools = [read(notes), edit(notes, "beta", "gamma"), write(join(lab.workspace, "new.txt"), "fresh\n")];
  await play(...[...tools, shell("sh fail.sh")].map((tool) => ({ tool })));
  await play();
  await play({ tool: shell("rm notes.txt") });
  if (question) await play({ tool: question("Which colour?", ["Red", "Blue"]) });
  const steps = planning[lab.profile.id]?.(lab);
  if (steps) {
    await (lab.profile.id === "codex"
      ? session.setConfig("collaboration_mode", "plan")
      : session.setMode("plan"));
    await play(...steps);
  }
  await Promise.allSettled([play({ status: 401 })]);
}

async function record(engine: string, protocolVersion: number): Promise<void> {
  const closers: (() => unknown)[] = [];
  const lab = await labFor(engine, { onTestFinished: (close) => closers.unshift(close as () => unknown) });
  const entries: Parameters<Tap>[0][] = [];
  try {
    const agent = await lab.connect({ protocolVersion, tap: (entry) => entries.push(entry) });
    await converse(lab, await agent.newSession(person().handlers));
    const path = `../../packages/engine-profiles/test/fixtures/${engine}-v${protocolVersion}.jsonl`;
    const kept = entries.filter(({ frame }) => !bulk.test(JSON.stringify(frame)));
    await writeFile(new URL(path, import.meta.url), cleanTranscript(kept, dirname(lab.workspace)));
  } finally {
    for (const close of closers) await close();
  }
}

for (const engine of ["claude", "codex", "gemini", "opencode", "qwen", "copilot"]) await record(engine, 1);
for (const engine of ["claude", "codex"]) await record(engine, 2);
