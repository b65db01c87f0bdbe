import { basename, dirname, join } from "node:path";
import { describe, expect, it } from "vitest";
import type { AgentEvent, SessionOptions } from "../src/index.js";
import { failureOf, folder, open, patiently, start, textIn } from "./support/rig.js";
import { chunk, end, update } from "./support/steps.js";

describe.for([1, 2] as const)("sessions over v%i", (protocolVersion) => {
  const script = { protocolVersion, capabilities: "all" } as const;

  it("are listed, forked, closed, resumed, loaded and deleted", async () => {
    const { agent, session, cwd } = await open(script, {}, { protocolVersion });
    await session.prompt("Remember this").result;
    const fork = await agent.forkSession(session.id);
    expect(await agent.listSessions({ cwd })).toEqual([session, fork].map(({ id }) => ({ id, cwd })));
    await session.close();

    const history: AgentEvent[] = [];
    const onEvent = (event: AgentEvent) => void history.push(event);
    await (await agent.resumeSession(session.id, { onEvent })).close();
    expect(history).toEqual([]);
    const loaded = await agent.loadSession(session.id, { onEvent });
    expect(history).toMatchObject(
      ["user", "text"].map((type) => ({ type, text: "Remember this", replay: true })),
    );
    expect(loaded.replayed).toBe(2);
    expect((await loaded.prompt("New").result).text).toBe("New");

    await agent.deleteSession(fork.id);
    expect(await agent.listSessions()).toEqual([{ id: session.id, cwd }]);
    expect((await failureOf(fork.prompt("Gone").result)).code).toBe("closed");
  });

  it("get their MCP servers in the wire's shape", async () => {
    const mcpServers: SessionOptions["mcpServers"] = [
      { name: "local", command: "/bin/server", env: { A: "1" } },
      { name: "remote", type: "http", url: "http://127.0.0.1:1/" },
    ];
    const { sent } = await open(script, { mcpServers }, { protocolVersion });
    expect(sent("session/new")[0]?.mcpServers).toMatchObject([
      { name: "local", args: [], env: [{ name: "A", value: "1" }] },
      { name: "remote", type: "http", headers: [] },
    ]);
  });

  it("get their folder in an MCP server's arguments, and over v2 its command as a path", async () => {
    const [cwd, name] = [folder({}), basename(process.execPath)];
    const local = {
      name: "a",
      command: name,
      args: ["${workspaceFolder}"],
      env: { PATH: dirname(process.execPath) },
    };
    const { sent } = await open(script, { mcpServers: [local], cwd }, { protocolVersion });
    const command = protocolVersion === 2 ? process.execPath : name;
    expect(sent("session/new")[0]?.mcpServers).toMatchObject([{ command, args: [cwd] }]);
  });
});

describe("a session", () => {
  it("is refused all that the agent did not advertise, before it is sent", async () => {
    const { agent, scripted } = await start();
    const calls = [
      agent.loadSession("s"),
      agent.resumeSession("s"),
      agent.forkSession("s"),
      agent.listSessions(),
      agent.deleteSession("s"),
      agent.newSession({ mcpServers: [{ name: "m", type: "sse", url: "http://127.0.0.1:1/" }] }),
    ];
    for (const error of await Promise.all(calls.map(failureOf))) expect(error.code).toBe("unsupported");
    await agent.close();
    expect(scripted.received().map(({ method }) => method)).toEqual(["initialize"]);
  });

  it("has an absolute workspace, which must exist", async () => {
    const cwd = folder({ "sub/file": "" });
    const { agent, sent } = await open({}, { cwd: "sub" }, { cwd });
    expect(sent("session/new")).toEqual([{ cwd: join(cwd, "sub"), mcpServers: [] }]);
    expect((await failureOf(agent.newSession({ cwd: "missing" }))).code).toBe("missing-cwd");
  });

  const commands = update("available_commands_update", { availableCommands: [{ name: "init" }, { bad: 1 }] });
  const created = { result: { sessionId: "{{sessionId}}" } };

  it.for([
    ["before", [commands, { sleep: 20 }, created]],
    ["in one write with", [{ together: [created, commands] }]],
  ] as const)("keeps an update that comes %s its id", async ([, steps]) => {
    const { session, loose } = await open({ on: { "session/new": steps } });
    await expect.poll(() => session.commands, patiently).toEqual([{ name: "init" }]);
    expect(loose).toMatchObject([{ type: "commands" }]);
  });

  it("takes history that follows the answer to a load for history", async () => {
    const late = [{ together: [{ result: {} }, chunk("Old")] }];
    const { agent } = await start({ capabilities: "all", on: { "session/load": late } });
    const history: AgentEvent[] = [];
    const session = await agent.loadSession("s", { onEvent: (event) => void history.push(event) });
    expect(history).toMatchObject([{ text: "Old", replay: true }]);
    expect((await session.prompt("New").result).text).toBe("New");
  });

  it("gives up on a load that is never answered", async () => {
    const script = { capabilities: "all", on: { "session/load": [chunk("Old"), { hang: true }] } } as const;
    const { agent } = await start(script, { timeouts: { sessionMs: 100 } });
    expect((await failureOf(agent.loadSession("s"))).message).toContain("did not answer session/load");
  });

  it("hears what comes between turns", async () => {
    const prompt = [{ say: "hel" }, end(), { waitFor: "_go" }, { say: "lo" }];
    const { agent, session, loose } = await open({ prompt });
    expect((await session.prompt("Go").result).text).toBe("hel");
    agent.notify("_go", {});
    await expect.poll(() => textIn(loose), patiently).toBe("lo");
  });

  it("keeps its turns apart from another session's", async () => {
    const { agent, session } = await open({
      prompt: [{ repeat: 5, steps: [{ say: "{{text}}" }, { sleep: 2 }] }],
    });
    const other = await agent.newSession();
    const results = await Promise.all([session.prompt("a").result, other.prompt("b").result]);
    expect(results.map(({ text }) => text)).toEqual(["aaaaa", "bbbbb"]);
  });

  it("follows the pages of a list, and stops at a cursor that repeats", async () => {
    const page = (sessionId: string) => [{ result: { sessions: [{ sessionId }, {}], nextCursor: "next" } }];
    const { agent } = await start({ capabilities: ["list"], on: { "session/list": [page("a"), page("b")] } });
    expect(await agent.listSessions()).toEqual([{ id: "a" }, { id: "b" }]);
  });

  it("leads its first prompt with the instructions, but never a slash command", async () => {
    const { session } = await open({}, { instructions: "Be brief." });
    const texts = [];
    for (const prompt of ["/init", "One", "Two"]) texts.push((await session.prompt(prompt).result).text);
    expect(texts).toEqual(["/init", expect.stringMatching(/^Be brief\.\s+One$/), "Two"]);
  });

  it("leaves the instructions to a dialect that has a route for them", async () => {
    const dialect = {
      nativeInstructions: true,
      sessionMeta: ({ instructions }: SessionOptions) => ({ instructions }),
    };
    const { session, sent } = await open({}, { instructions: "Be brief." }, { dialect });
    expect(sent("session/new")).toMatchObject([{ _meta: { instructions: "Be brief." } }]);
    expect((await session.prompt("One").result).text).toBe("One");
  });

  it("is closed before its agent, which leaves no process", async () => {
    const script = {
      capabilities: "all",
      ignore: ["eof", "term"],
      start: [{ spawn: { detached: true } }],
    } as const;
    const { agent, session, sent, scripted } = await open(script);
    expect(scripted.running()).toHaveLength(2);
    await agent[Symbol.asyncDispose]();
    expect(sent("session/close")).toEqual([{ sessionId: session.id }]);
    expect(scripted.running()).toEqual([]);
    expect((await failureOf(agent.newSession())).code).toBe("closed");
  });
});

it("refuses a new session with the id of an open one, which keeps its updates", async () => {
  const { agent } = await start({
    on: { "session/new": [{ result: { sessionId: "same" } }] },
    prompt: [{ say: "Hi" }],
  });
  const first = await agent.newSession();
  expect((await failureOf(agent.newSession({ approve: "all" }))).code).toBe("protocol");
  expect((await first.prompt("Go").result).text).toBe("Hi");
});

it("refuses MCP servers given by name, as config files have them", async () => {
  const { agent } = await start();
  const mcpServers = { files: { command: "serve" } } as never;
  expect((await failureOf(agent.newSession({ mcpServers }))).code).toBe("invalid-option");
});
