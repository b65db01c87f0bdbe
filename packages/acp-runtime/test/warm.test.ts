import { connect } from "@rollcall/acp-client";
import { execa } from "execa";
import { describe, expect, it, vi } from "vitest";
import type { Conversation } from "../src/index.js";
import { collect, rig, whenSpeaking } from "./rig.js";

const patiently = { timeout: 30_000 };
const stalling = [
  { say: "{{text}}" },
  { if: "text", equals: "Stall", steps: [{ waitFor: "session/cancel" }] },
];

describe("the warm agent", () => {
  it("serves queued prompts in order, and is replaced when its launch settings change", async () => {
    const { open, agent } = rig({ capabilities: "all", prompt: [{ say: "{{text}} {{env.COLOUR}}" }] });
    const conversation = await open("s", { launch: { env: { COLOUR: "red" } } });
    const turns = [conversation.prompt("a"), conversation.prompt("b")];
    await conversation.configure({ launch: { env: { COLOUR: "red" } }, approve: "all" });
    turns.push(conversation.prompt("c"));
    await conversation.configure({ launch: { env: { COLOUR: "blue" } } });
    turns.push(conversation.prompt("d"));
    const results = await Promise.all(turns.map(({ result }) => result));
    expect(results.map(({ text }) => text)).toEqual(["a red", "b red", "c red", "d blue"]);
    expect(agent.launches()).toHaveLength(2);
    expect(agent.running()).toHaveLength(1);
  });

  it("takes new handlers without being replaced", async () => {
    const edit = { permission: { toolCallId: "t", title: "Edit", kind: "edit" } };
    const { open, agent } = rig({ prompt: [edit, { say: "{{answer}}" }] });
    const conversation = await open();
    const decided = async () =>
      (await collect(conversation.prompt("Go"))).find(({ type }) => type === "permission");
    expect(await decided()).toMatchObject({ decision: "deny", by: "policy" });
    await conversation.configure({ onPermission: () => "allow", onQuestion: () => undefined, onEvent() {} });
    expect(await decided()).toMatchObject({ decision: "allow", by: "handler" });
    await conversation.configure({ onPermission: () => "deny" });
    expect(await decided()).toMatchObject({ decision: "deny", by: "handler" });
    expect(agent.launches()).toHaveLength(1);
  });

  it("is released when idle, and comes back", async () => {
    const { open, agent } = rig({ capabilities: "all" }, { idleMs: 1 });
    const conversation = await open();
    await conversation.prompt("One").result;
    await vi.waitFor(() => expect(agent.running()).toEqual([]), patiently);
    expect(conversation.warm).toBe(false);
    await conversation.prompt("Two").result;
    expect(conversation.continuation?.via).toBe("resume");
  });

  it("comes back after dying in a turn, which keeps what it had said", async () => {
    const dying = [{ say: "{{text}}" }, { if: "text", equals: "Die", steps: [{ exit: 3 }] }];
    const { open, runtime } = rig({ capabilities: "all", prompt: dying });
    const conversation = await open();
    await conversation.prompt("One").result;
    await expect(collect(conversation.prompt("Die"))).rejects.toMatchObject({
      code: "exited",
      partial: { text: "Die" },
    });
    await conversation.prompt("Three").result;
    expect((await runtime.read("s")).turns).toMatchObject([
      { outcome: "completed" },
      { outcome: "failed", entries: [{ text: "Die" }], error: { code: "exited" } },
      { outcome: "completed" },
    ]);
  });

  it("gives way past maxWarm, least lately used first, and never in a turn", async () => {
    const { open } = rig({ prompt: stalling }, { maxWarm: 2, idleMs: 0 });
    const [busy, older, newer] = [await open("busy"), await open("older"), await open("newer")];
    const { turn } = await whenSpeaking((onEvent) => busy.prompt("Stall", { onEvent }));
    await older.prompt("One").result;
    await newer.prompt("One").result;
    expect([busy.warm, older.warm, newer.warm]).toEqual([true, false, true]);
    turn.cancel();
    expect((await turn.result).outcome).toBe("cancelled");
  });

  it("keeps Node alive by no timer", async () => {
    const { stateDir, engine } = rig();
    const program = `
      import { createRuntime } from ${JSON.stringify(new URL("../dist/index.js", import.meta.url))};
      const runtime = createRuntime({ ...${JSON.stringify({ stateDir, engines: [engine] })}, idleMs: 3_600_000 });
      const conversation = await runtime.open("s", { engine: "scripted" });
      await conversation.prompt("One").result;
      console.log(process.getActiveResourcesInfo().includes("Timeout"));
      process.kill(conversation.pid);`;
    expect((await execa(process.execPath, ["--input-type=module", "-e", program])).stdout).toBe("false");
  });
});

describe("a conversation's turn", () => {
  it("is cancelled at once while it waits, and is never sent", async () => {
    const { open, prompts } = rig({ prompt: stalling });
    const conversation = await open();
    const { turn } = await whenSpeaking((onEvent) => conversation.prompt("Stall", { onEvent }));
    const waiting = conversation.prompt("Never");
    waiting.cancel();
    expect((await waiting.result).outcome).toBe("cancelled");
    await conversation.close();
    expect((await turn.result).outcome).toBe("cancelled");
    expect(prompts()).toEqual(["Stall"]);
    await expect(conversation.prompt("Late").result).rejects.toMatchObject({ code: "closed" });
  });

  it("is cancelled while its agent starts, and leaves nothing", async () => {
    const { open, agent, runtime } = rig({ on: { "session/new": [{ hang: true }] } });
    const conversation = await open();
    const turn = conversation.prompt("One");
    await vi.waitFor(() => expect(agent.received("session/new")).toHaveLength(1), patiently);
    turn.cancel();
    expect((await turn.result).outcome).toBe("cancelled");
    expect(agent.running()).toEqual([]);
    await conversation.close();
    expect(await runtime.list()).toEqual([]);
  });

  it("gives a slow reader every event, and goes on when the reader leaves", async () => {
    const { open } = rig({ prompt: [{ flood: 5000, text: "x" }] });
    const conversation = await open();
    let count = 0;
    for await (const _ of conversation.prompt("One"))
      if (++count % 100 === 0) await new Promise(setImmediate);
    expect(count).toBe(5000);
    const left = conversation.prompt("Two");
    for await (const _ of left) break;
    expect((await left.result).text).toHaveLength(5000);
  });

  it("takes a change of policy in its middle", async () => {
    const edit = { permission: { toolCallId: "t", title: "Edit", kind: "edit" } };
    const { open } = rig({ prompt: [edit, { say: "{{answer}} " }, edit, { say: "{{answer}}" }] });
    const onPermission = () => conversation.configure({ approve: "all" }).then(() => "deny" as const);
    const conversation: Conversation = await open("s", { approve: "none", onPermission });
    expect((await conversation.prompt("One").result).text).toMatch(/^deny\s+allow$/);
  });

  it("starts its agent through the caller's connect, with the stored host", async () => {
    const { newRuntime, engine, stateDir } = rig();
    const hosts: unknown[] = [];
    const runtime = newRuntime({
      engines: async () => engine,
      connect: (profile, options, { host }) => (
        hosts.push(host), connect({ ...options, command: profile.command, args: profile.args })
      ),
    });
    const first = await runtime.open("s", { engine: "scripted", host: "box", cwd: stateDir });
    await first.prompt("One").result;
    await first.close();
    await (await runtime.open("s")).start();
    expect(hosts).toEqual(["box", "box"]);
  });
});

it.each(["maxwarm", "sandbox"])("a runtime refuses the option %s, which it would drop", (name) => {
  expect(() => rig({}, { [name]: true })).toThrow(`\`${name}\` is not an option of a runtime`);
});
