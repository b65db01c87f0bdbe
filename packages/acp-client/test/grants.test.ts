import { readdirSync } from "node:fs";
import { join } from "node:path";
import type { Step } from "@rollcall/acp-testkit";
import { describe, expect, it, vi } from "vitest";
import type { PermissionHandler } from "../src/index.js";
import { Grants } from "../src/permissions/grants.js";
import { folder, onWindows, open, play } from "./support/rig.js";
import { ask, tool, toolUpdate } from "./support/steps.js";

const node = process.execPath.replaceAll("\\", "/");
const asksToRun = (toolCallId: string, command: string): Step => ({
  permission: { toolCallId, kind: "execute", rawInput: { command } },
});

it("covers the approved command however its words are quoted", async () => {
  const onPermission = vi.fn<PermissionHandler>(() => "allow");
  const prompt = [
    asksToRun("t", `"${node}" -e "1 + 1"`),
    ask("terminal/create", { command: node, args: ["-e", "1 + 1"] }),
    { say: "{{answer.result.terminalId}}" },
  ];
  expect((await play({ prompt }, { onPermission })).result.text).toBe("terminal-1");
  expect(onPermission).toHaveBeenCalledOnce();
});

it("covers the action that was approved, and no other", async () => {
  const write = ask("fs/write_text_file", { path: "a.txt", content: "New" });
  const command = "echo a > b";
  const pairs: [Record<string, unknown>, Step][] = [
    [{ kind: "search", rawInput: { path: "a.txt" } }, write],
    [{ kind: "edit" }, write],
    [{ kind: "other" }, ask("terminal/create", { command })],
    [{ kind: "execute" }, ask("terminal/create", { command })],
    [{ kind: "execute", rawInput: { command } }, ask("terminal/create", { command, cwd: folder() })],
    [
      { kind: "execute", rawInput: { command } },
      ask("terminal/create", { command, env: [{ name: "PATH", value: "." }] }),
    ],
  ];
  const prompt = pairs.flatMap(([call, step], index) => [
    { permission: { toolCallId: `asked-${index}`, ...call } },
    step,
  ]);
  // It allows each permission request, and denies what a bridge asks.
  const onPermission: PermissionHandler = ({ raw }) => ("toolCall" in Object(raw) ? "allow" : "deny");
  const { result, cwd } = await play({ prompt }, { onPermission });
  expect(result.denied).toHaveLength(pairs.length);
  expect(result.denied.at(-1)).toMatchObject({ command, env: { PATH: "." } });
  expect(readdirSync(cwd)).toEqual([]);
});

it("leaves a command that a request does not show to the bridge, where the engine always uses it", async () => {
  const prompt = [
    { permission: { toolCallId: "t", kind: "execute" } },
    { say: "{{answer}}" },
    ask("terminal/create", { command: "rm a" }),
  ];
  const dialect = { commandsUseBridge: true };
  expect((await play({ prompt }, {}, { dialect })).result).toMatchObject({
    text: "allow",
    denied: [{ command: "rm a" }],
  });
  expect((await play({ prompt }, {}, { dialect, terminal: false })).result.text).toBe("deny");
});

it("looks at each open call once, however many writes follow", () => {
  const grants = new Grants("/workspace");
  let looks = 0;
  for (let index = 0; index < 1000; index++) {
    const action = { kind: "edit", title: "", diffs: [], paths: [join("/workspace", `${index % 500}`)] };
    const call = { ...action, id: `${index}`, status: "pending" };
    Object.defineProperty(call, "paths", { get: () => ++looks && action.paths });
    grants.follow(call);
    grants.add(call, { allowed: true, by: "handler" });
    expect([grants.announcedAs(action), grants.take(action)?.callId]).toEqual([call.id, call.id]);
  }
  expect(looks).toBe(2000);
});

describe.skipIf(onWindows)("`always` (its commands need sh)", () => {
  it("is answered once, is kept for the session as the rule that was shown, and yields to a deny rule", async () => {
    const onPermission = vi.fn<PermissionHandler>(() => "deny").mockReturnValueOnce("always");
    const steps = (command: string) => [
      asksToRun("t", command),
      { say: "{{answer}} " },
      ask("terminal/create", { command }),
      toolUpdate({ status: "completed" }),
    ];
    const prompt = [steps("echo a"), [...steps("echo 'a'"), ...steps("echo b")], steps("echo a")];
    const { session } = await open({ prompt }, { onPermission });
    const words = async () => (await session.prompt("Go").result).text.split(/\s+/).filter(Boolean);
    expect([await words(), await words()]).toEqual([["allow"], ["allow", "deny"]]);
    session.approve = { deny: ["execute:echo"] };
    expect(await words()).toEqual(["deny"]);
    expect(onPermission.mock.calls.map(([{ alwaysRules }]) => alwaysRules)).toEqual([
      ["execute:echo a"],
      ["execute:echo b"],
    ]);
  });

  it("allows once where no rule would cover just that call", async () => {
    const onPermission = vi.fn<PermissionHandler>(() => "always");
    await play(
      { prompt: ["rm *.o", "rm *.o", "rm $A"].map((line, index) => asksToRun(`${index}`, line)) },
      { onPermission },
    );
    expect(onPermission.mock.calls.map(([{ canAlways }]) => canAlways)).toEqual([false, false, false]);
  });
});

describe("`unapproved`", () => {
  const ran = (toolCallId: string, fields: Record<string, unknown>) =>
    tool({ toolCallId, status: "completed", ...fields });
  const command = (line: string) => ({ kind: "execute", rawInput: { command: line } });

  it("lists what ran unasked and would not have been allowed", async () => {
    const prompt = [
      ran("write", { kind: "edit", rawInput: { path: "a" } }),
      toolUpdate({ toolCallId: "write", title: "A late update" }),
      ran("read", { kind: "read", rawInput: { path: "a" } }),
      ran("read outside", { kind: "read", rawInput: { path: "../a" } }),
      ran("read-only", command("ls -l")),
      ran("failing", { ...command("rm a"), rawOutput: { exitCode: 1 } }),
      ran("never started", { ...command("rm a"), status: "failed" }),
      ran("to-do list", { kind: "other" }),
      ran("mcp", { title: "mcp__board__update_task" }),
      asksToRun("asked", "rm b"),
      toolUpdate({ toolCallId: "asked", status: "completed" }),
      ran("left running", { ...command("serve"), status: "in_progress", rawOutput: "Listening" }),
    ];
    const { result } = await play(
      { prompt },
      { onPermission: () => "allow" },
      { dialect: { readOnlyCommands: ["ls *"] } },
    );
    expect(result.unapproved?.map(({ id }) => id)).toEqual([
      "write",
      "read outside",
      "failing",
      "mcp",
      "left running",
    ]);
  });

  it("is part of a failed turn, and not of the turn after it", async () => {
    const failing = [ran("t", command("rm a")), { error: { code: -32603, message: "Overloaded" } }];
    const { session } = await open({ prompt: [failing, [{ say: "Done" }]] });
    await expect(session.prompt("Go").result).rejects.toMatchObject({
      partial: { unapproved: [{ command: "rm a" }] },
    });
    expect((await session.prompt("Again").result).unapproved).toEqual([]);
  });

  it("knows a subagent's call that was asked about in its parent's session", async () => {
    const inChild = (update: object): Step => ({
      notify: "session/update",
      params: { sessionId: "child", update: { toolCallId: "t", ...update } },
    });
    const prompt = [
      { update: { sessionUpdate: "subagent_update", sessionId: "child" } },
      inChild({ sessionUpdate: "tool_call", title: "Run", ...command("rm a") }),
      asksToRun("t", "rm a"),
      inChild({ sessionUpdate: "tool_call_update", status: "completed" }),
    ];
    const { result } = await play({ prompt }, { onPermission: () => "allow" });
    expect(result).toMatchObject({ toolCalls: [{ status: "completed" }], unapproved: [] });
  });

  it("does not let an approval hide a later call with the same id", async () => {
    const prompt = [
      asksToRun("t", "rm a"),
      toolUpdate({ status: "completed" }),
      tool(command("rm b")),
      toolUpdate({ status: "completed" }),
    ];
    const { result } = await play({ prompt }, { onPermission: () => "allow" });
    expect(result.unapproved).toMatchObject([{ command: "rm b" }]);
  });
});
