import { PassThrough } from "node:stream";
import { scriptedAgent } from "@rollcall/acp-testkit";
import { spawnLocal } from "@rollcall/acp-transport";
import { describe, expect, it } from "vitest";
import { capabilityNames, connect } from "../src/index.js";
import { failureOf, open, play, start } from "./support/rig.js";
import { ask } from "./support/steps.js";

const answering = (result: unknown) => ({ on: { initialize: [{ result }] } });

describe("the handshake", () => {
  it.for([
    ["the table exists", 4],
    ["no such flag", 1],
  ] as const)("starts an agent that fails with %j %i times", async ([stderr, starts]) => {
    const agent = scriptedAgent({ start: [{ stderr }, { exit: 1 }] });
    await expect(connect({ ...agent, dialect: { startCollision: /exists/ } })).rejects.toMatchObject({
      stderr,
    });
    expect(agent.launches()).toHaveLength(starts);
  });

  it.for([1, 2] as const)("reads the same capability names over v%i", async (protocolVersion) => {
    const script = { protocolVersion, capabilities: "all", info: { name: "a", version: "1.2.3" } } as const;
    const { agent } = await start(script, { protocolVersion });
    expect(agent).toMatchObject({ protocolVersion, info: script.info });
    expect(Object.keys(agent.capabilities).sort()).toEqual(capabilityNames.toSorted());
    const missing = capabilityNames.filter((name) => !agent.capabilities[name]);
    expect(missing).toEqual(protocolVersion === 2 ? ["mcpSse"] : []);
  });

  it("takes `true` for an object, and loses only what is malformed", async () => {
    const { agent } = await start(
      answering({
        protocolVersion: 1,
        agentInfo: { name: "odd", version: 3 },
        agentCapabilities: {
          sessionCapabilities: { list: true, fork: null, resume: {} },
          mcpCapabilities: "yes",
        },
        authMethods: [{ name: "No id" }, 7, { id: "key" }],
      }),
    );
    expect(capabilityNames.filter((name) => agent.capabilities[name])).toEqual(["resume", "list"]);
    expect(agent.info).toEqual({ name: "odd" });
    expect(agent.authMethods).toEqual([{ id: "key" }]);
  });

  it.for([
    ["1.0.41", true],
    ["1.10.0-beta", true],
    ["0.9.9", false],
    ["2.0.1", false],
  ] as const)("at version %s, honours an unadvertised range: %s", async ([version, promptImage]) => {
    const dialect = { unadvertised: [{ capability: "promptImage", from: "1.0", to: "2" }] } as const;
    const { agent } = await start({ info: { name: "a", version } }, { dialect });
    expect([agent.advertised.promptImage, agent.capabilities.promptImage]).toEqual([false, promptImage]);
  });

  it.for([
    ["by default", {}, true, true],
    ["when turned off", { files: false, terminal: false }, false, false],
    ["under a custom seam", { spawn: spawnLocal }, false, true],
  ] as const)("announces the bridges that it serves, %s", async ([, options, files, terminal]) => {
    const prompt = [ask("fs/read_text_file", { path: "x" }), ask("terminal/output", { terminalId: "x" })];
    const { sent, answers } = await play({ prompt }, {}, options);
    expect(sent("initialize")).toMatchObject([
      { clientCapabilities: { fs: { readTextFile: files }, terminal } },
    ]);
    expect(answers().map(({ error }) => error?.code !== -32601)).toEqual([files, terminal]);
  });

  it.for([
    ["no version", {}, "has no protocolVersion"],
    ["no object", null, "has no protocolVersion"],
    ["a version that was not offered", { protocolVersion: 7 }, "speaks ACP version 7"],
  ] as const)("refuses an answer with %s, and ends the agent", async ([, result, words]) => {
    const scripted = scriptedAgent({ ...answering(result), ignore: ["eof", "term"] });
    const error = await failureOf(connect(scripted));
    expect(error).toMatchObject({ code: "protocol", message: expect.stringContaining(words) });
    expect(scripted.running()).toEqual([]);
  });

  it("times out on a program that chatters, and shows what it printed", async () => {
    const [stdin, stdout] = [new PassThrough(), new PassThrough()];
    stdout.write("Welcome!\n");
    const chatter = setInterval(() => stdout.write('{"jsonrpc":"2.0","method":"log"}\n'), 5);
    const child = {
      stdin,
      stdout,
      exited: new Promise<never>(() => {}),
      terminate: async () => clearInterval(chatter),
    };
    const options = { command: "tui", args: ["--fast"], spawn: () => child, timeouts: { initializeMs: 200 } };
    expect(await failureOf(connect(options))).toMatchObject({
      code: "timeout",
      message: expect.stringContaining("Welcome!"),
      hint: expect.stringContaining("tui --fast"),
    });
  });

  it.for([
    [{ protocolVersion: 3 }, "version 3"],
    [{ timeouts: { idleMs: Number.NaN } }, "timeouts.idleMs"],
    [{ timeouts: { idleMs: 1, turn: 1 } }, "`turn` is not an option of `timeouts`"],
    [{ command: "" }, "`command`"],
    [{ cwd: ".", timeout: 5000 }, "`timeout` is not an option of `connect`"],
    [{ cwd: ".", evn: {} }, "`evn` is not an option"],
    [{ cwd: ".", confinment: {} }, "`confinment` is not an option"],
    [{ cwd: ".", sandbox: true }, "`sandbox` is not an option of `connect`"],
  ] as const)("refuses %j before anything starts", async ([options, words]) => {
    const scripted = scriptedAgent();
    const error = await failureOf(connect({ ...scripted, ...options }));
    expect(error).toMatchObject({ code: "invalid-option", message: expect.stringContaining(words) });
    expect(scripted.launches()).toEqual([]);
  });

  it("passes over the other fields of an agent's description", async () => {
    const description = { id: "a", name: "A", cmd: "a", tag: "b", model: "m", source: "c", comment: "d" };
    const { agent } = await start({}, { label: "A", ...description });
    expect(agent.protocolVersion).toBe(1);
  });

  it("ends the agent when its signal fires, at any time", async () => {
    const stop = new AbortController();
    const { agent, session, scripted } = await open(
      { prompt: [{ say: "a" }, { hang: true }] },
      {},
      { signal: stop.signal },
    );
    const error = await failureOf(session.prompt("Go", { onEvent: () => stop.abort() }).result);
    expect([error.code, (await agent.closed).code]).toEqual(["aborted", "aborted"]);
    await agent.kill();
    expect(scripted.running()).toEqual([]);
    expect((await failureOf(connect({ ...scripted, signal: stop.signal }))).code).toBe("aborted");
  });
});

describe("logging in", () => {
  const refusal = [{ error: { code: -32000, message: "Authentication required" } }];
  const authMethods = [
    { id: "browser", name: "Browser" },
    { id: "cached", name: "Cached" },
  ];
  const dialect = { authMethods: ["absent", "cached"] };

  it("uses a method that the dialect vouches for, and retries", async () => {
    const { sent, session } = await open(
      { authMethods, on: { "session/new": [refusal, []] } },
      {},
      { dialect },
    );
    expect(sent("authenticate")).toEqual([{ methodId: "cached" }]);
    expect((await session.prompt("Hi").result).text).toBe("Hi");
  });

  it("tries only once", async () => {
    const { agent, sent } = await start({ authMethods, on: { "session/new": refusal } }, { dialect });
    for (const _ of [1, 2]) expect((await failureOf(agent.newSession())).code).toBe("auth-required");
    expect([sent("authenticate").length, sent("session/new").length]).toEqual([1, 3]);
  });

  it("never picks a method by itself, and gives the login command", async () => {
    const terminal = { id: "login", name: "Log in", type: "terminal", args: ["login"] };
    const { agent, sent } = await start({
      authMethods: [...authMethods, terminal],
      on: { "session/new": refusal },
    });
    expect((await failureOf(agent.newSession())).hint).toMatch(/^Log in with: .* login/);
    expect(sent("authenticate")).toEqual([]);
  });

  it("sends an explicit login, but not with a method that is not offered", async () => {
    const { agent, sent } = await start({ authMethods });
    await agent.authenticate("browser");
    expect((await failureOf(agent.authenticate("other"))).message).toContain("browser, cached");
    expect((await failureOf(agent.logout())).code).toBe("unsupported");
    expect(sent("authenticate")).toEqual([{ methodId: "browser" }]);
  });
});

describe("raw calls", () => {
  it("go both ways, for any method name", async () => {
    const heard: unknown[] = [];
    const { agent, answers, events, sent } = await play(
      {
        on: { "_vendor/ping": [{ result: "pong" }] },
        prompt: [
          { notify: "_vendor/news", params: { n: 1 } },
          ask("vendor/sum", {}),
          ask("constructor", { plan: "x" }),
        ],
      },
      {},
      {
        requests: { "vendor/sum": () => ({ sum: 3 }) },
        notifications: { "_vendor/news": (params) => heard.push(params) },
      },
    );
    expect(heard).toEqual([{ n: 1 }]);
    expect(answers()).toMatchObject([{ result: { sum: 3 } }, { error: { code: -32601 } }]);
    expect(events).toMatchObject([{ type: "other", name: "constructor", raw: { plan: "x" } }]);
    agent.notify("_vendor/hello", { a: 1 });
    expect(await agent.request("_vendor/ping", {})).toBe("pong");
    expect(sent("_vendor/hello")).toEqual([{ a: 1 }]);
  });
});

it("refuses arguments given as one string, which would be passed letter by letter", async () => {
  const options = { command: process.execPath, args: "--version" as never };
  expect((await failureOf(connect(options))).code).toBe("invalid-option");
});
