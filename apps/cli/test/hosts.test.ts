import { join } from "node:path";
import { scriptedAgent } from "@rollcall/acp-testkit";
import { describe, expect, it } from "vitest";
import { argvOf, cliPath, jsonLines, printed, rollcall, scratch } from "./rollcall.js";

/** Two homes on one machine. The prefix enters the other home, and runs the `rollcall` on its PATH. */
function twoHomes(remoteConfig: object = {}) {
  const remote = scratch({
    "config.jsonc": JSON.stringify(remoteConfig),
    "bin/rollcall": `#!/bin/sh\ncd "$ROLLCALL_HOME" && exec "${process.execPath}" "${cliPath}" "$@"\n`,
  });
  const box = ["env", "-i", `PATH=${remote}/bin`, `HOME=${remote}`, `ROLLCALL_HOME=${remote}`];
  const hosts = { box, bare: ["env", `PATH=${scratch()}`] };
  const env = { ROLLCALL_HOME: scratch({ "config.jsonc": JSON.stringify({ hosts }) }) };
  return { remote, env, here: (...args: string[]) => rollcall(args, { env }) };
}

function entry(agent: { command: string; args: readonly string[] }) {
  return { command: agent.command, args: agent.args };
}

// The stand-in for a remote shell is a POSIX script.
describe.skipIf(process.platform === "win32")("--host", () => {
  it("calls the host's own roll", async () => {
    const { here } = twoHomes({ engines: { far: entry(scriptedAgent({ capabilities: ["fork"] })) } });
    const { exitCode, stdout } = await here("probe", "--host", "box", "--json");
    expect(exitCode).toBe(0);
    expect(JSON.parse(stdout).filter(({ reachable }: { reachable: boolean }) => reachable)).toMatchObject([
      { engine: "demo" },
      { engine: "far", capabilities: { fork: true } },
    ]);
  });

  it("passes a frame at the depth limit, and fails the turn for one beyond it", async () => {
    const rawInput = `{"a":${"[".repeat(20_000)}${"]".repeat(20_000)}}`;
    const asText = { sessionUpdate: "tool_call", toolCallId: "text", status: "completed", rawInput };
    const call = (depth: number) => {
      const input = "[".repeat(depth - 3) + "]".repeat(depth - 3);
      const update = `{"sessionUpdate":"tool_call","toolCallId":"${depth}","status":"completed","rawInput":${input}}`;
      return {
        raw: `{"jsonrpc":"2.0","method":"session/update","params":{"sessionId":"session-1","update":${update}}}\n`,
      };
    };
    const { here } = twoHomes({
      engines: { far: entry(scriptedAgent({ prompt: [call(512), { update: asText }, call(20_000)] })) },
    });
    const { exitCode, stdout } = await here(
      "run",
      "far",
      "Go",
      "--host",
      "box",
      "--session",
      "s",
      "--format",
      "json",
    );
    expect(exitCode).toBe(1);
    expect(jsonLines(stdout)).toMatchObject([
      { call: { id: "512" } },
      { call: { input: rawInput } },
      { type: "error", code: "frame-too-large" },
    ]);
  });

  it("goes on with a conversation on the host that it began on", async () => {
    const agent = scriptedAgent({ capabilities: "all", prompt: [{ say: "In {{session.cwd}}" }] });
    const { here, remote } = twoHomes({ engines: { far: entry(agent) } });
    const first = await here("run", "far", "One", "--host", "box", "--session", "s", "--format", "quiet");
    const second = await here("run", "Two", "--session", "s", "--format", "quiet");
    expect([first.stdout, second.stdout]).toEqual([`In ${remote}\n`, `In ${remote}\n`]);
    expect(agent.received("session/resume")).toHaveLength(1);
  });

  it("sends stdin, as an attachment and after a prompt", async () => {
    const agent = scriptedAgent({ capabilities: "all" });
    const { env } = twoHomes({ engines: { far: entry(agent) } });
    await rollcall(["run", "far", "One", "--attach", "-", "--host", "box", "--session", "s"], {
      env,
      input: "FIRST",
    });
    await rollcall(["run", "far", "Two", "-", "--session", "s"], { env, input: "SECOND" });
    expect(agent.received("session/prompt").map(({ params }) => JSON.stringify(params))).toEqual([
      expect.stringContaining('"text":"FIRST"'),
      expect.stringContaining("Two\\n\\nSECOND"),
    ]);
  });

  it("runs a command after --, with an attachment from here, and cancels on Ctrl-C", async () => {
    const agent = scriptedAgent({
      capabilities: "all",
      prompt: [{ say: "Working" }, { waitFor: "session/cancel" }],
    });
    const note = join(scratch({ "note.txt": "From here" }), "note.txt");
    const running = twoHomes().here(
      "run",
      "Go",
      "--host",
      "box",
      "--attach",
      note,
      "--format",
      "json",
      ...argvOf(agent),
    );
    await printed(running, "Working");
    running.kill("SIGINT");
    const { exitCode, stdout } = await running;
    expect(exitCode).toBe(130);
    expect(jsonLines(stdout).at(-1)).toMatchObject({ type: "error", result: { text: "Working" } });
    expect(JSON.stringify(agent.received("session/prompt"))).toContain("From here");
    expect(agent.received("session/cancel")).toHaveLength(1);
    expect(agent.running()).toEqual([]);
  });

  it.each([
    [["probe", "--host", "bix"], 2, 'Did you mean "box"?'],
    [["run", "Go", "--host", "box"], 2, "Name the engine"],
    [["run", "dmo", "Go", "--host", "box"], 2, 'Did you mean "demo"?'],
    [["run", "kimi", "Go", "--host", "box"], 4, "npm install"],
    [["doctor", "--host", "bare"], 4, "Install Rollcall there from a clone"],
  ])("%j exits %i", async (args, code, text) => {
    const { exitCode, stderr } = await twoHomes().here(...args);
    expect({ exitCode, stderr }).toEqual({ exitCode: code, stderr: expect.stringContaining(text) });
  });
});
