import { statSync } from "node:fs";
import { dirname } from "node:path";
import { describe, expect, it } from "vitest";
import { rig } from "./rig.js";

const tool = (fields: object) => ({
  update: { sessionUpdate: "tool_call_update", toolCallId: "t", ...fields },
});
const output = (text: string) => ({ content: [{ type: "content", content: { type: "text", text } }] });

describe("the log", () => {
  it("holds a whole turn, folded, by the time that its result resolves", async () => {
    const { open, log } = rig({
      prompt: [
        { think: "Let me " },
        { think: "look" },
        {
          update: {
            sessionUpdate: "tool_call",
            toolCallId: "t",
            title: "List",
            kind: "execute",
            rawInput: { command: "ls" },
          },
        },
        tool({ status: "in_progress", ...output("a") }),
        tool({ status: "completed", ...output("a b") }),
        { say: "Two " },
        { say: "files" },
      ],
    });
    const attachments = [{ type: "link", uri: "https://example.com/spec" }] as const;
    await (await open()).prompt("What is here?", { attachments, collect: false }).result;
    expect(
      log()
        .trimEnd()
        .split("\n")
        .map((line) => JSON.parse(line)),
    ).toMatchObject([
      { type: "conversation", format: 1, engine: "scripted", cwd: process.cwd() },
      { type: "queued", id: "t1", text: "What is here?" },
      { type: "session", via: "new", id: "session-1" },
      { type: "prompt", text: "What is here?", attachments: ["https://example.com/spec"] },
      { type: "thought", text: "Let me look" },
      { type: "tool", call: { status: "completed", input: { command: "ls" }, output: "a b" } },
      { type: "text", text: "Two files" },
      { type: "end", outcome: "completed" },
    ]);
  });

  it("adds what comes after a turn's end to that turn", async () => {
    const { open, runtime } = rig({
      prompt: [{ say: "hel" }, { result: { stopReason: "end_turn" } }, { sleep: 50 }, { say: "lo" }],
    });
    let heard: (value: unknown) => void = () => {};
    const late = new Promise((resolve) => (heard = resolve));
    const listen = (event: { type: string; text?: string }) => event.text === "lo" && heard(event);
    const conversation = await open("s", { onEvent: listen });
    await conversation.prompt("One", { onEvent: listen }).result;
    await late;
    await conversation.close();
    const entries = (await runtime.read("s")).turns[0]?.entries ?? [];
    expect(entries.map((entry) => ("text" in entry ? entry.text : "")).join("")).toBe("hello");
  });

  it("holds no credential, wherever one turns up", async () => {
    const secrets = [
      "given-key-1234",
      "env-token-5678",
      "header-token-9012",
      "mcp-token-3456",
      `ghp_${"a1".repeat(18)}`,
    ];
    const all = secrets.join(" ");
    const { engine, newRuntime, log } = rig({
      capabilities: "all",
      prompt: [
        { say: "given-k" },
        { say: "ey-1234" },
        tool({ title: all, status: "failed", rawInput: { [all]: [all] }, ...output(all) }),
        { think: all },
        { error: { code: -32603, message: all } },
      ],
    });
    const runtime = newRuntime({ engines: [{ ...engine, takes: { apiKey: true }, launch: () => ({}) }] });
    const conversation = await runtime.open("s", {
      engine: "scripted",
      instructions: all,
      launch: { apiKey: secrets[0], env: { MY_TOKEN: secrets[1], PLAIN: "plain-value" } },
      mcpServers: [
        {
          name: "web",
          type: "http",
          url: "http://127.0.0.1:9",
          headers: { Authorization: `Bearer ${secrets[2]}` },
        },
        { name: "local", command: "server", env: { API_KEY: String(secrets[3]) } },
      ],
    });
    await expect(conversation.prompt(`Use ${all} and npm_config_global_prefix`).result).rejects.toMatchObject(
      { code: "agent-error" },
    );
    expect([...secrets, "plain-value"].filter((secret) => log().includes(secret))).toEqual([]);
    expect(log()).toContain("Use *** *** *** *** *** and npm_config_global_prefix");
  });

  it.skipIf(process.platform === "win32")("is for its owner alone (POSIX modes)", async () => {
    const { open, pathOf } = rig();
    await (await open()).prompt("One").result;
    expect(statSync(pathOf("s")).mode & 0o777).toBe(0o600);
    expect(statSync(dirname(pathOf("s"))).mode & 0o777).toBe(0o700);
  });

  it("is not created for an agent that does not start", async () => {
    const { open, files } = rig();
    const conversation = await open("s", { launch: { bin: "no-such-agent-anywhere" } });
    await expect(conversation.prompt("One").result).rejects.toMatchObject({ code: "not-installed" });
    await conversation.close();
    expect(files()).toEqual([]);
  });
});
