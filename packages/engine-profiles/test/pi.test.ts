import { expect, it } from "vitest";
import { permissionTitle } from "../src/engines/pi/extension.js";
import { pi } from "../src/index.js";
import { temporaryFolder } from "./support/folder.js";
import { runTurn, scriptedEngine } from "./support/scripted-engine.js";

it("judges a path as pi reads it, and keeps the adapter's banner out of the answer", async () => {
  const requests = ["notes.txt", "@/etc/notes.txt", "file:///etc/notes.txt"].map((path, index) => {
    const message = JSON.stringify(
      { id: `t${index}`, name: "write", input: { path, content: "text" } },
      null,
      1,
    );
    return {
      permission: {
        toolCallId: `pi-ui-${index}`,
        title: permissionTitle,
        kind: "other",
        rawInput: { message },
      },
    };
  });
  const prompt = [{ say: "pi v1.10.0\n---\n\n## Context" }, ...requests, { say: "Done." }];
  const { agent } = await scriptedEngine(pi, { prompt }, { stateDir: temporaryFolder() });
  const { text, denied } = await runTurn(await agent.newSession({ approve: "edits" }));
  expect([text, denied.map(({ id }) => id)]).toEqual(["Done.", ["t1", "t2"]]);
});
