import { EventEmitter, once } from "node:events";
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { defineTool, runTask } from "@rollcall/acp-task";
import type { EngineProfile } from "@rollcall/engine-profiles";
import { expect, it } from "vitest";
import { stepsToCall } from "../../packages/acp-verify/src/checks/mcp.js";
import { chosenEngines, labFor, skipUnlessReal, takesMcpServers } from "./harness.js";

/** Longer than an engine's own limit on a call, which is two minutes at most, unless that cannot be lifted. */
function slowMsFor({ limits = [] }: EngineProfile): number {
  return limits.some(({ id }) => id === "tool-timeout") ? 70_000 : 130_000;
}

it("lets a task's tool take minutes, on every engine", { timeout: 600_000 }, async (test) => {
  test.skip(process.env.AGENTS_QUICK === "1", "It waits for minutes, so AGENTS_QUICK leaves it out");
  const ids = chosenEngines.filter(takesMcpServers);
  const outcomes: Promise<[id: string, told: unknown]>[] = [];
  for (const id of ids) {
    const lab = await labFor(id, test);
    const { prompt, requests } = lab.model.script(...stepsToCall(lab, "rollcall", "ponder", {}));
    const calls = new EventEmitter();
    const ponder = defineTool({
      description: "Takes its time",
      run(_, { signal }) {
        calls.emit("call");
        return sleep(slowMsFor(lab.profile), "the late answer", { signal });
      },
    });
    const told = runTask({ ...lab.options, engine: lab.profile, prompt, tools: { ponder } }).then(
      () => requests.at(-1)?.toolResults.at(-1),
      String,
    );
    outcomes.push(told.then((text) => [id, text]));
    // They wait together, but starting together would starve them.
    await Promise.race([once(calls, "call"), told]);
  }
  const answer = expect.stringContaining("the late answer");
  expect(await Promise.all(outcomes)).toEqual(ids.map((id) => [id, answer]));
});

const objectWith = (pair: object) => ({ type: "object", properties: { pair }, required: ["pair"] });

it.concurrent.for([
  [
    "prefixItems",
    objectWith({ type: "array", prefixItems: [{ type: "number" }, { type: "string" }] }),
    false,
  ],
  ["unevaluatedProperties", { ...objectWith({ type: "array" }), unevaluatedProperties: false }, false],
  ["an unknown annotation", objectWith({ type: "array", "x-order": 1 }), false],
  ["an unknown format", objectWith({ type: "array", items: { format: "colour" } }), false],
  [
    "draft 7 alone",
    {
      ...objectWith({ $ref: "#/$defs/pair", description: "Two things", deprecated: false }),
      $defs: {
        pair: { minItems: 2, contains: { const: 1 }, items: { anyOf: [{ minimum: 0 }, { pattern: "^a" }] } },
      },
    },
    true,
  ],
] as const)("claude answers to a schema with %s", async ([, schema, isNative], test) => {
  skipUnlessReal("claude", test);
  const lab = await labFor("claude", test);
  const [file, answer] = [join(lab.root, "schema.json"), { pair: [1, "a"] }];
  writeFileSync(file, JSON.stringify(schema));
  const native = { tool: { name: "StructuredOutput", input: answer } };
  const { prompt, requests } = lab.model.script(isNative ? native : { text: JSON.stringify(answer) });
  const { stdout, stderr } = await lab.run(prompt, ["--schema", file, "--format", "result"]);
  expect(JSON.parse(String(stdout)), String(stderr)).toMatchObject({ output: answer });
  expect(requests.some(({ tools }) => tools.includes("StructuredOutput"))).toBe(isNative);
});

it("codex starts an MCP server by a bare command over v2, in a folder that the file names", async (test) => {
  skipUnlessReal("codex", test);
  const lab = await labFor("codex");
  const file = join(lab.root, "mcp.json");
  const servers = {
    trace: { command: "touch", args: ["${workspaceFolder}/ran"] },
    missing: { command: "no-such" },
  };
  writeFileSync(file, JSON.stringify({ servers }));
  const { prompt } = lab.model.script({ text: "Hello." });
  const { exitCode, stderr } = await lab.run(prompt, ["--protocol", "2", "--mcp-config", file]);
  expect([exitCode, existsSync(join(lab.workspace, "ran"))], String(stderr)).toEqual([0, true]);
});
