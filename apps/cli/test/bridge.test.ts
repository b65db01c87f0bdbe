import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { type Frame, scriptedAgent } from "@rollcall/acp-testkit";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { argvOf, cleanEnv, cliPath, jsonLines, rollcall, scratch } from "./rollcall.js";

const patiently = { timeout: 45_000, interval: 25 };
const prompt = { sessionId: "session-1", prompt: [{ type: "text", text: "Go" }] };

/** The built bridge, as an editor starts it. A line of its stdout that is no JSON fails the test. */
function startBridge(args: readonly string[], env = {}) {
  const child = spawn(process.execPath, [cliPath, "bridge", ...args], { cwd: scratch(), env: cleanEnv(env) });
  onTestFinished(() => void child.kill("SIGKILL"));
  child.stdin.on("error", () => {});
  const frames: Frame[] = [];
  createInterface({ input: child.stdout }).on("line", (line) => frames.push(JSON.parse(line)));
  const send = (frame: Frame) => child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...frame })}\n`);

  async function request(method: string, params: Frame["params"] = {}): Promise<Frame> {
    send({ id: method, method, params });
    const response = () => frames.find(({ id }) => id === method);
    await expect.poll(response, patiently).toBeDefined();
    return response() ?? {};
  }
  return {
    child,
    frames,
    send,
    request,
    async open() {
      await request("initialize", { protocolVersion: 1 });
      await request("session/new", { cwd: scratch(), mcpServers: [] });
    },
    ended: Promise.all([once(child, "close"), child.stderr.toArray()]).then(([[code], stderr]) => ({
      code: code as number | null,
      stderr: stderr.join(""),
    })),
  };
}

it("keeps stdout for frames, whatever a plugin or the engine prints, and records the engine's side", async () => {
  const folder = scratch({
    "loud.mjs":
      'console.log("from a plugin"); process.stdout.write("raw\\n"); export default { name: "loud" };',
  });
  const agent = scriptedAgent({
    start: [{ raw: "\x1b[31mbanner\n" }],
    prompt: [{ say: "{{env.GREETING}}" }],
  });
  const record = join(folder, "frames.jsonl");
  const flags = ["--plugin", join(folder, "loud.mjs"), "--env", "GREETING=Hi there", "--record", record];
  const bridge = startBridge([...flags, ...argvOf(agent)]);
  await bridge.open();
  await bridge.request("session/prompt", prompt);
  bridge.child.stdin.end();

  expect(await bridge.ended).toEqual({ code: 0, stderr: "from a plugin\nraw\nbanner\n" });
  expect(bridge.frames[2]?.params).toMatchObject({ update: { content: { text: "Hi there" } } });
  expect(jsonLines(readFileSync(record, "utf8"))[0]).toMatchObject({
    dir: "out",
    frame: { method: "initialize" },
  });
});

it("fails what is pending with the engine's exit status and stderr, after all that it had said", async () => {
  const key = "sk-a-key-for-this-test";
  const agent = scriptedAgent({ prompt: [{ say: "Half" }, { stderr: `panic: ${key}\n` }, { exit: 3 }] });
  const bridge = startBridge(argvOf(agent), { ROLLCALL_API_KEY: key });
  await bridge.open();
  expect((await bridge.request("session/prompt", prompt)).error).toMatchObject({
    code: -32603,
    message: expect.stringMatching(/exited with code 3\npanic: /),
    data: { code: "exited", exit: { code: 3 } },
  });
  const { code, stderr } = await bridge.ended;
  expect(code).toBe(1);
  expect(bridge.frames.at(-2)?.method).toBe("session/update");
  expect(JSON.stringify(bridge.frames) + stderr).not.toContain(key);
});

it.each([
  ["is not installed", ["kimi"], /npm install -g/],
  [
    "exits at once",
    ["--", process.execPath, "-e", "console.error('too old'); process.exit(9)"],
    /code 9\ntoo old/,
  ],
  ["is no agent", ["--", process.execPath, "-e", "process.stdin.pipe(process.stdout)"], /echoed our request/],
])("answers initialize with the cause, and exits 4, when the engine %s", async (_name, args, cause) => {
  const bridge = startBridge(args);
  expect((await bridge.request("initialize", { protocolVersion: 1 })).error?.message).toMatch(cause);
  expect((await bridge.ended).code).toBe(4);
});

describe.skipIf(process.platform === "win32")("leaves no process (POSIX signals)", () => {
  it.concurrent.for(["EOF", "SIGTERM", "SIGKILL"] as const)("when the editor leaves by %s", async (how) => {
    const agent = scriptedAgent({
      capabilities: ["close"],
      ignore: ["term"],
      prompt: [{ spawn: { detached: how !== "SIGKILL" } }, { say: "Working" }, { hang: true }],
    });
    const child = spawn(process.execPath, [cliPath, "bridge", ...argvOf(agent)], { env: cleanEnv() });
    const exited = once(child, "exit");
    for (const [id, [method, params]] of [
      ["initialize", { protocolVersion: 1 }],
      ["session/new", { cwd: scratch(), mcpServers: [] }],
      ["session/prompt", prompt],
    ].entries()) {
      child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", id, method, params })}\n`);
      await once(child.stdout, "data");
    }
    expect(agent.running()).toHaveLength(2);

    if (how === "EOF") child.stdin.end();
    else child.kill(how);
    expect((await exited)[0]).toBe({ EOF: 0, SIGTERM: 143, SIGKILL: null }[how]);
    // A bridge that is killed cannot wait for its engine.
    await vi.waitFor(() => expect(agent.running()).toEqual([]), how === "SIGKILL" ? patiently : 1);
    expect(agent.received("session/close").length).toBeGreaterThanOrEqual(how === "EOF" ? 1 : 0);
  });

  it("when the editor leaves behind an engine that has stopped reading", async () => {
    const agent = scriptedAgent({});
    const bridge = startBridge(argvOf(agent));
    await bridge.open();
    process.kill(agent.launches()[0]?.pid ?? Number.NaN, "SIGSTOP");
    for (const size of [2 ** 20, 2 ** 16, 1])
      bridge.send({ method: "_note", params: { text: "x".repeat(size) } });
    bridge.child.stdin.end();
    expect((await bridge.ended).code).toBe(0);
    expect(agent.running()).toEqual([]);
  });
});

it("runs the engine's own terminal login when the editor starts it again for that", async () => {
  const method = {
    id: "login",
    name: "Log in",
    type: "terminal",
    args: ["--login", "a b"],
    env: { OWN: "1" },
  };
  const result = JSON.stringify({
    jsonrpc: "2.0",
    id: 1,
    result: { protocolVersion: 1, authMethods: [method] },
  });
  const program = `
    if (process.argv.length > 2) console.log(process.argv.slice(2).join("|"), process.env.OWN);
    else process.stdin.once("data", () => console.log(${JSON.stringify(result)}));
    process.exitCode = Number(process.env.FAIL ?? 0);`;
  const command = ["--", process.execPath, join(scratch({ "agent.mjs": program }), "agent.mjs")];
  const { authMethods } = (await startBridge(command).request("initialize")).result as {
    authMethods: [typeof method];
  };

  const [{ args, env }] = authMethods;
  const again = ["bridge", ...command, ...args];
  expect(await rollcall(again, { env })).toMatchObject({ exitCode: 0, stdout: "--login|a b 1\n" });
  expect(await rollcall(again, { env: { ...env, FAIL: "1" } })).toMatchObject({ exitCode: 5 });
});

it("stops when the config makes the bridge its own engine", async () => {
  const engines = { kimi: { command: process.execPath, args: [cliPath, "bridge", "kimi"] } };
  const ROLLCALL_HOME = scratch({ "config.jsonc": JSON.stringify({ engines }) });
  const bridge = startBridge(["kimi"], { ROLLCALL_HOME });
  expect((await bridge.request("initialize")).error?.message).toContain("seems to be the bridge itself");
  expect((await bridge.ended).code).toBe(4);
});

it.each([
  [["nobody"], /no engine "nobody"/i],
  [["demo", "--model", "m"], /--endpoint/],
])("exits 2 for %j, with nothing on stdout", async (args, message) => {
  const { exitCode, stdout, stderr } = await rollcall(["bridge", ...args]);
  expect({ exitCode, stdout }).toEqual({ exitCode: 2, stdout: "" });
  expect(stderr).toMatch(message);
});

it("exits although nobody reads its stderr", async () => {
  const agent = scriptedAgent({ start: [{ stderr: `${"log ".repeat(250)}\n`, times: 2000 }] });
  const child = spawn(process.execPath, [cliPath, "bridge", ...argvOf(agent)], { env: cleanEnv() });
  onTestFinished(() => void child.kill("SIGKILL"));
  child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", id: 1, method: "initialize", params: {} })}\n`);
  await once(child.stdout, "data");
  child.stdin.end();
  expect(await once(child, "exit")).toEqual([0, null]);
});
