import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { type AgentScript, scriptedAgent } from "@rollcall/acp-testkit";
import { execa } from "execa";
import { describe, expect, it, vi } from "vitest";
import { argvOf, cleanEnv, cliPath, jsonLines, printed, rollcall, runScript, scratch } from "./rollcall.js";

const patiently = { timeout: 50_000, interval: 100 };
const cooperative: AgentScript = { prompt: [{ say: "Working" }, { waitFor: "session/cancel" }] };
const stubborn: AgentScript = {
  ignore: ["cancel", "eof", "term"],
  prompt: [{ spawn: {} }, { say: "Working" }, { repeat: "forever", steps: [{ say: "." }, { sleep: 100 }] }],
};

async function startTurn(script: AgentScript) {
  const agent = scriptedAgent(script);
  const running = rollcall(["run", "Hello", "--format", "json", ...argvOf(agent)]);
  await printed(running, "Working");
  // Signalled by its id, since execa's own `kill` follows up with SIGKILL.
  return { agent, running, signal: (name: NodeJS.Signals) => process.kill(Number(running.pid), name) };
}

describe.skipIf(process.platform === "win32").concurrent("POSIX signals", () => {
  it.for([
    ["SIGINT", 130],
    ["SIGTERM", 143],
    ["SIGHUP", 129],
  ] as const)("%s cancels the turn, and exits %i with the partial result", async ([name, code]) => {
    const { agent, running, signal } = await startTurn(cooperative);
    signal(name);
    const { exitCode, stdout } = await running;
    expect(exitCode).toBe(code);
    const result = { outcome: "cancelled", text: "Working" };
    expect(jsonLines(stdout).at(-1)).toMatchObject({ type: "error", code: "interrupted", result });
    expect(agent.received("session/cancel")).toHaveLength(1);
    expect(agent.running()).toEqual([]);
  });

  it("ends an agent that ignores the cancel, with its child", async () => {
    const { agent, running, signal } = await startTurn(stubborn);
    signal("SIGINT");
    expect((await running).exitCode).toBe(130);
    expect(agent.running()).toEqual([]);
  });

  it("kills on the second Ctrl-C, where a cancel would be waited for without end", async () => {
    const agent = scriptedAgent(stubborn);
    const entry = { command: agent.command, args: agent.args, timeouts: { cancelMs: 0 } };
    const cwd = scratch({ "config.json": JSON.stringify({ engines: { mine: entry } }) });
    const running = rollcall(["run", "mine", "Hello", "--config", "config.json"], { cwd });
    await printed(running, "Working");
    process.kill(Number(running.pid), "SIGINT");
    await vi.waitFor(() => expect(agent.received("session/cancel")).toHaveLength(1), patiently);
    await sleep(200);
    expect(agent.running()).toHaveLength(2);
    process.kill(Number(running.pid), "SIGINT");
    expect((await running).exitCode).toBe(130);
    expect(agent.running()).toEqual([]);
  });

  it("leaves no agent even after SIGKILL", async () => {
    const { agent, running, signal } = await startTurn(stubborn);
    signal("SIGKILL");
    await running;
    await vi.waitFor(() => expect(agent.running()).toEqual([]), patiently);
  });

  it.for([["run", "Hello"], ["probe"]])("interrupts %s in the handshake", async (args) => {
    const agent = scriptedAgent({ on: { initialize: [{ hang: true }] } });
    const running = rollcall([...args, ...argvOf(agent)]);
    await vi.waitFor(() => expect(agent.received()).toHaveLength(1), patiently);
    process.kill(Number(running.pid), "SIGINT");
    expect(await running).toMatchObject({ exitCode: 130, stderr: "error: Interrupted\n" });
    expect(agent.running()).toEqual([]);
  });
});

describe.concurrent("--timeout", () => {
  it("cancels first, and keeps what was said", async () => {
    const { exitCode, stdout, agent } = await runScript(cooperative, ["--timeout", "8", "--format", "json"]);
    expect(jsonLines(stdout).at(-1)).toMatchObject({ code: "timeout", result: { text: "Working" } });
    expect(exitCode).toBe(3);
    expect(agent.received("session/cancel")).toHaveLength(1);
  });
});

describe.concurrent("the reader of stdout", () => {
  function startUnread(script: AgentScript) {
    const agent = scriptedAgent(script);
    const cwd = scratch();
    const args = [cliPath, "run", "Hello", "--format", "quiet", ...argvOf(agent)];
    const child = spawn(process.execPath, args, { cwd, env: cleanEnv(), stdio: ["ignore", "pipe", "pipe"] });
    return { agent, cwd, child, closed: once(child, "close"), stderr: child.stderr.toArray() };
  }
  const flood = { flood: 4000, text: "x", times: 1000 };

  it("holds the agent back while it is behind, and loses nothing", async () => {
    const { cwd, child, closed } = startUnread({ prompt: [flood, { writeFile: "finished" }] });
    await once(child.stdout, "readable");
    await sleep(1500);
    expect(existsSync(join(cwd, "finished"))).toBe(false);
    expect(Buffer.concat(await child.stdout.toArray())).toHaveLength(4_000_001);
    expect(await closed).toEqual([0, null]);
  });

  it("ends the turn quietly by leaving", async () => {
    const { agent, child, closed, stderr } = startUnread({ prompt: [{ repeat: "forever", steps: [flood] }] });
    await once(child.stdout, "readable");
    child.stdout.destroy();
    expect(await closed).toEqual([141, null]);
    expect(await stderr).toEqual([]);
    expect(agent.running()).toEqual([]);
  });

  it.runIf(existsSync("/dev/full"))("is an error when it is a full disk", async () => {
    const options = { env: cleanEnv(), extendEnv: false, reject: false } as const;
    const { exitCode, stderr } = await execa(
      "sh",
      ["-c", '"$@" > /dev/full', "sh", process.execPath, cliPath, "engines"],
      options,
    );
    expect({ exitCode, stderr }).toEqual({ exitCode: 1, stderr: expect.stringContaining("no space left") });
  });

  it.skipIf(process.platform === "win32")("cannot block a signal by stalling", async () => {
    const { agent, child } = startUnread({ prompt: [{ repeat: "forever", steps: [flood] }] });
    await once(child.stdout, "readable");
    await sleep(300);
    child.kill("SIGINT");
    expect(await once(child, "exit")).toEqual([130, null]);
    child.stdout.destroy();
    expect(agent.running()).toEqual([]);
  });
});
