import { expect, it, vi } from "vitest";
import type { PermissionHandler } from "../src/index.js";
import { play } from "./support/rig.js";
import { ask, tool } from "./support/steps.js";

const node = process.execPath.replaceAll("\\", "/");

it("covers the approved command however its words are quoted", async () => {
  const onPermission = vi.fn<PermissionHandler>(() => "allow");
  const prompt = [
    { permission: { toolCallId: "t", kind: "execute", rawInput: { command: `"${node}" -e "1 + 1"` } } },
    ask("terminal/create", { command: node, args: ["-e", "1 + 1"] }),
    { say: "{{answer.result.terminalId}}" },
  ];
  expect((await play({ prompt }, { onPermission })).result.text).toBe("terminal-1");
  expect(onPermission).toHaveBeenCalledOnce();
});

it("does not lend the grant of a call that names no command to another call", async () => {
  const onPermission: PermissionHandler = ({ call }) => (call.id === "lookup" ? "allow" : "deny");
  const prompt = [
    { permission: { toolCallId: "lookup", kind: "other" } },
    tool({ kind: "execute", rawInput: { command: "echo a" } }),
    ask("terminal/create", { command: "echo a" }),
    { say: "{{answer.error.message}}" },
  ];
  expect((await play({ prompt }, { onPermission })).result.text).toContain("Permission denied");
});
