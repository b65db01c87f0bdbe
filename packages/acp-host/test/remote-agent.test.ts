import { readFileSync } from "node:fs";
import { join } from "node:path";
import { type AgentEvent, connect, RpcError, type Session, TurnError } from "@rollcall/acp-client";
import type { AgentScript } from "@rollcall/acp-testkit";
import type { EngineOptions } from "@rollcall/engine-profiles";
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from "vitest";
import { connectHost, type Host } from "../src/index.js";
import { failureOf, patiently, scratch } from "./support/scratch.js";
import { scriptedEngine } from "./support/start-host.js";

let host: Host;
beforeAll(async () => {
  host = await connectHost({ config: false });
});
afterAll(() => host.close());

async function start(script: AgentScript, options?: Parameters<Host["connect"]>[1]) {
  const { scripted, engine } = scriptedEngine(script);
  const agent = await host.connect(engine, options);
  onTestFinished(() => agent.close());
  return { scripted, agent };
}

const edit = { toolCallId: "t", title: "Edit", kind: "edit" };

it("gives the same facts, events, result and state as a local agent", async () => {
  const script: AgentScript = {
    capabilities: "all",
    models: ["small", "large"],
    modes: ["ask", "plan"],
    prompt: [
      { think: "Hm" },
      { say: "One" },
      { update: { sessionUpdate: "tool_call", ...edit, status: "pending" } },
      { permission: edit },
      { update: { sessionUpdate: "usage_update", used: 5, size: 9 } },
      { update: { sessionUpdate: "available_commands_update", availableCommands: [{ name: "x" }] } },
      { say: "{{answer}} on {{session.settings.model}}" },
    ],
  };
  const cwd = scratch();
  const observe = async (agent: Awaited<ReturnType<typeof connect>>) => {
    const session = await agent.newSession({ cwd, model: "large", onPermission: () => "allow" });
    await session.setMode("plan");
    const turn = session.prompt("Go");
    const events = [];
    for await (const event of turn) events.push(event);
    const { model, models, mode, modes, config, commands, usage, approve } = session;
    const { info, capabilities, protocolVersion, authMethods, raw } = agent;
    await agent.close();
    const state = { model, models, mode, modes, config, commands, usage, approve, cwd: session.cwd };
    return {
      info,
      capabilities,
      protocolVersion,
      authMethods,
      raw,
      events,
      state,
      result: await turn.result,
    };
  };
  const remote = await observe(await host.connect(scriptedEngine(script).engine));
  expect(remote).toEqual(await observe(await connect(scriptedEngine(script).engine)));
  expect(remote.result.text).toBe("One\n\nallow on large");
  expect(remote.state).toMatchObject({ mode: "plan", usage: { contextUsed: 5 }, commands: [{ name: "x" }] });
});

it("carries prompts, paths, arguments, variables and files intact, and runs the bridges there", async () => {
  const awkward = `a "b" 'c' $HOME \\ \`d\` ; é`;
  const folder = scratch({ "it's a folder/.keep": "", "note one.txt": "From here" });
  const cwd = join(folder, "it's a folder");
  const { scripted, engine } = scriptedEngine({
    capabilities: "all",
    prompt: [
      {
        request: "fs/write_text_file",
        params: { sessionId: "{{sessionId}}", path: "{{session.cwd}}/out.txt", content: awkward },
      },
    ],
  });
  const env = { AWKWARD: awkward, HOME: undefined };
  const agent = await host.connect(engine, { cwd, env, args: [...engine.args, awkward] });
  const attachments = [{ type: "file", path: join(folder, "note one.txt") } as const];
  await (await agent.newSession({ approve: "edits" })).prompt(`${awkward}\n`, { attachments }).result;
  await agent.close();

  expect(scripted.launches()).toMatchObject([
    { cwd, argv: expect.arrayContaining([awkward]), env: { AWKWARD: awkward } },
  ]);
  expect(scripted.launches()[0]?.env).not.toHaveProperty("HOME");
  expect(scripted.received("session/prompt")[0]?.params).toMatchObject({
    prompt: [
      { text: `${awkward}\n` },
      { resource: { text: "From here", uri: expect.stringMatching(/note%20one.txt$/) } },
    ],
  });
  expect(readFileSync(join(cwd, "out.txt"), "utf8")).toBe(awkward);
  expect(scripted.running()).toEqual([]);
});

it("loads, resumes, forks, lists and deletes sessions", async () => {
  const { agent } = await start({ capabilities: "all" });
  const first = await agent.newSession();
  await first.prompt("Remember").result;
  await first.close();

  const history: AgentEvent[] = [];
  const loaded = await agent.loadSession(first.id, { onEvent: (event) => void history.push(event) });
  expect(history).toContainEqual(expect.objectContaining({ type: "text", text: "Remember", replay: true }));
  expect(loaded.replayed).toBeGreaterThan(0);
  await loaded.close();

  expect((await agent.resumeSession(first.id)).id).toBe(first.id);
  const fork = await agent.forkSession(first.id);
  await agent.deleteSession(first.id);
  expect((await agent.listSessions()).map(({ id }) => id)).toEqual([fork.id]);
});

it("relays raw calls, custom handlers, noise and the tap", async () => {
  const seen: unknown[] = [];
  const frames: unknown[] = [];
  const steps = [
    { raw: "hello\n" },
    { notify: "_note", params: { n: 1 } },
    { request: "_no" },
    { result: "{{answer.error}}" },
  ];
  const { agent } = await start(
    { on: { _ask: steps } },
    {
      tap: ({ frame }) => frames.push(frame),
      onNoise: (text) => seen.push(text),
      notifications: { _note: (params) => seen.push(params) },
      requests: { _no: () => Promise.reject(new RpcError(-32001, "No")) },
    },
  );
  expect(await agent.request("_ask")).toMatchObject({ code: -32001, message: "No" });
  expect(seen).toEqual(["hello", { n: 1 }]);
  expect(frames[0]).toMatchObject({ method: "initialize" });
});

it.for(["probe", "diagnose"] as const)("calls the handlers that %s was given", async (method) => {
  const seen: unknown[] = [];
  const frames: unknown[] = [];
  const initialize = [{ raw: "hello\n" }, { result: { protocolVersion: 1 } }];
  const { engine } = scriptedEngine({ on: { initialize } });
  const options: EngineOptions = {
    tap: ({ frame }) => frames.push(frame),
    onNoise: (text) => seen.push(text),
  };
  await host[method](engine, options);
  expect(seen).toEqual(["hello"]);
  expect(frames[0]).toMatchObject({ method: "initialize" });
});

describe("permissions and questions", () => {
  it("brings back a form that belongs to no session", async () => {
    const requestedSchema = { type: "object", properties: { code: { type: "string" } } };
    const params = { mode: "form", message: "Your code?", requestedSchema };
    const on = { _ask: [{ request: "elicitation/create", params }, { result: "{{answer.result}}" }] };
    const { agent } = await start({ on }, { onQuestion: () => ({ code: "1234" }) });
    expect(await agent.request("_ask")).toEqual({ action: "accept", content: { code: "1234" } });
    expect(await (await start({ on })).agent.request("_ask")).toEqual({ action: "decline" });
  });

  it("reads the policy afresh, and denies without a handler", async () => {
    const { agent } = await start({ prompt: [{ permission: edit }, { say: "{{answer}}" }] });
    const session = await agent.newSession();
    expect((await session.prompt("1").result).text).toBe("deny");
    session.approve = "all";
    expect((await session.prompt("2").result).text).toBe("allow");
  });

  it("applies a rule that was added to the policy in place, from the next prompt", async () => {
    const { agent } = await start({ prompt: [{ permission: edit }, { say: "{{answer}}" }] });
    const deny: string[] = [];
    const session = await agent.newSession({ approve: { allow: ["all"], deny } });
    expect((await session.prompt("1").result).text).toBe("allow");
    deny.push("edit");
    expect((await session.prompt("2").result).text).toBe("deny");
    deny.push("no-such-kind");
    await expect(session.prompt("3").result).rejects.toMatchObject({ code: "invalid-option" });
  });

  it("brings a question back to us", async () => {
    const options = ["red", "blue"].map((optionId) => ({ optionId, name: optionId, kind: "allow_once" }));
    const { agent } = await start({ prompt: [{ permission: edit, options }, { say: "{{answer}}" }] });
    const session = await agent.newSession({
      onQuestion: ({ questions }) => ({ [questions[0]?.id ?? ""]: "blue" }),
    });
    expect((await session.prompt("Which?").result).text).toBe("blue");
  });

  it("sends no prompt whose signal has fired already", async () => {
    const { agent } = await start({ prompt: [[{ say: "First" }], [{ say: "Second" }]] });
    const session = await agent.newSession();
    const unsent = session.prompt("Never", {
      signal: AbortSignal.abort(),
      attachments: [{ type: "file", path: "absent" }],
    });
    expect((await unsent.result).outcome).toBe("cancelled");
    expect((await session.prompt("Go").result).text).toBe("First");
  });

  it("withdraws an open request when the turn is cancelled, and the next turn works", async () => {
    const { agent } = await start({ on: { "session/prompt": [[{ permission: edit }], [{ say: "Next" }]] } });
    const cancel = new AbortController();
    let request: AbortSignal | undefined;
    const session = await agent.newSession({
      onPermission: (_, { signal }) => {
        request = signal;
        cancel.abort();
        return new Promise(() => {});
      },
    });
    expect((await session.prompt("Go", { signal: cancel.signal }).result).outcome).toBe("cancelled");
    expect(request?.aborted).toBe(true);
    expect((await session.prompt("Again").result).text).toBe("Next");
    expect((await session.prompt("Never", { signal: cancel.signal }).result).outcome).toBe("cancelled");
  });
});

describe("a slow consumer", () => {
  const total = 20_000;
  const flood = { prompt: [{ flood: total, text: "x" }] };
  async function flooding() {
    const counter = { frames: 0 };
    const { agent } = await start(flood, { tap: () => counter.frames++ });
    return { counter, session: await agent.newSession() };
  }
  /** Takes a whole turn on another agent, which shows that the connection itself is not held. */
  async function meanwhile() {
    const other: Session = await (await start(flood)).agent.newSession();
    expect((await other.prompt("Go").result).text).toHaveLength(total);
  }

  it("holds its own agent back, and loses nothing", async () => {
    const { counter, session } = await flooding();
    let taken = 0;
    for await (const _ of session.prompt("Go")) {
      if (taken++ > 0) continue;
      await meanwhile();
      expect(counter.frames).toBeLessThan(total / 4);
    }
    expect(taken).toBe(total);
  });

  it("holds it back by a listener's promise, and can still cancel", async () => {
    const { counter, session } = await flooding();
    const turn = session.prompt("Go", { onEvent: () => new Promise(() => {}) });
    const { result } = turn;
    await meanwhile();
    expect(counter.frames).toBeLessThan(total / 4);
    turn.cancel();
    expect((await result).outcome).toBe("cancelled");
  });

  it("lets the turn finish after leaving the loop", async () => {
    const turn = (await flooding()).session.prompt("Go");
    for await (const _ of turn) break;
    expect((await turn.result).text).toHaveLength(total);
  });
});

describe("failures keep their codes", () => {
  it("a crash has its status, its stderr and the partial result, without the key", async () => {
    const key = "sk-0123456789abcdef";
    const steps = [{ say: "So far" }, { stderr: "bad {{env.MY_API_KEY}}" }, { exit: 3 }];
    const { agent } = await start({ prompt: steps }, { env: { MY_API_KEY: key } });
    const session = await agent.newSession();
    const error = await failureOf(async () => {
      for await (const _ of session.prompt("Go"));
    });
    expect(error).toBeInstanceOf(TurnError);
    expect(error).toMatchObject({ code: "exited", exit: { code: 3 }, partial: { text: "So far" } });
    expect(error.stderr).toContain("bad");
    expect(JSON.stringify(error)).not.toContain(key);
    expect((await agent.closed).code).toBe("exited");
    expect((await failureOf(agent.newSession())).code).toBe("exited");
  });

  it("for what is missing, refused or not offered", async () => {
    const codeOf = async (work: Promise<unknown>) => (await failureOf(work)).code;
    expect(await codeOf(host.connect({ command: "no-such-agent" }))).toBe("not-installed");
    expect(await codeOf(host.connect("no-such-engine"))).toBe("unknown-engine");
    expect(await codeOf(host.connect("kimi", { spawn: () => Promise.reject(new Error()) }))).toBe(
      "unsupported",
    );

    const { agent } = await start({
      models: ["only"],
      prompt: [{ error: { code: -32000, message: "Log in" } }],
    });
    const session = await agent.newSession();
    expect(await codeOf(session.setModel("other"))).toBe("invalid-option");
    expect(await codeOf(agent.forkSession(session.id))).toBe("unsupported");
    expect(await codeOf(session.prompt("Go").result)).toBe("auth-required");
    const attachments = [{ type: "file", path: join(scratch(), "gone.png") } as const];
    expect(await codeOf(session.prompt("Go", { attachments }).result)).toBe("invalid-option");
  });

  it("for a listener that throws", async () => {
    const { agent } = await start({ prompt: [{ say: "So far" }, { waitFor: "session/cancel" }] });
    const turn = (await agent.newSession()).prompt("Go", {
      onEvent: () => Promise.reject(new Error("Full")),
    });
    expect(await failureOf(turn.result)).toMatchObject({
      code: "handler-failed",
      partial: { text: "So far" },
    });
  });

  it("for a signal, during the handshake or after it", async () => {
    const { scripted, engine } = scriptedEngine({ on: { initialize: [{ hang: true }] } });
    const early = new AbortController();
    const connecting = failureOf(host.connect(engine, { signal: early.signal }));
    await expect.poll(() => scripted.received("initialize"), patiently).toHaveLength(1);
    early.abort();
    expect((await connecting).code).toBe("aborted");
    await expect.poll(() => scripted.running(), patiently).toEqual([]);

    const late = new AbortController();
    const running = await start({ prompt: [{ hang: true }] }, { signal: late.signal });
    const { result } = (await running.agent.newSession()).prompt("Go");
    late.abort();
    expect((await failureOf(result)).code).toBe("aborted");
    await expect.poll(() => running.scripted.running(), patiently).toEqual([]);
  });
});
