import { appendFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { textAt } from "@rollcall/helpers";
import { expect, it } from "vitest";
import { followRecords } from "../src/agent-logs.js";
import { hermes } from "../src/index.js";
import { mainModel } from "../src/usage.js";
import { temporaryFolder } from "./support/folder.js";
import { scriptedEngine } from "./support/scripted-engine.js";

it("takes each turn's tokens from the running total of Hermes", async () => {
  const turnWith = (inputTokens: number) => ({
    if: "text",
    equals: String(inputTokens),
    steps: [{ say: "Hi" }, { result: { stopReason: "end_turn", usage: { inputTokens, outputTokens: 0 } } }],
  });
  const { agent } = await scriptedEngine(hermes, { prompt: [turnWith(100), turnWith(200)] });
  const session = await agent.newSession();
  for (const total of ["100", "200"])
    expect((await session.prompt(total).result).usage?.inputTokens).toBe(100);
});

it("does not take a busy subagent's model for the turn's", () => {
  const used = (model: string, totalTokens: number) => ({ model, token_count: { totalTokens } });
  const model_usage = [used("subagent", 90_000), used("main", 5000), used("title", 300)];
  expect(mainModel?.("alias", { usage: { totalTokens: 5000 }, _meta: { quota: { model_usage } } })).toBe(
    "main",
  );
});

it("follows only the whole lines that are added to an agent's records", async () => {
  const folder = temporaryFolder();
  const [old, later] = [join(folder, "old"), join(folder, "later")];
  writeFileSync(old, '{"n":"before"}\n');
  const records: unknown[] = [];
  const stop = await followRecords(
    async () => [old, later],
    (record) => records.push(textAt(record, "n")),
  );
  appendFileSync(old, '{"n":"één"}\n{"n":"ha');
  await expect.poll(() => records, { timeout: 20_000 }).toEqual(["één"]);
  appendFileSync(old, 'lf"}\n');
  writeFileSync(later, '{"n":"new"}\n');
  await stop();
  expect(records).toEqual(["één", "half", "new"]);
});
