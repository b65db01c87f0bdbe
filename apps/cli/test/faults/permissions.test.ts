import { existsSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import type { Step } from "@rollcall/acp-testkit";
import { describe, expect, it } from "vitest";
import { runScript, scratch } from "../rollcall.js";
import { bridge, command, endTurn, options, toolCall } from "../steps.js";
import { containing, testFaults } from "./cases.js";

const offer = (...kinds: string[]): Step[] => [
  { permission: { ...command("make"), toolCallId: kinds.join() }, options: options(...kinds) },
  { say: "{{answer}} " },
];
const offers = [
  ...offer("allow_always", "reject_once"),
  ...offer("allow_once"),
  ...offer("reject_once"),
  ...offer("reject_once", "allow_always", "allow_once"),
];
const chose = (...ids: string[]) => ({ text: expect.stringMatching(new RegExp(`^${ids.join("\\s+")} $`)) });

describe("permission options", () => {
  testFaults({
    "allowing goes by kind, and never widens to always": {
      flags: ["--approve", "all"],
      prompt: offers,
      last: chose("cancelled", "id-0", "cancelled", "id-2"),
    },
    "denying goes by kind, and never picks an allow": {
      flags: ["--approve", "none"],
      prompt: offers,
      last: chose("id-1", "cancelled", "id-0", "id-0"),
    },
    "a choice among answers is never made by a policy": {
      flags: ["--approve", "all"],
      prompt: offer("allow_once", "allow_once", "reject_once"),
      last: chose("id-2"),
    },
    "an option with no id costs that option alone": {
      flags: ["--approve", "all"],
      prompt: [
        { permission: command("make"), options: [{ kind: "reject_once" }, ...options("allow_once")] },
        { say: "{{answer}}" },
      ],
      last: { text: "id-0" },
    },
    "a bare request is judged by what its call has already said": {
      flags: ["--allow", "execute:make"],
      prompt: [
        toolCall("run", command("make")),
        { permission: { toolCallId: "run" } },
        { say: "{{answer}}" },
      ],
      last: { text: "allow" },
    },
    "a request that comes after our cancel is cancelled, whatever the policy": {
      flags: ["--approve", "all", "--idle-timeout", "1"],
      prompt: [{ waitFor: "session/cancel" }, { permission: command("make") }],
      exitCode: 3,
      last: { code: "timeout" },
      check: ({ agent }) =>
        expect(agent.received().flatMap(({ result }) => result ?? [])).toEqual([
          { outcome: { outcome: "cancelled" } },
        ]),
    },
    "a request that says too little matches no rule": {
      flags: ["--approve", "edits"],
      prompt: [
        { permission: { toolCallId: "t", title: "Write" } },
        toolCall("t", { rawInput: { path: "/elsewhere" } }),
        endTurn("end_turn"),
      ],
      exitCode: 6,
      last: { outcome: "denied", denied: [{ id: "t" }] },
    },
  });
});

describe.skipIf(process.platform === "win32")("the terminal bridge, with a POSIX shell", () => {
  const terminalId = "{{created.result.terminalId}}";
  const run = (params: Record<string, unknown>): Step[] => [
    bridge("terminal/create", params, "created"),
    bridge("terminal/wait_for_exit", { terminalId }),
    bridge("terminal/output", { terminalId }),
  ];
  const flags = ["--approve", "all"];

  testFaults({
    "runs a whole shell line": {
      flags,
      prompt: [...run({ command: "echo a && echo b" }), { say: "{{answer.result.output}}" }],
      last: { text: "a\nb\n" },
    },
    "runs a path with a space as itself": {
      flags,
      files: { "my tools/greet": "#!/bin/sh\necho hi\n" },
      prompt: [...run({ command: "{{session.cwd}}/my tools/greet" }), { say: "{{answer.result.output}}" }],
      last: { text: "hi\n" },
    },
    "settles the wait for a missing command": {
      flags,
      prompt: [...run({ command: "no-such-command" }), { say: "{{answer.result.exitStatus.exitCode}}" }],
      last: { text: "127" },
    },
    "cuts output between characters": {
      flags,
      prompt: [
        ...run({ command: "printf €€€", outputByteLimit: 4 }),
        { say: "{{answer.result.output}} {{answer.result.truncated}}" },
      ],
      last: { text: "€ true" },
    },
    "refuses a missing program that has arguments": {
      flags,
      prompt: [
        bridge("terminal/create", { command: "no-such-command", args: ["a"] }),
        { say: "{{answer.error.message}}" },
      ],
      last: { text: containing('"no-such-command" was not found') },
    },
    "keeps nothing under a limit of zero": {
      flags,
      prompt: [
        ...run({ command: "echo hi", outputByteLimit: 0 }),
        { say: "[{{answer.result.output}}] {{answer.result.truncated}}" },
      ],
      last: { text: "[] true" },
    },
    "has a limit of its own": {
      flags,
      prompt: [...run({ command: "yes | head -c 50000000" }), { say: "{{answer.result.truncated}}" }],
      last: { text: "true" },
    },
    "joins a character that comes in two writes": {
      flags,
      prompt: [
        ...run({ command: "printf '\\342\\202'; sleep 0.2; printf '\\254'" }),
        { say: "{{answer.result.output}}" },
      ],
      last: { text: "€" },
    },
    "ends a background child on release": {
      flags,
      prompt: [
        ...run({ command: "sleep 100 & printf $!" }),
        bridge("terminal/release", { terminalId }, "released"),
        ...run({ command: "ps -o stat= -p {{answer.result.output}} | grep -cv Z" }),
        { say: "{{answer.result.output}}" },
      ],
      last: { text: "0\n" },
    },
    "does not wait for a background child": {
      flags,
      prompt: [...run({ command: "sleep 100 & echo hi" }), { say: "{{answer.result.output}}" }],
      last: { text: "hi\n" },
    },
    "runs nothing that is not approved": {
      prompt: [
        bridge("terminal/create", { command: "touch made" }),
        { if: "answer.error", steps: [{ say: "Refused" }] },
      ],
      last: { text: "Refused" },
      check: ({ cwd }) => expect(existsSync(join(cwd, "made"))).toBe(false),
    },
  });
});

describe("the file bridge", () => {
  const read = (name: string, window = {}) =>
    bridge("fs/read_text_file", { path: `{{session.cwd}}/${name}`, ...window });

  testFaults({
    "reads a window of lines": {
      files: { "a.txt": "one\ntwo\nthree\n" },
      prompt: [read("a.txt", { line: 2, limit: 1 }), { say: "{{answer.result.content}}" }],
      last: { text: expect.stringMatching(/^two\n?$/) },
    },
    "names the workspace in a refusal": {
      flags: ["--approve", "all"],
      prompt: [read("../elsewhere.txt"), { say: "{{answer.error.message}}" }],
      last: { text: containing("outside") },
      check: ({ events, cwd }) => expect(events.at(-1)?.text).toContain(cwd),
    },
    "says that a file is missing in each way that agents look for": {
      prompt: [read("absent.txt"), { say: "{{answer.error.code}} {{answer.error.message}}" }],
      last: { text: expect.stringMatching(/^-32002 (?=.*Resource not found)(?=.*ENOENT)/) },
    },
  });

  it("follows no link and no .. out of the workspace", async () => {
    const parent = scratch({ "outside/secret.txt": "secret", "work/inside.txt": "inside" });
    const cwd = join(parent, "work");
    symlinkSync(join(parent, "outside/secret.txt"), join(cwd, "file-link"));
    symlinkSync(join(parent, "outside"), join(cwd, "folder-link"));
    symlinkSync(join(cwd, "inside.txt"), join(cwd, "inner-link"));
    const report: Step = {
      if: "answer.error",
      steps: [{ say: "refused " }],
      else: [{ say: "{{answer.result.content}} " }],
    };
    const names = ["file-link", "folder-link/secret.txt", "../outside/secret.txt", "inner-link"];
    const write = bridge("fs/write_text_file", { path: join(parent, "outside/plan.md"), content: "plan" });
    const prompt = [...names.flatMap((name) => [read(name), report]), write, report];

    const { stdout } = await runScript({ prompt }, ["--approve", "all", "--format", "quiet"], { cwd });

    expect(stdout.split(/\s+/).filter(Boolean)).toEqual([
      "refused",
      "refused",
      "refused",
      "inside",
      "refused",
    ]);
    expect(existsSync(join(parent, "outside/plan.md"))).toBe(false);
  });
});
