import { appendFileSync } from "node:fs";
import { execa } from "execa";
import { expect, it } from "vitest";
import { rig } from "./rig.js";

it("replays the end of a log that is larger than the memory that it may use", async () => {
  const { open, pathOf, stateDir, engine, agent } = rig();
  await (await open()).close();
  const at = new Date().toISOString();
  const call = {
    id: "c",
    title: "Read",
    kind: "read",
    status: "completed",
    paths: [],
    diffs: [],
    output: "x".repeat(250_000),
  };
  for (let turn = 1; turn <= 400; turn++) {
    const records = [
      { type: "prompt", at, text: `Prompt ${turn}` },
      { type: "tool", call },
      { type: "end", at, outcome: "completed" },
    ];
    appendFileSync(pathOf("s"), records.map((record) => `${JSON.stringify(record)}\n`).join(""));
  }
  const program = `
    import { createRuntime } from ${JSON.stringify(new URL("../dist/index.js", import.meta.url))};
    const conversation = await createRuntime(${JSON.stringify({ stateDir, engines: [engine] })}).open("s");
    await conversation.prompt("And now?").result;
    console.log(conversation.continuation.cut.omittedTurns);
    await conversation.close();`;
  const { stdout } = await execa(process.execPath, [
    "--max-old-space-size=64",
    "--input-type=module",
    "--eval",
    program,
  ]);
  const sent = JSON.stringify(agent.received("session/prompt"));
  const replayed = sent.match(/Prompt \d+/g) ?? [];
  expect([replayed.at(-1), replayed.length + Number(stdout)]).toEqual(["Prompt 400", 400]);
  expect(sent.length).toBeGreaterThan(90_000);
});
