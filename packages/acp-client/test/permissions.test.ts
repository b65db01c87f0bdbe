import { join } from "node:path";
import type { Step } from "@rollcall/acp-testkit";
import { describe, expect, it, vi } from "vitest";
import type { Dialect, PermissionHandler } from "../src/index.js";
import { open, patiently, play } from "./support/rig.js";
import { end, option, tool } from "./support/steps.js";

const call = { toolCallId: "t", title: "Run", kind: "execute", rawInput: { command: "ls" } };
const asks = (permission: Record<string, unknown> = call, options?: Record<string, unknown>[]): Step[] => [
  { permission, options },
  { say: "{{answer}}" },
];

describe("the option that is sent", () => {
  it.for([
    ["allow", ["reject_once", "allow_always", "allow_once"], "allow_once"],
    ["allow", ["allow_always", "reject_once"], "cancelled"],
    ["allow", ["reject_once"], "cancelled"],
    ["always", ["allow_always", "allow_always", "allow_once"], "allow_once"],
    ["always", ["allow_always", "reject_once"], "cancelled"],
    ["deny", ["allow_once", "reject_once", "reject_once"], "reject_once"],
    ["always", ["allow_once", "reject_once"], "allow_once"],
    ["deny", ["allow_once", "reject_always", "reject_once"], "reject_once"],
    ["deny", ["allow_once", "reject_always"], "cancelled"],
    ["yes", ["allow_once", "reject_once"], "reject_once"],
  ] as const)("for %s among %j is %s", async ([decision, kinds, chosen]) => {
    const options = [{ kind: "allow_once", name: "No id" }, ...kinds.map((kind) => option(kind))];
    const onPermission = (() => decision) as PermissionHandler;
    expect((await play({ prompt: asks(call, options) }, { onPermission })).result.text).toBe(chosen);
  });
});

describe.for([1, 2] as const)("a permission request over v%i", (protocolVersion) => {
  it("is judged with what the call has shown before", async () => {
    const prompt = [tool({ kind: "edit", rawInput: { file_path: "a.txt" } }), ...asks({ toolCallId: "t" })];
    const { result, events, cwd } = await play(
      { protocolVersion, prompt },
      { approve: "edits" },
      { protocolVersion },
    );
    expect(result.text).toBe("allow");
    expect(events.find(({ type }) => type === "permission")).toMatchObject({
      decision: "allow",
      by: "policy",
      call: { paths: [join(cwd, "a.txt")] },
    });
  });

  it("ends the turn as denied when the agent stops at our refusal", async () => {
    const { result } = await play(
      { protocolVersion, prompt: [{ permission: call }] },
      {},
      { protocolVersion },
    );
    expect(result).toMatchObject({ outcome: "denied", denied: [{ command: "ls", status: "failed" }] });
  });
});

describe("a permission request", () => {
  it.for([
    [{ command: "find . -delete" }, "deny"],
    [{ command: ["rm", "a"], path: "a" }, "deny"],
    [{ command: "view", path: "a" }, "allow"],
  ] as const)(
    "for a read with the input %j is answered under `reads` with %s",
    async ([rawInput, answer]) => {
      const { result } = await play({ prompt: asks({ toolCallId: "t", kind: "read", rawInput }) });
      expect(result.text).toBe(answer);
    },
  );

  it("is judged by paths under any key, and by a command's folder and variables", async () => {
    const calls = [
      ["read", { files: [{ path: "a" }, { path: "../b" }] }, "deny"],
      ["read", { dir_path: ".." }, "deny"],
      ["read", { whatever: "~/a" }, "deny"],
      ["move", { path: "a", dest: "../b" }, "deny"],
      ["move", { from: "a", target: ".git/config" }, "deny"],
      ["search", { pattern: "/api/users", path: "." }, "allow"],
      ["edit", { path: "a", old_string: "../b", replacement: "/c" }, "allow"],
      ["execute", { command: "ls", workdir: ".." }, "deny"],
      ["execute", { command: "ls", cwd: ".", directory: ".." }, "deny"],
      ["execute", { command: "ls", env: { PATH: "." } }, "deny"],
      ["execute", { command: "ls", cwd: "sub", env: { CI: "1" } }, "allow"],
    ] as const;
    const prompt = calls.flatMap(([kind, rawInput], index) =>
      asks({ toolCallId: `${index}`, kind, rawInput }),
    );
    const { result } = await play({ prompt }, { approve: { allow: ["edits", "execute:ls"] } });
    expect(result.text.split("\n\n")).toEqual(calls.map(([, , answer]) => answer));
  });

  it("names an MCP tool, and allows it by a rule or by its server's mark", async () => {
    const names = ["my_board__v2__update_task", "own__look", "own__drop", "other__look"];
    const prompt = names.flatMap((name) =>
      asks({ toolCallId: name, title: `mcp__${name}`, rawInput: { id: 1 } }),
    );
    const mcpServers = [
      { name: "my.board__v2", command: "a" },
      { name: "own", command: "a", allowed: true },
    ];
    const approve = { allow: ["mcp:my.board__v2"], deny: ["mcp:own/drop"] };
    const { result, events } = await play({ prompt }, { approve, mcpServers });
    expect(result.text.split("\n\n")).toEqual(["allow", "allow", "deny", "deny"]);
    expect(result.toolCalls[0]?.mcp).toEqual({
      server: "my.board__v2",
      tool: "update_task",
      input: { id: 1 },
    });
    expect(events).toContainEqual(
      expect.objectContaining({ reason: "no rule allows it", remedy: { allow: ["mcp:other/look"] } }),
    );
  });

  it("that is denied leaves the turn completed when the agent goes on", async () => {
    const { result } = await play({ prompt: asks() });
    expect(result).toMatchObject({ outcome: "completed", text: "deny", denied: [{ id: "t" }] });
  });

  it("goes to the handler only when the policy leaves it open, and the policy is read afresh", async () => {
    const onPermission = vi.fn<PermissionHandler>(() => "always");
    const { session } = await open({ prompt: asks() }, { onPermission });
    const chosen = [];
    for (const approve of ["all", { deny: ["execute"] }, "edits"] as const) {
      session.approve = approve;
      chosen.push((await session.prompt("Go").result).text);
    }
    expect(chosen).toEqual(["allow", "deny", "allow"]);
    expect(onPermission.mock.calls).toMatchObject([[{ call: { command: "ls" }, canAlways: true }, {}]]);
  });

  it("is denied when the handler throws", async () => {
    const { result, events } = await play(
      { prompt: asks() },
      { onPermission: () => Promise.reject(new Error("My bug")) },
    );
    expect(result.text).toBe("deny");
    expect(events).toContainEqual(expect.objectContaining({ reason: "onPermission threw: My bug" }));
  });

  it("is judged between turns too", async () => {
    const prompt = [{ say: "a" }, end(), { waitFor: "_go" }, { permission: call }];
    const { agent, answers, loose } = await play({ prompt }, { onPermission: () => "allow" });
    agent.notify("_go", {});
    await expect.poll(answers, patiently).toMatchObject([{ result: { outcome: { optionId: "allow" } } }]);
    expect(loose).toContainEqual(expect.objectContaining({ type: "permission", by: "handler" }));
  });

  it("is withdrawn from the handler when the agent dies", async () => {
    let withdrawn = false;
    const onPermission: PermissionHandler = (_, { signal }) => {
      signal.addEventListener("abort", () => (withdrawn = true));
      agent.notify("_die", {});
      return new Promise(() => {});
    };
    const { agent, session } = await open({ prompt: asks(), on: { _die: [{ exit: 1 }] } }, { onPermission });
    await expect(session.prompt("Go").result).rejects.toMatchObject({ code: "exited" });
    expect(withdrawn).toBe(true);
  });

  it("for an unknown session is never answered by another session's policy", async () => {
    const params = { sessionId: "other", toolCall: call, options: [option("allow_once")] };
    const prompt = [
      { request: "session/request_permission", params },
      { say: "{{answer.result.outcome.outcome}}" },
    ];
    const { agent, session } = await open({ prompt }, { approve: "all" });
    await agent.newSession({ approve: "none" });
    expect((await session.prompt("Go").result).text).toBe("cancelled");
  });

  it("is judged by the paths that a dialect finds, from the workspace", async () => {
    const dialect: Dialect = {
      readPermission: ({ call }) => ({ call: { ...call, kind: "edit", paths: [call.title] } }),
    };
    const prompt = [
      ...asks({ toolCallId: "a", title: "in.txt" }),
      ...asks({ toolCallId: "b", title: "../out.txt" }),
    ];
    expect((await play({ prompt }, { approve: "edits" }, { dialect })).result.text).toBe("allow\n\ndeny");
  });
});
