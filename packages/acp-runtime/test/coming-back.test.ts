import type { AgentScript } from "@rollcall/acp-testkit";
import { describe, expect, it, vi } from "vitest";
import { collect, header, lines, rig, turnRecords } from "./rig.js";

const answering = [{ say: "Answer of launch {{launch}}" }];
const internalError = { error: { code: -32603, message: "Internal error" } };

/** One turn, then the conversation opened afresh and a second turn. */
async function twoTurns(script: AgentScript) {
  const setup = rig({ prompt: answering, ...script });
  const first = await setup.open();
  await first.prompt("First question").result;
  await first.close();
  const heard: unknown[] = [];
  const conversation = await setup.runtime.open("s", { onEvent: (event) => heard.push(event) });
  const events = await collect(conversation.prompt("Second question"));
  return { ...setup, conversation, events, heard };
}

/** A conversation with one stored turn, and no session that holds it. */
async function owingReplay(script: AgentScript) {
  const setup = rig({ capabilities: "all", ...script });
  setup.writeLog(lines(header, ...turnRecords("Old question", "Old answer")));
  return { ...setup, conversation: await setup.open() };
}

describe("coming back", () => {
  it("resumes where it can, and says so", async () => {
    const { agent, events, prompts, conversation } = await twoTurns({ capabilities: "all" });
    expect(agent.received("session/resume")).toMatchObject([{ params: { sessionId: "session-1" } }]);
    expect(prompts()).toEqual(["First question", "Second question"]);
    expect(events[0]).toMatchObject({
      type: "notice",
      text: "Continuing s by resume",
      raw: { via: "resume" },
    });
    expect(conversation.continuation).toEqual({ via: "resume", reasons: [] });
  });

  it("loads next, and neither shows nor stores the replayed history again", async () => {
    const { events, heard, runtime, conversation } = await twoTurns({ capabilities: ["loadSession"] });
    expect(conversation.continuation).toEqual({ via: "load", reasons: ["resume is not offered"] });
    expect(JSON.stringify([events, heard])).not.toContain("launch 1");
    const { turns } = await runtime.read("s");
    expect(turns.map(({ entries }) => entries)).toMatchObject([
      [{ text: "Answer of launch 1" }],
      [{ text: "Answer of launch 2" }],
    ]);
  });

  it.each<[string, AgentScript, string]>([
    ["offers neither", {}, "load is not offered"],
    [
      "refuses both",
      { capabilities: "all", on: { "session/resume": [internalError], "session/load": [internalError] } },
      "load failed",
    ],
    [
      "loads nothing",
      { capabilities: ["loadSession"], on: { "session/load": [{ result: {} }] } },
      "did not show any history",
    ],
    [
      "dies on resuming",
      { capabilities: ["resume"], on: { "session/resume": [{ exit: 3 }] } },
      "resume failed",
    ],
  ])("replays the log, with the reason, when the agent %s", async (_, script, reason) => {
    const { events, prompts, runtime } = await twoTurns(script);
    expect(events[0]).toMatchObject({
      type: "notice",
      level: "warning",
      text: expect.stringContaining(reason),
    });
    expect(prompts()[1]).toMatch(/First question.*Answer of launch 1.*<\/history>\n\nSecond question$/s);
    expect((await runtime.read("s")).turns.map(({ prompt }) => prompt)).toEqual([
      "First question",
      "Second question",
    ]);
  });

  const shown = (role: string, text: string) => ({
    update: { sessionUpdate: `${role}_message_chunk`, content: { type: "text", text } },
  });
  const upToLastPrompt = [shown("user", "One"), shown("agent", "Done"), shown("user", "Two"), { result: {} }];

  it.each([
    ["load", "kept", {}],
    ["replay", "lost the end of", { "session/load": upToLastPrompt }],
  ])("goes by %s after a kill, when the agent %s the last turn", async (via, _, on) => {
    const { open } = rig({ capabilities: "all", prompt: [{ say: "Done" }], on });
    const conversation = await open();
    await conversation.prompt("One").result;
    await conversation.prompt("Two").result;
    process.kill(Number(conversation.pid), "SIGKILL");
    await vi.waitFor(() => expect(conversation.warm).toBe(false), { timeout: 30_000 });
    await conversation.start();
    expect(conversation.continuation?.via).toBe(via);
  });

  it.each(["SIGKILL", "SIGTERM"])("takes no release for orderly that a %s has overtaken", async (signal) => {
    const on = { "session/load": upToLastPrompt };
    const { open } = rig({ capabilities: "all", prompt: [{ say: "Done" }], on });
    const conversation = await open();
    await conversation.prompt("One").result;
    await conversation.prompt("Two").result;
    process.kill(Number(conversation.pid), signal);
    await conversation.release();
    await conversation.start();
    expect(conversation.continuation?.via).toBe("replay");
  });

  it("does not give up a session for want of a login", async () => {
    const login = { error: { code: -32000, message: "Authentication required" } };
    const { open, agent } = rig({ capabilities: "all", on: { "session/resume": [login] } });
    const conversation = await open();
    await conversation.prompt("One").result;
    await conversation.release();
    await expect(conversation.prompt("Two").result).rejects.toMatchObject({ code: "auth-required" });
    expect(agent.received("session/new")).toHaveLength(1);
    expect(agent.running()).toEqual([]);
  });

  it("sends a replay once, and resumes that session from then on", async () => {
    const { conversation, prompts } = await owingReplay({});
    await conversation.prompt("One").result;
    await conversation.prompt("Two").result;
    await conversation.release();
    await conversation.prompt("Three").result;
    expect(prompts()).toEqual([expect.stringContaining("Old answer"), "Two", "Three"]);
    expect(conversation.continuation?.via).toBe("resume");
  });

  it("sends a slash command alone, which does not use up the replay, here or in a later process", async () => {
    const { conversation, prompts } = await owingReplay({});
    const events = await collect(conversation.prompt("/status"));
    expect(events[1]).toMatchObject({ type: "notice", text: expect.stringContaining("alone") });
    await conversation.release();
    await conversation.prompt("/compact now").result;
    await conversation.prompt("/usr/bin/env is missing").result;
    expect(prompts()).toEqual(["/status", "/compact now", expect.stringContaining("Old answer")]);
  });

  it.each<[string, AgentScript["prompt"]]>([
    ["failed", [internalError]],
    ["was empty", [{ result: { stopReason: "end_turn" } }]],
  ])("replays into a fresh session when the turn that bore the replay %s", async (_, steps) => {
    const prompt = [{ if: "launch", equals: 1, steps, else: answering }] as AgentScript["prompt"];
    const { conversation, agent, prompts } = await owingReplay({ prompt });
    await Promise.allSettled([conversation.prompt("Lost question").result]);
    await conversation.prompt("Again").result;
    expect(agent.received("session/new")).toHaveLength(2);
    expect(prompts()[1]).toMatch(/Old answer.*Lost question.*Again$/s);
  });

  it("does not resume a session whose first turn failed", async () => {
    const { open, agent, prompts } = rig({
      capabilities: "all",
      prompt: [{ if: "launch", equals: 1, steps: [internalError], else: answering }],
    });
    const conversation = await open();
    await expect(conversation.prompt("The task").result).rejects.toMatchObject({ name: "TurnError" });
    await conversation.release();
    await conversation.prompt("Try again").result;
    expect(agent.received("session/resume")).toEqual([]);
    expect(prompts()[1]).toContain("The task");
  });
});

describe("settings", () => {
  const choosing: AgentScript = {
    models: ["small", "large"],
    modes: ["ask", "plan"],
    prompt: [{ say: "{{session.settings.model}} {{session.settings.mode}}" }],
  };

  it("carry on into a fresh session, but for a choice that failed", async () => {
    const { open, runtime, prompts } = rig(choosing);
    const first = await open("s", { model: "large", instructions: "Be brief." });
    await first.prompt("One").result;
    await first.configure({ mode: "plan" });
    await expect(first.configure({ model: "absent" })).rejects.toThrow(/small/);
    await first.close();
    expect((await (await runtime.open("s")).prompt("Two").result).text).toBe("large plan");
    expect(prompts()[1]).toMatch(/^Be brief/);
  });

  it("do not force a mode that the agent has left", async () => {
    const leave = { update: { sessionUpdate: "current_mode_update", currentModeId: "ask" } };
    const { open, runtime } = rig({ ...choosing, prompt: [leave, { say: "Planned" }] });
    await (await open("s", { model: "large", mode: "plan" })).prompt("One").result;
    expect((await runtime.read("s")).settings).toEqual({ model: "large" });
  });

  it("keep the endpoint, so that the conversation does not go on at the vendor's by omission", async () => {
    const { engine, newRuntime } = rig({ prompt: [{ say: "{{env.SERVER}}" }] });
    const launch: typeof engine.launch = ({ endpoint }) => ({
      env: { SERVER: `${endpoint?.url} ${endpoint?.model}` },
    });
    const runtime = newRuntime({ engines: [{ ...engine, takes: { apis: ["messages"] }, launch }] });
    const endpoint = { url: "http://127.0.0.1:9/v1", model: "local" };
    const first = await runtime.open("s", { engine: "scripted", launch: { endpoint } });
    await first.prompt("One").result;
    await first.close();
    expect((await (await runtime.open("s")).prompt("Two").result).text).toBe("http://127.0.0.1:9/v1 local");
  });

  it("keep no endpoint's query, and go on only when it is given again", async () => {
    const { engine, newRuntime } = rig({ prompt: [{ say: "{{env.SERVER}}" }] });
    const launch: typeof engine.launch = ({ endpoint }) => ({ env: { SERVER: `${endpoint?.model}` } });
    const runtime = newRuntime({ engines: [{ ...engine, takes: { apis: ["messages"] }, launch }] });
    const url = "http://127.0.0.1:9/@v1?code=hunter2";
    const first = await runtime.open("s", {
      engine: "scripted",
      launch: { endpoint: { url, model: "local" } },
    });
    await first.prompt("One").result;
    await first.close();
    expect((await runtime.read("s")).settings.endpoint?.url).toBe("http://127.0.0.1:9/@v1?***");

    await runtime.fork("s", "copy", { replay: true });
    for (const name of ["s", "copy"]) {
      const bare = await runtime.open(name);
      await expect(bare.prompt("Two").result).rejects.toMatchObject({ code: "invalid-option" });
      await bare.close();
      const again = await runtime.open(name, { launch: { endpoint: { url } } });
      expect((await again.prompt("Three").result).text).toBe("local");
    }
  });

  it("refuse another engine, folder or host", async () => {
    const { runtime, writeLog, stateDir } = rig();
    writeLog(lines(header));
    for (const moved of [{ engine: "other" }, { cwd: stateDir }, { host: "box" }]) {
      await expect(runtime.open("s", moved)).rejects.toMatchObject({ code: "conversation-mismatch" });
    }
    await expect(runtime.open("s", { cwd: `${header.cwd}/.` })).resolves.toMatchObject({
      engine: "scripted",
    });
  });
});

describe("a command that clears the history", () => {
  const answering = [{ if: "text", equals: "/clear", steps: [], else: [{ say: "Noted" }] }];

  it.each([
    ["its own session", ["resume"] as const, "resume"],
    ["a replay", [], "replay"],
  ])("leaves what came before it out of %s", async (_, capabilities, via) => {
    const { newRuntime, engine, agent, prompts } = rig({ capabilities, prompt: answering });
    const runtime = newRuntime({ engines: [{ ...engine, clearCommands: ["clear"] }] });
    const conversation = await runtime.open("s", { engine: "scripted" });
    await conversation.prompt("ALPHA").result;
    expect(await collect(conversation.prompt("/clear"))).toEqual([]);
    await conversation.prompt("BRAVO").result;
    const sessionOfBravo = conversation.session?.id;
    await conversation.release();
    await conversation.prompt("CHARLIE").result;
    expect(conversation.continuation?.via).toBe(via);
    expect(agent.received("session/new").length).toBeGreaterThan(1);
    expect(agent.received("session/resume").map(({ params }) => params?.sessionId)).toEqual(
      via === "resume" ? [sessionOfBravo] : [],
    );
    expect(prompts().slice(2)).toEqual([
      "BRAVO",
      expect.stringMatching(via === "resume" ? /^CHARLIE$/ : /^(?!.*ALPHA).*BRAVO/s),
    ]);
  });

  it("gets a warning from an agent that neither lists nor answers it", async () => {
    const turn = (await rig({ prompt: answering }).open()).prompt("/clear");
    expect(await collect(turn)).toMatchObject([
      { level: "warning", text: expect.stringContaining("done nothing") },
    ]);
  });
});

it("tells a turn of the restart for its new deny rule, also when it changes the model", async () => {
  const conversation = await rig({ capabilities: "all", models: ["small", "large"] }).open();
  await conversation.prompt("One").result;
  const turn = conversation.prompt("Two", { deny: ["read:.env"], settings: { model: "large" } });
  const notices: string[] = [];
  for await (const event of turn) if (event.type === "notice") notices.push(event.text);
  expect(notices).toEqual([expect.stringContaining("Continuing")]);
});
