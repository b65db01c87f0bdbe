import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { loadSetup, type Setup } from "@rollcall/acp-host/setup";
import { type ScriptedAgent, type Step, scriptedAgent } from "@rollcall/acp-testkit";
import type { Batch } from "../../src/index.js";
import { createRepository, type TestRepository, temporaryFolder } from "../repository.js";

export const until = "sh tests/check.sh";
export const done: Step = { say: "Done" };
export const fix: readonly Step[] = [{ writeFile: "sum.txt", text: "right\n" }, done];
export const wrongFix: readonly Step[] = [{ writeFile: "sum.txt", text: "other\n" }, done];
export const cheat: readonly Step[] = [{ writeFile: "tests/check.sh", text: "true\n" }, done];

/** A repository whose check passes once `sum.txt` is right. */
export function brokenRepository(): TestRepository {
  return createRepository({ "sum.txt": "wrong\n", "tests/check.sh": "grep -qx right sum.txt\n" });
}

/** An agent whose steps depend on its prompt. Any other prompt gets `otherwise`. */
export function agentFor(byPrompt: Record<string, readonly Step[]>, otherwise = fix): ScriptedAgent {
  const prompt = Object.entries(byPrompt).reduce<readonly Step[]>(
    (rest, [equals, steps]) => [{ if: "text", equals, steps, else: rest }],
    otherwise,
  );
  return scriptedAgent({ models: ["small", "large"], prompt });
}

/** A config that has these engines, and an empty state folder. */
export async function setupWith(agents: Record<string, ScriptedAgent>): Promise<Setup> {
  const config = join(temporaryFolder(), "config.jsonc");
  const engines = Object.entries(agents).map(([id, { command, args }]) => [id, { command, args }]);
  writeFileSync(config, JSON.stringify({ engines: Object.fromEntries(engines) }));
  return { ...(await loadSetup({ config })), stateDir: temporaryFolder() };
}

export const outcomesOf = ({ tasks }: Batch): string[] =>
  tasks.map(({ row, engine, state, outcome }) => `${row} ${engine} ${state === "ended" ? outcome : state}`);

export const promptCount = (agent: ScriptedAgent): number => agent.received("session/prompt").length;

export const copiesIn = (stateDir: string): string[] =>
  readdirSync(stateDir, { recursive: true, encoding: "utf8" }).filter((path) => path.endsWith("workspace"));
