import { expect, it } from "vitest";
import { auditFrames, type Entry } from "../src/schema/audit.js";

const sent = (frame: object): Entry => ({ dir: "out", frame });
const got = (frame: object): Entry => ({ dir: "in", frame });
const info = { name: "peer", version: "1" };

function handshake(offered: number, agreed: number): Entry[] {
  return [
    sent({ id: 0, method: "initialize", params: { protocolVersion: offered, info } }),
    got({ id: 0, result: { protocolVersion: agreed, info } }),
  ];
}

it("holds frames to the version that was agreed, and not the one offered", () => {
  // Only v1 requires `mcpServers`.
  const open = sent({ id: 1, method: "session/new", params: { cwd: "/" } });
  expect(auditFrames([...handshake(2, 2), open], "out")).toEqual({ checked: 2, faults: [] });
  expect(auditFrames([...handshake(2, 1), open], "out").faults).toEqual([
    expect.stringContaining("mcpServers"),
  ]);
});

it("pairs a response with the other side's request, though both sides use one id", () => {
  const frames = [
    ...handshake(1, 1),
    got({ id: 1, method: "fs/read_text_file", params: { sessionId: "s", path: "/a" } }),
    sent({ id: 1, method: "session/prompt", params: { sessionId: "s", prompt: [] } }),
    sent({ id: 1, result: { content: 5 } }),
    got({ id: 1, result: { stopReason: "end_turn" } }),
  ];
  expect(auditFrames(frames, "in")).toEqual({ checked: 3, faults: [] });
  expect(auditFrames(frames, "out").faults).toEqual(["ReadTextFileResponse/content must be string"]);
});

it("does not count vendor methods and errors", () => {
  const frames = [
    got({ method: "_vendor/progress", params: 1 }),
    sent({ id: 1, method: "session/list", params: {} }),
    got({ id: 1, error: { code: -32601, message: "No" } }),
  ];
  expect(auditFrames(frames, "in")).toEqual({ checked: 0, faults: [] });
});
