import { readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, it } from "vitest";
import { connectTo, folder } from "./support/rig.js";

it.for([
  { speaks: 1, offered: 1 },
  { speaks: 1, offered: 2 },
  { speaks: 2, offered: 2 },
])(
  "drives an agent on the official SDK's v$speaks when v$offered is offered",
  async ({ speaks, offered }) => {
    const args = [fileURLToPath(new URL(`fixtures/sdk-agent-v${speaks}.mjs`, import.meta.url))];
    const cwd = folder({ "note.txt": "quiet" });
    const path = join(cwd, "note.txt");
    const { agent } = await connectTo({ command: process.execPath, args }, { cwd, protocolVersion: offered });
    expect(agent).toMatchObject({ protocolVersion: speaks, info: { name: "sdk" } });

    const session = await agent.newSession();
    expect(await session.prompt(path).result).toMatchObject({
      outcome: "denied",
      denied: [{ paths: [path] }],
    });
    expect(readFileSync(path, "utf8")).toBe("quiet");

    session.approve = "edits";
    expect(await session.prompt(path).result).toMatchObject({
      outcome: "completed",
      text: "Shouted.",
      toolCalls: [{ title: "Shout", status: "completed" }],
    });
    expect(readFileSync(path, "utf8")).toBe("QUIET");
  },
);
