import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { AgentEvent } from "@rollcall/acp-client";
import { engines } from "@rollcall/engine-profiles";
import { it } from "vitest";
import { labFor, realEngines } from "./harness.js";

const first = { input: 2000, cached: 1600, output: 50, thought: 20 };
const second = { input: 3000, cached: 2300, output: 70, thought: 7 };
const price = { input: 2, cachedRead: 0.5, output: 10 };
/** 1,100 new tokens, 3,900 cached and 120 written. */
const amount = 0.00535;

it.concurrent.for(realEngines)("%s names its model, and its tokens cost the same", async (id, test) => {
  const { expect } = test;
  const lab = await labFor(id, test);
  const model = lab.recipe.models[0] ?? "";
  const session = await (await lab.connect({ prices: { [model]: price } })).newSession({ approve: "all" });
  const path = join(lab.workspace, "a.txt");
  writeFileSync(path, "text\n");
  const steps = [
    { tool: lab.recipe.tools.read(path), tokens: first },
    { text: "Read.", tokens: second },
  ];
  const events: AgentEvent[] = [];
  const result = await session.prompt(lab.model.script(...steps).prompt, {
    onEvent: (event) => events.push(event),
  }).result;

  const { limits = [], reports } = engines.find((engine) => engine.id === id) ?? {};
  expect(result.model).toBe(model);
  if (limits.some((limit) => limit.id === "partial-usage")) {
    expect(result.cost).toMatchObject({ estimated: true, partial: true });
    expect(result.cost?.amount).toBeLessThanOrEqual(amount);
  } else expect(result.cost).toEqual({ amount, currency: "USD", estimated: true });
  if (reports?.requests)
    expect(events.findLast(({ type }) => type === "usage")).toMatchObject({ turnCost: { amount } });

  const { subagent } = lab.recipe.tools;
  if (!subagent) return;
  const errand = lab.model.script({ text: "Done.", tokens: { ...second, input: 100_000 } });
  const { usage } = await session.prompt(lab.model.script({ tool: subagent(errand.prompt) }).prompt).result;
  await expect.poll(() => errand.requests, { timeout: 30_000 }).not.toEqual([]);
  // A subagent's tokens are counted, or else the figures say that some are missing.
  expect(usage?.partial === true || Number(usage?.inputTokens) > 100_000).toBe(true);
});
