import { describe, expect } from "vitest";
import { bridge, command, endTurn, toolCall } from "../steps.js";
import { containing, testFaults } from "./cases.js";

describe("an agent that dies", () => {
  testFaults({
    "before the handshake": {
      start: [{ stderr: "unknown option --acp\n" }, { exit: 2 }],
      exitCode: 4,
      last: { type: "error", code: "exited", exit: { code: 2 } },
      check: ({ stderr }) => expect(stderr).toContain("unknown option --acp"),
    },
    "in mid-turn": {
      prompt: [{ say: "Half" }, { stderr: "out of tea\n" }, { exit: 3 }],
      exitCode: 1,
      last: { code: "exited", exit: { code: 3 }, stderr: containing("out of tea"), result: { text: "Half" } },
      check: ({ stderr }) => expect(stderr).toMatch(/code 3[^]*out of tea/),
    },
    "by a signal": {
      prompt: [{ say: "Half" }, { kill: "SIGKILL" }],
      exitCode: 1,
      last: { code: "exited", result: { text: "Half" } },
    },
    "in the middle of a frame": {
      prompt: [{ raw: '{"jsonrpc":"2.0","id":{{id}},"result":{"stopReason":"end_' }, { exit: 0 }],
      exitCode: 1,
      last: { code: "exited", exit: { code: 0 } },
    },
    "while we wait for its terminal": {
      flags: ["--approve", "all"],
      prompt: [
        bridge("terminal/create", {
          command: process.execPath,
          args: ["-e", "setTimeout(() => {}, 100000)"],
        }),
        { ...bridge("terminal/wait_for_exit", { terminalId: "{{answer.result.terminalId}}" }), wait: false },
        { exit: 3 },
      ],
      exitCode: 1,
      last: { code: "exited", exit: { code: 3 } },
    },
    "while its child holds the pipe": {
      prompt: [{ spawn: { holdsPipes: true } }, { exit: 3 }],
      exitCode: 1,
      last: { code: "exited", exit: { code: 3 } },
    },
    "by closing stdout, though it lives": {
      prompt: [{ close: "stdout" }, { hang: true }],
      exitCode: 1,
      last: { type: "error", message: containing("closed") },
    },
    "by closing stdin, though it lives": {
      on: { "session/new": [{ close: "stdin" }] },
      exitCode: 1,
      last: { type: "error", message: expect.stringMatching(/closed|stopped reading/) },
    },
  });
});

describe("an agent that will not go", () => {
  testFaults({
    "is ended with its children, in its group or not": {
      ignore: ["eof", "term"],
      prompt: [{ spawn: {} }, { spawn: { detached: true } }, { say: "Hello" }],
      last: { outcome: "completed" },
    },
    "leaves no child behind when it exits first": {
      prompt: [{ spawn: {} }, { say: "Hello" }],
      last: { outcome: "completed" },
    },
  });
});

describe("silence", () => {
  testFaults({
    "in a turn names the open call and stderr, and is cancelled": {
      flags: ["--idle-timeout", "2"],
      prompt: [
        toolCall("run", { ...command("make"), title: "Build" }),
        { stderr: "rate limited\n" },
        { waitFor: "session/cancel" },
      ],
      exitCode: 3,
      last: { code: "timeout", message: containing("Build"), stderr: containing("rate limited") },
      check: ({ agent }) => expect(agent.received("session/cancel")).toHaveLength(1),
    },
    "is not a long turn that keeps talking": {
      flags: ["--idle-timeout", "3"],
      prompt: [{ repeat: 40, steps: [{ say: "." }, { sleep: 100 }] }],
      last: { outcome: "completed", text: ".".repeat(40) },
    },
    "is not a wait for our own terminal": {
      flags: ["--idle-timeout", "2", "--approve", "all"],
      prompt: [
        bridge("terminal/create", { command: process.execPath, args: ["-e", "setTimeout(() => {}, 3000)"] }),
        bridge("terminal/wait_for_exit", { terminalId: "{{answer.result.terminalId}}" }),
        { say: "exit {{answer.result.exitCode}}" },
      ],
      last: { text: "exit 0" },
    },
    "while a session opens has its own budget": {
      flags: ["--idle-timeout", "2"],
      on: { "session/new": [{ sleep: 2500 }] },
      last: { outcome: "completed" },
    },
    "while a session opens is counted from the last sign of life": {
      engine: "mine",
      entry: { timeouts: { sessionMs: 3000 } },
      on: { "session/new": [{ repeat: 40, steps: [{ notify: "vendor/progress" }, { sleep: 100 }] }] },
      last: { outcome: "completed" },
    },
    "while a session opens is bounded, and the phase is named": {
      engine: "mine",
      entry: { timeouts: { sessionMs: 500 } },
      on: { "session/new": [{ hang: true }] },
      exitCode: 3,
      last: { code: "timeout", message: containing("session/new") },
    },
    "in the handshake counts towards --timeout": {
      flags: ["--timeout", "1"],
      start: [{ raw: "> " }, { hang: true }],
      exitCode: 3,
      last: { type: "error", code: "timeout" },
    },
  });
});

describe("a failure that says little", () => {
  const internal = { code: -32603, message: "Internal error" };
  testFaults({
    "an empty turn is no success": {
      prompt: [{ stderr: "HTTP 429\n" }, endTurn("end_turn")],
      exitCode: 6,
      last: { outcome: "empty", hint: containing("HTTP 429") },
    },
    "the cause is dug out of the error's data": {
      on: { "session/new": [{ error: { ...internal, data: { details: "no such model" } } }] },
      exitCode: 1,
      last: { code: "agent-error", message: containing("no such model") },
    },
    "a slash command may have nothing to say": {
      text: "/compact",
      prompt: [endTurn("end_turn")],
      last: { outcome: "completed" },
    },
    "the cause is the error's data itself": {
      prompt: [{ error: { ...internal, data: "quota used up" } }],
      exitCode: 1,
      last: { code: "agent-error", message: containing("quota used up") },
    },
    "the cause is a message in the error's data": {
      prompt: [{ error: { ...internal, data: { message: "quota used up" } } }],
      exitCode: 1,
      last: { code: "agent-error", message: containing("quota used up") },
    },
    "a credential on stderr is masked": {
      flags: ["--env", "VENDOR_API_KEY=not-a-real-key"],
      prompt: [{ stderr: "bad key {{env.VENDOR_API_KEY}}\n" }, { exit: 1 }],
      exitCode: 1,
      last: { stderr: "bad key ***" },
      check: ({ stderr }) => expect(stderr).not.toContain("not-a-real-key"),
    },
    "the cause is taken from stderr": {
      prompt: [{ stderr: "disk full\n" }, { sleep: 200 }, { error: { ...internal, data: {} } }],
      exitCode: 1,
      last: { code: "agent-error" },
      check: ({ stderr }) => expect(stderr).toContain("disk full"),
    },
    "a cancel that comes back as an error": {
      prompt: [{ error: { code: -32800, message: "Request cancelled" } }],
      exitCode: 6,
      last: { outcome: "cancelled" },
    },
    "a login that needs a terminal gives its command, and is not tried": {
      authMethods: [{ id: "login", name: "Log in", type: "terminal", args: ["login"] }],
      on: { "session/new": [{ error: { code: -32000, message: "Authentication required" } }] },
      env: { VENDOR_API_KEY: "not-a-real-key" },
      exitCode: 5,
      last: { code: "auth-required", hint: expect.stringMatching(/ login[^]*VENDOR_API_KEY/) },
      check: ({ agent }) => expect(agent.received("authenticate")).toEqual([]),
    },
    "a model that is not offered lists those that are": {
      models: ["small", "large"],
      flags: ["--model", "huge"],
      exitCode: 2,
      last: { code: "invalid-option" },
      check({ agent, stderr }) {
        expect(stderr).toMatch(/small[^]*large/);
        expect(agent.received("session/prompt")).toEqual([]);
      },
    },
    "an image that the agent does not take is not dropped": {
      files: { "shot.png": "pixels" },
      flags: ["--attach", "shot.png"],
      exitCode: 2,
      last: { code: "unsupported", message: containing("images") },
      check: ({ agent }) => expect(agent.received("session/prompt")).toEqual([]),
    },
  });
});
