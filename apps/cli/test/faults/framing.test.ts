import type { ScriptedAgent } from "@rollcall/acp-testkit";
import { describe, expect } from "vitest";
import { chunkLine, command, endTurn, output, toolCall, toolUpdate } from "../steps.js";
import { containing, testFaults } from "./cases.js";

const ok = { type: "result", outcome: "completed", text: "Hello" };
const mebibyte = 2 ** 20;

function sentNoErrors({ agent }: { agent: ScriptedAgent }) {
  expect(agent.received().filter((frame) => frame.error)).toEqual([]);
}

describe("what is no frame", () => {
  testFaults({
    "a banner is reported, and never answered": {
      start: [{ raw: "starting\n\n\x1b[32mready\x1b[0m\n" }],
      last: ok,
      check(run) {
        expect(run.events[0]).toMatchObject({ type: "notice", text: containing("starting") });
        sentNoErrors(run);
      },
    },
    "values that are not objects are skipped": {
      start: [{ raw: 'null\n42\n"text"\n[1]\n' }],
      last: ok,
      check: sentNoErrors,
    },
    "a JSON log line with our id settles nothing": {
      on: { initialize: [{ frame: { level: "info", id: "{{id}}" } }] },
      last: ok,
      check: sentNoErrors,
    },
    "a terminal title glued to a response": { on: { initialize: [{ raw: "\x1b]0;ready\x07" }] }, last: ok },
    "text glued to an update": { prompt: [{ raw: "loading... " }, { say: "Hello" }], last: ok },
    "a flood of noise is reported a few times only": {
      start: [{ raw: "log line\n", times: 10_000 }],
      last: ok,
      check: ({ events }) => expect(events.filter(({ type }) => type === "notice")).toHaveLength(5),
    },
  });
});

describe("bytes", () => {
  const [opening = "", closing = ""] = chunkLine("Hello").split('"2.0",');
  testFaults({
    "CRLF and a BOM": {
      start: [{ raw: "\ufeff" }],
      prompt: [{ raw: `${chunkLine("Hello")}\r\n` }],
      last: ok,
    },
    "characters sent a byte at a time": {
      prompt: [{ raw: `${chunkLine("中😀")}\n`, bytewise: true }],
      last: { text: "中😀" },
    },
    "a frame of 65 MiB": {
      prompt: [
        { raw: `${opening}"2.0","pad":"` },
        { raw: "x", times: 65 * mebibyte },
        { raw: `",${closing}\n` },
      ],
      last: ok,
    },
    "an answer of 16 MiB in a stored conversation": {
      earlier: "Long",
      capabilities: ["loadSession"],
      prompt: [
        {
          if: "text",
          equals: "Long",
          steps: [{ flood: 1, text: "x", times: 16 * mebibyte }],
          else: [{ say: "Hello" }],
        },
      ],
      last: ok,
    },
    "a line that never ends": {
      prompt: [{ raw: "x", times: 512 * mebibyte }],
      exitCode: 1,
      last: { type: "error", code: "frame-too-large" },
    },
    "50 MB on stderr": {
      prompt: [{ stderr: `${"log ".repeat(25)}\n`, times: 500_000 }, { say: "Hello" }],
      last: ok,
      check: ({ stderr }) => expect(stderr).toBe(""),
    },
    "a tool that resends its output a thousand times": {
      prompt: [
        toolCall("run", command("build")),
        { repeat: 1000, steps: [toolUpdate("run", output("line {{round}}"))] },
        toolUpdate("run", { status: "completed" }),
      ],
      last: { toolCalls: [{ command: "build", output: "line 999", status: "completed" }] },
    },
  });
});

describe("requests from the agent", () => {
  const ids = [0, "3", "a-b", 0];
  const answers = (agent: ScriptedAgent) => agent.received().filter(({ method }) => method === undefined);
  testFaults({
    "our own pending id, zero and strings are each echoed with their type": {
      prompt: [...["{{id}}", ...ids].map((id) => ({ request: "vendor/ask", id })), { say: "Hello" }],
      last: ok,
      check({ agent }) {
        expect(answers(agent).map(({ id }) => id)).toEqual([agent.received("session/prompt")[0]?.id, ...ids]);
      },
    },
    "an unknown request is refused and shown, and an unknown notification is not answered": {
      prompt: [
        { notify: "vendor/note" },
        { request: "vendor/create_plan", params: { sessionId: "{{sessionId}}", plan: "Step one" } },
        { say: "{{answer.error.code}}" },
      ],
      last: { text: "-32601" },
      check({ events, agent }) {
        const raw = expect.objectContaining({ plan: "Step one" });
        expect(events).toContainEqual({ type: "other", name: "vendor/create_plan", raw });
        expect(answers(agent)).toHaveLength(1);
      },
    },
  });
});

describe("schema drift", () => {
  testFaults({
    "an unknown update is passed on whole": {
      prompt: [{ update: { sessionUpdate: "weather", sky: "clear" } }, { say: "Hello" }],
      last: ok,
      check: ({ events }) =>
        expect(events[0]).toMatchObject({ type: "other", name: "weather", raw: { sky: "clear" } }),
    },
    "an unknown tool kind and status are kept": {
      prompt: [toolCall("t", { title: "Delegate", kind: "agent", status: "paused" })],
      last: { outcome: "completed" },
      check: ({ events }) => expect(events[0]).toMatchObject({ call: { kind: "agent", status: "paused" } }),
    },
    "null fields cost no call and no turn": {
      prompt: [
        toolCall("t", { title: null, kind: null, locations: null, content: null, status: "completed" }),
        { update: { sessionUpdate: "usage_update", used: null, size: 10 } },
      ],
      last: { outcome: "completed", toolCalls: [{ id: "t", status: "completed" }] },
    },
    "a capability given as true": {
      on: {
        initialize: [
          { result: { protocolVersion: 1, agentCapabilities: { sessionCapabilities: { list: true } } } },
        ],
      },
      last: ok,
    },
    "an unknown stop reason is no success": {
      prompt: [{ say: "Hello" }, endTurn("ran_out_of_tea")],
      exitCode: 6,
      last: { outcome: "unknown", stopReason: "ran_out_of_tea" },
    },
    "our own params have all that a strict agent needs": {
      last: ok,
      check({ agent, cwd }) {
        expect(agent.received("initialize")[0]?.params).toHaveProperty("clientInfo.version");
        expect(agent.received("session/new")[0]?.params).toEqual({ cwd, mcpServers: [] });
      },
    },
  });
});

describe("order", () => {
  const commands = { sessionUpdate: "available_commands_update", availableCommands: [{ name: "compact" }] };
  const listsCommands = ({ events }: { events: unknown[] }) =>
    expect(events).toContainEqual({ type: "commands", commands: [{ name: "compact" }] });

  testFaults({
    "updates before the session's id is known arrive, and are no part of the answer": {
      on: { "session/new": [{ update: commands }, { say: "Welcome" }] },
      last: ok,
      check(run) {
        listsCommands(run);
        expect(run.events).toContainEqual({ type: "notice", level: "info", text: "Welcome" });
      },
    },
    "an update in the same write as the session's id": {
      on: {
        "session/new": [{ together: [{ result: { sessionId: "{{sessionId}}" } }, { update: commands }] }],
      },
      last: ok,
      check: listsCommands,
    },
    "text that comes only after the response makes no empty turn": {
      prompt: [{ together: [endTurn("end_turn"), { say: "Hello" }] }],
      last: ok,
    },
    "a second response to one request disturbs nothing": {
      prompt: [
        { say: "Hello" },
        endTurn("end_turn"),
        { frame: { jsonrpc: "2.0", id: "{{id}}", error: { code: -32603, message: "Again" } } },
      ],
      last: ok,
    },
    "text that trails the response is part of the answer, and later text is a warning": {
      capabilities: ["close"],
      prompt: [{ say: "He" }, { together: [endTurn("end_turn"), { say: "llo" }] }],
      on: { "session/close": [{ sleep: 50 }, { say: "Bye" }] },
      last: ok,
      check: ({ events }) =>
        expect(events.at(-2)).toEqual({
          type: "notice",
          level: "warning",
          text: "Said after the turn had ended: Bye",
        }),
    },
    "a banner before the prompt of a conversation is no part of the answer": {
      flags: ["--session", "s"],
      on: { "session/new": [{ together: [{ result: { sessionId: "session-1" } }, { say: "Banner" }] }] },
      last: ok,
    },
  });
});
