// What the caller asked for is what runs, and what the agent sent is what the caller gets.
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { eventsOf, failureOf, folder, onWindows, open, play, start } from "./support/rig.js";
import { end, tool, toolUpdate, update } from "./support/steps.js";

describe.for([1, 2] as const)("over v%i", (protocolVersion) => {
  const options = { protocolVersion };

  it("keeps two calls that share an id, and names the one that was denied", async () => {
    const step = (command: string, status: string) => {
      const call = { toolCallId: "t", title: command, kind: "execute", rawInput: { command } };
      return [tool({ ...call, status: "pending" }), { permission: call }, toolUpdate({ status })];
    };
    const prompt = [...step("rm a", "failed"), ...step("ls", "completed"), { say: "Done" }];
    const { result } = await play(
      { protocolVersion, prompt },
      { approve: { allow: ["execute:ls"] } },
      options,
    );
    expect(result).toMatchObject({
      toolCalls: [
        { id: "t", command: "rm a", status: "failed" },
        { id: "t#2", command: "ls", status: "completed" },
      ],
      denied: [{ command: "rm a" }],
    });
  });

  it("reads the text of an embedded resource, in an answer and in a tool's output", async () => {
    const content = (text: string) => ({ type: "resource", resource: { uri: "memory:a", text } });
    const prompt = [
      tool({ status: "completed", content: [{ type: "content", content: content("Output") }] }),
      update("agent_message_chunk", { content: content("Answer") }),
    ];
    const { result } = await play({ protocolVersion, prompt }, {}, options);
    expect(result).toMatchObject({ outcome: "completed", text: "Answer", toolCalls: [{ output: "Output" }] });
  });
});

it("sends snapshots that add up to a fixed multiple of a streamed output", async () => {
  const piece = toolUpdate({ _meta: { terminal_output_delta: { terminal_id: "x", data: "x".repeat(400) } } });
  const prompt = [
    tool({ status: "in_progress" }),
    { repeat: 1000, steps: [piece] },
    toolUpdate({ status: "completed" }),
  ];
  const { events, result } = await play({ prompt });
  const sent = events.reduce(
    (sum, event) => sum + (event.type === "tool" ? (event.call.output?.length ?? 0) : 0),
    0,
  );
  expect(result.toolCalls[0]?.output).toHaveLength(400_000);
  expect(sent).toBeLessThan(10 * 400_000);
});

it("sends instructions again after a turn that was refused or failed, and after the history is cleared", async () => {
  const said = [{ say: "Ok" }];
  const prompt = [[...said, end("refusal")], [...said, { error: { code: 1, message: "No" } }], said];
  const { session, sent } = await open({ prompt }, { instructions: "Be brief." });
  for (const text of ["A", "B", "C", "D", "/clear", "E"]) await session.prompt(text).result.catch(() => {});
  const carried = sent("session/prompt").map((params) => JSON.stringify(params).includes("Be brief."));
  expect(carried).toEqual([true, true, true, false, false, true]);
});

it("takes an image's type from its bytes", async () => {
  const jpeg = Buffer.from([0xff, 0xd8, 0xff, 0xe0]);
  const cwd = folder({ "shot.png": jpeg, piped: jpeg });
  const { session, sent } = await open({ capabilities: "all" }, {}, { cwd });
  const given = { type: "image", mimeType: "image/png", data: jpeg.toString("base64") } as const;
  const attachments = [{ type: "file", path: "shot.png" }, { type: "file", path: "piped" }, given] as const;
  await session.prompt("", { attachments }).result;
  expect(sent("session/prompt")[0]?.prompt).toEqual(Array(3).fill({ ...given, mimeType: "image/jpeg" }));
});

it.skipIf(onWindows)(
  "lists the sessions of a folder behind a link, which needs rights on Windows",
  async () => {
    const [real, link] = [folder(), join(folder(), "link")];
    symlinkSync(real, link);
    const { agent } = await start({ capabilities: "all" });
    await agent.newSession({ cwd: real });
    await agent.newSession({ cwd: link });
    expect(await agent.listSessions({ cwd: link })).toHaveLength(2);
  },
);

describe("a session's settings", () => {
  it("fail to open when one keeps undoing another", async () => {
    const option = (id: string, currentValue: string) => ({
      id,
      category: id,
      currentValue,
      options: [{ value: "a" }, { value: "b" }],
    });
    const state = (model: string, mode: string) => ({
      result: { configOptions: [option("model", model), option("mode", mode)] },
    });
    const set = [
      { if: "params.configId", equals: "model", steps: [state("b", "a")], else: [state("a", "b")] },
    ];
    const { agent } = await start({
      models: ["a", "b"],
      modes: ["a", "b"],
      on: { "session/set_config_option": set },
    });
    expect((await failureOf(agent.newSession({ model: "b", mode: "b" }))).message).toContain(
      "but then reports a",
    );
  });

  it("warn when the agent cannot be told of further folders", async () => {
    const { session } = await open({}, { additionalDirectories: [folder()] });
    expect((await eventsOf(session.prompt("Go")))[0]).toMatchObject({
      level: "warning",
      text: expect.stringContaining("further folders"),
    });
  });
});

it.skipIf(onWindows)(
  "never sends a terminal login, and gives its line quoted for a POSIX shell",
  async () => {
    const method = { id: "tty", name: "Terminal", type: "terminal", args: ["log in"], env: { MODE: "a b" } };
    const script = {
      authMethods: [method],
      on: { "session/new": [{ error: { code: -32000, message: "Log in" } }] },
    };
    const { agent, sent } = await start(script, { dialect: { authMethods: ["tty"] } });
    expect((await failureOf(agent.newSession())).hint).toMatch(/MODE='a b' .* 'log in'/);
    expect((await failureOf(agent.authenticate("tty"))).code).toBe("unsupported");
    expect(sent("authenticate")).toEqual([]);
  },
);

describe("a form", () => {
  const properties = {
    count: { type: "integer", minimum: 1, maximum: 5, default: 3 },
    name: { type: "string", maxLength: 4, pattern: "^[a-z]+$" },
  };
  const form = {
    mode: "form",
    requestId: 1,
    message: "Set up",
    requestedSchema: { properties, required: ["count"] },
  };

  it("outside a session goes to the agent's handler, with its defaults and bounds", async () => {
    const given: Record<string, string>[] = [
      {},
      { count: "5", name: "ab" },
      { count: "6" },
      { name: "abcde" },
      { name: "A" },
    ];
    const on = { _ask: [{ request: "elicitation/create", params: form }, { result: "{{answer.result}}" }] };
    const { agent } = await start({ on }, { onQuestion: () => given.shift() });
    const answers = [];
    while (given.length > 0) answers.push(await agent.request("_ask"));
    expect(answers).toEqual([
      { action: "accept", content: { count: 3 } },
      { action: "accept", content: { count: 5, name: "ab" } },
      ...Array(3).fill({ action: "decline" }),
    ]);
  });
});
