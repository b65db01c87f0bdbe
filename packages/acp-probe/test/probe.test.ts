import { type AgentScript, scriptedAgent } from "@rollcall/acp-testkit";
import { describe, expect, it } from "vitest";
import { inspectAgent, probeAgent, probeAnswerSchema } from "../src/index.js";

describe("probeAgent", () => {
  it.for([1, 2] as const)(
    "asks over v%i, sends nothing more, and leaves no process",
    async (protocolVersion) => {
      const scripted = scriptedAgent({
        protocolVersion,
        info: { name: "a", version: "1.0.0" },
        capabilities: ["fork"],
        authMethods: [{ id: "browser", name: "Browser" }],
        start: [{ spawn: { detached: true } }],
        ignore: ["eof", "term"],
      });
      const answer = await probeAgent({ ...scripted, protocolVersion });
      expect(answer).toMatchObject({
        reachable: true,
        protocolVersion,
        agent: { name: "a", version: "1.0.0" },
        capabilities: { fork: true, promptImage: false },
        authMethods: ["browser"],
        raw: { protocolVersion },
      });
      expect(probeAnswerSchema.parse(JSON.parse(JSON.stringify(answer)))).toEqual(answer);
      expect(scripted.received().map(({ method }) => method)).toEqual(["initialize"]);
      expect(scripted.running()).toEqual([]);
    },
  );

  it("answers -32601 to whatever it is asked meanwhile", async () => {
    const scripted = scriptedAgent({
      on: { initialize: [{ request: "_vendor" }, { request: "fs/read_text_file" }] },
    });
    expect((await probeAgent({ ...scripted, requests: { _vendor: () => "secret" } })).reachable).toBe(true);
    expect(scripted.received().slice(1)).toMatchObject([
      { error: { code: -32601 } },
      { error: { code: -32601 } },
    ]);
  });

  it.for([
    ["exits", { start: [{ stderr: "Needs a newer Node\n" }, { exit: 1 }] }, "exited", "Needs a newer Node"],
    [
      "refuses",
      { on: { initialize: [{ error: { code: -32603, message: "No config" } }] } },
      "protocol",
      "No config",
    ],
    ["answers nonsense", { on: { initialize: [{ result: "ok" }] } }, "protocol", "no ACP agent"],
    ["is silent", { on: { initialize: [{ hang: true }] } }, "timeout", "did not answer initialize"],
  ] as [string, AgentScript, string, string][])(
    "gives the reason when an agent %s",
    async ([, script, code, words]) => {
      const scripted = scriptedAgent(script);
      const answer = await probeAgent({
        ...scripted,
        timeouts: { initializeMs: code === "timeout" ? 300 : 0 },
      });
      expect(probeAnswerSchema.parse(answer)).toMatchObject({
        reachable: false,
        code,
        reason: expect.stringContaining(words),
      });
      expect(scripted.running()).toEqual([]);
    },
  );

  it("knows an echo for no agent", async () => {
    const answer = await probeAgent({
      command: process.execPath,
      args: ["-e", "process.stdin.pipe(process.stdout)"],
    });
    expect(answer).toMatchObject({ code: "protocol", reason: expect.stringContaining("echoed our request") });
  });

  it("says how to install what is missing", async () => {
    const answer = await probeAgent({ command: "no-such-agent", install: { hint: "npm i -g it" } });
    expect(answer).toMatchObject({ reachable: false, code: "not-installed", hint: "npm i -g it" });
  });

  it("does not throw for bad options, or for a seam that does", async () => {
    const spawn = () => Promise.reject(new Error("No sandbox"));
    const answers = await Promise.all([probeAgent(undefined as never), probeAgent({ command: "a", spawn })]);
    expect(answers).toMatchObject([
      { code: "spawn-failed" },
      { reason: expect.stringContaining("No sandbox") },
    ]);
  });
});

describe("inspectAgent", () => {
  it("gives the last words of an agent that dies as the session opens", async () => {
    const scripted = scriptedAgent({ on: { "session/new": [{ stderr: "No such profile" }, { exit: 1 }] } });
    expect(await inspectAgent(scripted)).toMatchObject({
      error: { code: "exited", message: expect.stringContaining("No such profile") },
    });
  });

  it("reads a session's choices, never prompts, and deletes that session", async () => {
    const scripted = scriptedAgent({
      capabilities: ["delete"],
      models: ["a", "b"],
      modes: ["ask"],
      efforts: ["low"],
    });
    expect(await inspectAgent(scripted)).toMatchObject({
      login: "ok",
      model: "a",
      models: [{ id: "a" }, { id: "b" }],
      mode: "ask",
      efforts: [{ id: "low" }],
    });
    expect(scripted.received().map(({ method }) => method)).toEqual([
      "initialize",
      "session/new",
      "session/delete",
    ]);
    expect(scripted.running()).toEqual([]);
  });

  it.for([
    [-32000, "needed"],
    [-32603, "unknown"],
  ] as const)("after the error %i says that the login is %s", async ([code, login]) => {
    const scripted = scriptedAgent({ on: { "session/new": [{ error: { code, message: "Not today" } }] } });
    const error = { message: expect.stringContaining("Not today") };
    expect(await inspectAgent(scripted)).toMatchObject({ reachable: true, login, error, models: [] });
  });
});
