import { describe, expect, it } from "vitest";
import { scriptedAgent } from "../src/index.js";
import { choosing, start } from "./client.js";

describe("a scripted agent", () => {
  it("says the prompt back, and records what it was given", async () => {
    const agent = scriptedAgent();
    const client = start({ ...agent, args: [...agent.args, "--extra"] });
    await client.open();
    expect(await client.prompt("{{pid}} stays text")).toMatchObject({ result: { stopReason: "end_turn" } });
    expect(await client.request("vendor/unknown")).toMatchObject({ error: { code: -32601 } });
    expect(client.said()).toBe("{{pid}} stays text");
    expect(agent.received("session/new")).toMatchObject([{ params: { cwd: "/workspace" } }]);
    expect(agent.launches()).toMatchObject([{ pid: client.child.pid, argv: ["--extra"] }]);
    expect(agent.running()).toEqual([client.child.pid]);

    client.child.stdin.end();
    expect(await client.ended).toEqual({ code: 0, stderr: "" });
    expect(agent.running()).toEqual([]);
  });

  it("plays successive scripts, and repeats the last", async () => {
    const failure = { code: -32000, message: "Log in" };
    const client = start(
      scriptedAgent({
        prompt: [[{ error: failure }], [{ repeat: 2, steps: [{ say: "{{text}}{{round}} " }] }]],
      }),
    );
    await client.open();
    expect((await client.prompt("a")).error).toEqual(failure);
    await client.prompt("b");
    await client.prompt("c");
    expect(client.said()).toBe("b0 b1 c0 c1 ");
  });

  it("branches on the client's answers", async () => {
    const branch = (equals: string) => ({
      if: "choice",
      equals,
      steps: [{ say: "yes " }],
      else: [{ say: "no " }],
    });
    const prompt = [{ permission: { toolCallId: "t" }, as: "choice" }, branch("deny"), branch("allow")];
    const client = start(scriptedAgent({ prompt }), choosing("deny"));
    await client.open();
    await client.prompt("Go");
    expect(client.said()).toBe("yes no ");
  });

  it("keeps sessions across processes, and forks them apart", async () => {
    const agent = scriptedAgent({ models: ["a", "b"], prompt: [{ say: "seen {{session.history.length}}" }] });
    const first = start(agent);
    await first.open();
    await first.request("session/set_config_option", {
      sessionId: "session-1",
      configId: "model",
      value: "b",
    });
    await first.prompt("One");
    first.child.kill("SIGKILL");

    const second = start(agent);
    const loaded = await second.request("session/load", { sessionId: "session-1" });
    expect(loaded.result).toMatchObject({ configOptions: [{ currentValue: "b" }] });
    await second.request("session/fork", { sessionId: "session-1", cwd: "/other" });
    await second.prompt("Two", "session-2");
    await second.prompt("Two", "session-1");
    expect(second.said()).toBe("seen 0seen 2seen 2");

    await second.request("session/delete", { sessionId: "session-1" });
    expect((await second.request("session/list")).result).toEqual({
      sessions: [{ sessionId: "session-2", cwd: "/other" }],
    });
    expect((await second.request("session/resume", { sessionId: "session-1" })).error?.code).toBe(-32002);
  });

  it("stops a flood on a cancel", async () => {
    const client = start(scriptedAgent({ prompt: [{ flood: 1e9 }, { say: "never" }] }));
    await client.open();
    const turn = client.prompt("Go");
    await client.nextLine();
    client.cancel();
    expect((await turn).result).toEqual({ stopReason: "cancelled" });
    expect(client.said()).not.toContain("never");
  });

  it("acknowledges a prompt in v2, and ends its turn with a state", async () => {
    const client = start(
      scriptedAgent({
        protocolVersion: 2,
        prompt: [{ flood: 2 }, { result: { stopReason: "refusal" } }, { exit: 0 }],
      }),
    );
    await client.open("/workspace", 2);
    expect((await client.prompt("Go")).result).toEqual({ messageId: expect.any(String) });
    await client.ended;
    expect(client.updates()).toMatchObject([
      { sessionUpdate: "user_message" },
      { state: "running" },
      { messageId: expect.any(String) },
      { messageId: expect.any(String) },
      { state: "idle", stopReason: "refusal" },
    ]);
  });

  it("names a step that it does not know", async () => {
    const client = start(scriptedAgent({ prompt: [{ shout: "Hi" } as never] }));
    await client.open();
    expect((await client.prompt("Go")).error?.message).toBe('Unknown step: {"shout":"Hi"}');
  });
});

it("serveAgent runs handlers written in code", async () => {
  const program = `import { serveAgent } from ${JSON.stringify(new URL("../dist/index.js", import.meta.url).href)};
    serveAgent({ on: {
      "session/prompt": async (call) => call.say((await call.request("vendor/ask")).result.word),
      "vendor/fail": () => { throw { code: 7, message: "No", data: [1] }; },
    } });`;
  const client = start({ command: process.execPath, args: ["--input-type=module", "-e", program] }, () => ({
    word: "heron",
  }));
  await client.open();
  await client.prompt("Go");
  expect(client.said()).toBe("heron");
  expect((await client.request("vendor/fail")).error).toEqual({ code: 7, message: "No", data: [1] });
});
