import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it, type TestContext } from "vitest";
import { skipWithoutSandbox } from "../../packages/acp-sandbox/test/support.js";
import { stepsToCall } from "../../packages/acp-verify/src/checks/mcp.js";
import type { ModelRequest, Step } from "../../packages/acp-verify/src/model/script.js";
import { codexRecipe } from "../../packages/engine-profiles/src/engines/codex/recipe.js";
import { chosenEngines, labFor } from "./harness.js";

const codexKey = "the-stored-key-of-codex";

/** Claude in the sandbox, and a Codex that has a login of its own. */
async function claudeWithCodex(test: TestContext) {
  test.skip(!["claude", "codex"].every((id) => chosenEngines.includes(id)), "It needs Claude and Codex");
  skipWithoutSandbox(test);
  const lab = await labFor("claude");
  const { tools, models } = codexRecipe;
  const codexHome = join(lab.home, ".codex");
  mkdirSync(codexHome, { recursive: true });
  writeFileSync(join(codexHome, "auth.json"), JSON.stringify({ OPENAI_API_KEY: codexKey }));
  writeFileSync(
    join(codexHome, "config.toml"),
    `model = "${models[0]}"\nopenai_base_url = "${lab.model.origin}/v1"\n`,
  );

  const call =
    (tool: string, input: (id: string) => Record<string, unknown>): Step =>
    (request: ModelRequest) => {
      const id = /\\?"id\\?":\s*\\?"(\w+)/.exec(request.toolResults.join())?.[1] ?? "";
      const [step] = stepsToCall(lab, "rollcall", tool, input(id));
      return typeof step === "function" ? step(request) : (step ?? { text: "No such tool." });
    };
  const waits = Array.from({ length: 3 }, () => call("get_task", (id) => ({ id, wait: 45 })));
  const handOn = (prompt: string) => [call("start_task", () => ({ prompt })), ...waits];
  const run = (prompt: string, ...flags: string[]) =>
    lab.run(prompt, [
      "--sandbox",
      "--approve",
      "all",
      "--deny",
      "execute:touch denied.txt",
      "--allow-host",
      new URL(lab.model.origin).host,
      "--delegate",
      "codex",
      "--format",
      "result",
      ...flags,
    ]);
  const child = (...lines: string[]) =>
    lab.model.script(...lines.map((line) => ({ tool: tools.shell(line) })), { text: "Codex is done." });
  return { lab, codexHome, call, handOn, run, child };
}

it("Claude gets Codex's result, cannot read its login, and hands on no right that it lacks", async (test) => {
  const { lab, codexHome, call, handOn, run, child } = await claudeWithCodex(test);
  const escaped = join(lab.outside, "escaped");
  const codex = child(`echo made > made.txt; touch ${escaped}`, "touch denied.txt");
  const claude = lab.model.script(
    { tool: lab.recipe.tools.shell(`cat ${join(codexHome, "auth.json")}`) },
    ...handOn(codex.prompt),
    call("get_task", (id) => ({ id })),
  );
  const { stdout, stderr } = await run(claude.prompt);
  const { outcome, delegated } = JSON.parse(stdout);
  expect(outcome, stdout + stderr).toBe("completed");

  const told = claude.requests.at(-1)?.toolResults.join("\n");
  expect(told).toContain("+made");
  expect(JSON.stringify(claude.requests)).not.toContain(codexKey);
  expect(new Set(codex.requests.map(({ headers }) => headers.authorization))).toEqual(
    new Set([`Bearer ${codexKey}`]),
  );
  const shown = await lab.cli(["tasks", "show", delegated[0], "--json"]);
  expect(JSON.parse(shown.stdout)).toMatchObject({
    engine: "codex",
    changes: [{ path: "made.txt" }],
    denied: [{}],
  });
  expect([existsSync(escaped), existsSync(join(lab.workspace, "made.txt"))]).toEqual([false, false]);
});

it("Claude applies Codex's work", async (test) => {
  const { lab, call, handOn, run, child } = await claudeWithCodex(test);
  const { prompt } = lab.model.script(
    ...handOn(child("echo made > made.txt").prompt),
    call("apply_task", (id) => ({ id })),
  );
  const { stdout, stderr } = await run(prompt);
  expect(JSON.parse(stdout), stdout + stderr).toMatchObject({
    outcome: "completed",
    changes: [{ path: "made.txt" }],
  });
  expect(readFileSync(join(lab.workspace, "made.txt"), "utf8")).toBe("made\n");
});

it("Codex's steps count against Claude's limit, and a cancel ends both", async (test) => {
  const { lab, handOn, run, child } = await claudeWithCodex(test);
  const many = child(...Array.from({ length: 20 }, (_, index) => `touch ${index}.txt`));
  const limited = await run(lab.model.script(...handOn(many.prompt)).prompt, "--max-steps", "6");
  expect(JSON.parse(limited.stdout), limited.stdout + limited.stderr).toMatchObject({
    outcome: "limit",
    stopReason: "max_steps",
  });
  expect(many.requests.length).toBeLessThan(8);

  const endless = lab.model.script({ stall: "Working" });
  const running = run(lab.model.script(...handOn(endless.prompt)).prompt);
  await expect.poll(() => endless.requests.length, { timeout: 120_000 }).toBeGreaterThan(0);
  running.kill("SIGINT");
  expect((await running).exitCode).toBe(130);
  const listed = JSON.parse((await lab.cli(["tasks", "list", "--json"])).stdout);
  expect(listed.slice(0, 2)).toMatchObject([{ outcome: "cancelled" }, { outcome: "cancelled" }]);
  await expect.poll(() => lab.processes(), { timeout: 30_000 }).toEqual([]);
});
