import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, it, onTestFinished } from "vitest";
import { replayAgent } from "../src/index.js";
import { choosing, start } from "./client.js";

const chunk = {
  sessionUpdate: "agent_message_chunk",
  content: { text: "Wrote /old/a.txt, not /older or /very/old" },
};
const lines = [
  { dir: "out", frame: { id: 1, method: "initialize" } },
  { dir: "in", frame: { id: 1, result: { protocolVersion: 1 } } },
  { dir: "out", frame: { id: 2, method: "session/new", params: { cwd: "/old" } } },
  { dir: "in", frame: { id: 2, result: { sessionId: "session-1" } } },
  { dir: "out", frame: { id: 3, method: "session/prompt" } },
  { dir: "in", frame: { id: 3, method: "session/request_permission" } },
  { dir: "out", frame: { id: 3, result: choosing("allow")() } },
  { dir: "in", frame: { method: "session/update", params: { update: chunk } } },
  { dir: "in", frame: { id: 3, result: { stopReason: "end_turn" } }, t: 60_000 },
].map((entry) => JSON.stringify(entry));

function replay(content: string) {
  const folder = mkdtempSync(join(tmpdir(), "replay-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  writeFileSync(join(folder, "turn.jsonl"), content);
  return replayAgent(join(folder, "turn.jsonl"));
}

it("plays a transcript with a BOM and CRLF, under live ids and in the live workspace", async () => {
  const client = start(replay(`\ufeff${lines.join("\r\n")}\r\n\r\n`), choosing("allow"));
  await client.open("/new $& place");
  expect((await client.prompt("Go")).result).toEqual({ stopReason: "end_turn" });
  expect(client.said()).toBe("Wrote /new $& place/a.txt, not /older or /very/old");
  expect((await client.request("session/close")).result).toEqual({});
});

it("fails on another choice than the recorded one", async () => {
  const client = start(replay(lines.join("\n")), choosing("deny"));
  await client.open();
  void client.prompt("Go");
  const stderr = expect.stringMatching(/sent the choice "deny".*line 7 has the choice "allow"/);
  expect(await client.ended).toEqual({ code: 1, stderr });
});

it("fails on a request out of order", async () => {
  const client = start(replay(lines.join("\n")));
  void client.request("session/new");
  expect((await client.ended).stderr).toContain("sent session/new, but line 1 has initialize");
});

it("names a line that is no entry", async () => {
  const client = start(replay(`${lines[0]}\n{"dir":"in"`));
  expect(await client.ended).toEqual({
    code: 1,
    stderr: expect.stringContaining("line 2 is not of the form"),
  });
});
