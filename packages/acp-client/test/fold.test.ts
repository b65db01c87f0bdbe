import { isAbsolute, resolve } from "node:path";
import type { Fields } from "@rollcall/helpers";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { Flow } from "../src/agent/flow.js";
import type { AgentEvent } from "../src/index.js";
import type { Protocol } from "../src/protocol/protocol.js";
import { v1 } from "../src/protocol/v1.js";
import { v2 } from "../src/protocol/v2.js";
import { SessionFeed } from "../src/session/feed.js";
import { OutputTail } from "../src/tools/output-tail.js";
import { TurnSummary } from "../src/turn/turn-summary.js";
import { textContent } from "./support/steps.js";

const seeded = { seed: 7, numRuns: 300 };
const cwd = resolve("/workspace");

/** One turn's updates, with no process behind them. */
function fold(protocol: Protocol, updates: readonly Fields[]) {
  const flow = new Flow({ hold: () => () => {} });
  const feed = new SessionFeed({ cwd, dialect: {}, flow, readers: protocol.updates });
  const summary = new TurnSummary(true);
  const events: AgentEvent[] = [];
  const push = (event: AgentEvent) => {
    summary.add(event);
    events.push(event);
  };
  feed.turn = {
    id: "turn",
    summary,
    withdrawn: new AbortController().signal,
    push,
    endSoon() {},
    takeSteering: () => [],
  };
  for (const update of updates) feed.read(update);
  return { feed, events, ...summary.result("completed") };
}

const patch = (fields: Fields) => ({ sessionUpdate: "tool_call_update", toolCallId: "t", ...fields });
const chunk = (text: string, messageId = "m") => ({
  sessionUpdate: "agent_message_chunk",
  messageId,
  content: { type: "text", text },
});

describe.for([v1, v2])("the fold of v$version", (protocol) => {
  it("loses no text, however it is cut", () => {
    const property = fc.property(fc.array(fc.string({ unit: "binary" })), (pieces) => {
      const all = ["a", ...pieces];
      expect(
        fold(
          protocol,
          all.map((text) => chunk(text)),
        ).text,
      ).toBe(all.join(""));
    });
    fc.assert(property, seeded);
  });

  it("keeps the latest of each field of each call, and changes no earlier snapshot", () => {
    const word = fc.string({ minLength: 1 });
    const fields = fc.record(
      {
        id: fc.constantFrom("a", "b"),
        title: word,
        output: word,
        status: fc.constantFrom("in_progress", "completed"),
      },
      { requiredKeys: ["id"] },
    );
    const property = fc.property(fc.array(fields), (changes) => {
      const updates = changes.map(({ id, output, ...rest }) =>
        patch({ toolCallId: id, ...rest, content: output && textContent(output) }),
      );
      const latest: Record<string, object> = {};
      const snapshots = changes.map((change) => (latest[change.id] = { ...latest[change.id], ...change }));
      expect(fold(protocol, updates).events).toMatchObject(snapshots.map((call) => ({ call })));
    });
    fc.assert(property, seeded);
  });

  it("takes any JSON in any field, and gives well-formed events", () => {
    const keys =
      `toolCallId terminalId messageId title kind status content text type rawInput rawOutput locations path
      changes patch data output exitStatus command args entries plan configOptions options id value availableCommands name
      used cost resource _meta terminal_output terminal_id state constructor __proto__`.split(/\s+/);
    const { fields } = fc.letrec<{ value: unknown; fields: Fields }>((tie) => ({
      value: fc.oneof(
        { maxDepth: 3 },
        fc.constantFrom<unknown>(
          null,
          true,
          0,
          -1,
          "",
          "t",
          "diff",
          "terminal",
          "execute",
          "{",
          "../a",
          "a\0",
          { toString: 1 },
        ),
        fc.array(tie("value"), { maxLength: 3 }),
        tie("fields"),
      ),
      fields: fc.dictionary(fc.constantFrom(...keys), tie("value"), { maxKeys: 12, size: "max" }),
    }));
    const kind = fc.constantFrom(...Object.keys(protocol.updates), "toString", "new");
    const update = fc
      .tuple(kind, fields)
      .map(([sessionUpdate, rest]) => ({ toolCallId: "t", ...rest, sessionUpdate }));
    const property = fc.property(fc.array(update, { maxLength: 6 }), (updates) => {
      const { feed, events, toolCalls } = fold(protocol, updates);
      const texts = [
        ...events.flatMap((event) => ("text" in event ? [event.text] : [])),
        ...toolCalls.flatMap(({ id, title, kind, status, output = "", command = "" }) => [
          id,
          title,
          kind,
          status,
          output,
          command,
        ]),
      ];
      expect(texts.filter((text) => typeof text !== "string")).toEqual([]);
      expect(toolCalls.flatMap(({ paths }) => paths).filter((path) => !isAbsolute(path))).toEqual([]);
      feed.endOpenCalls("cancelled");
      expect(feed.tools.open()).toEqual([]);
    });
    fc.assert(property, { ...seeded, numRuns: 1000 });
  });
});

describe("a tool call", () => {
  const diff = { type: "diff", path: "a", oldText: null, newText: "New" };

  it.for([
    [
      "argv as its command",
      [{ kind: "execute", rawInput: { command: ["bash", "-lc", "ls -l"] } }],
      { command: "ls -l" },
    ],
    [
      "input that is JSON text",
      [{ kind: "execute" }, { rawInput: '{"cmd":"ls"}' }],
      { command: "ls", input: { cmd: "ls" } },
    ],
    [
      "arguments that are no text",
      [{ kind: "execute", rawInput: { command: ["head", 3, { toString: 1 }] } }],
      { command: `head 3 '{"toString":1}'` },
    ],
    [
      "paths in any place",
      [{ locations: [{ path: "a" }], rawInput: { file_path: "b" } }],
      { paths: [resolve(cwd, "a"), resolve(cwd, "b")] },
    ],
    [
      "a diff that a summary replaces",
      [{ content: [diff] }, { content: textContent("Wrote") }],
      { diffs: [{ newText: "New" }], output: "Wrote" },
    ],
    [
      "an exit code behind `completed`",
      [{ status: "completed", rawOutput: { exit_code: 3 } }],
      { status: "failed", exitCode: 3 },
    ],
    [
      "output streamed in _meta",
      ["a", "b"].map((data) => ({ _meta: { terminal_output: { terminal_id: "x", data } } })),
      { output: "ab" },
    ],
  ] as [string, Fields[], object][])("is read with %s", ([, patches, expected]) => {
    expect(fold(v1, patches.map(patch)).toolCalls).toMatchObject([expected]);
  });

  it("keeps a field after a null in v1, and loses it in v2", () => {
    const updates = [patch({ title: "Old" }), patch({ title: null })];
    expect([v1, v2].map((protocol) => fold(protocol, updates).toolCalls[0]?.title)).toEqual(["Old", "t"]);
  });

  it("gets its output from a v2 terminal, with a character split between chunks", () => {
    const bytes = Buffer.from("€!");
    const { toolCalls } = fold(v2, [
      patch({ kind: "execute", content: [{ type: "terminal", terminalId: "x" }] }),
      ...[bytes.subarray(0, 1), bytes.subarray(1)].map((part) => ({
        sessionUpdate: "terminal_output_chunk",
        terminalId: "x",
        data: part.toString("base64"),
      })),
      { sessionUpdate: "terminal_update", terminalId: "x", command: "price", exitStatus: { exitCode: 0 } },
    ]);
    expect(toolCalls).toMatchObject([{ command: "price", output: "€!", exitCode: 0 }]);
  });
});

it("turns a whole v2 message into a delta where it extends, and a revision where it does not", () => {
  const whole = (text: string) => ({
    sessionUpdate: "agent_message",
    messageId: "m",
    content: [{ type: "text", text }],
  });
  const { events, text } = fold(v2, [
    chunk("Hel"),
    whole("Hello"),
    whole("Hello"),
    whole("Bye"),
    chunk("Next", "n"),
  ]);
  expect(events).toMatchObject([
    { text: "Hel" },
    { text: "lo" },
    { type: "revision", text: "Bye" },
    { text: "Next" },
  ]);
  expect(text).toBe("Bye\n\nNext");
});

it("keeps the longest end of a command's output that fits its limit", () => {
  const property = fc.property(fc.array(fc.string({ unit: "binary" })), fc.nat(40), (pieces, limit) => {
    const tail = new OutputTail(limit);
    for (const piece of pieces) tail.append(piece);
    const characters = Array.from(pieces.join(""));
    while (Buffer.byteLength(characters.join("")) > limit) characters.shift();
    const output = characters.join("");
    expect(tail.read()).toEqual({ output, truncated: output !== pieces.join("") });
  });
  fc.assert(property, seeded);
});
