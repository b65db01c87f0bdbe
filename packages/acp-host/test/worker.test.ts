import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { launch } from "@rollcall/acp-transport";
import { defineEngine } from "@rollcall/engine-profiles";
import { describe, expect, it, onTestFinished } from "vitest";
import { connectHost } from "../src/index.js";
import { contractVersion } from "../src/remote/contract.js";
import { failureOf, patiently, scratch } from "./support/scratch.js";
import { scriptedEngine, startHost } from "./support/start-host.js";

const workerFile = fileURLToPath(new URL("../dist/worker.js", import.meta.url));
const listeners = { tap: false, noise: false, question: false, requests: [], notifications: [] };
const unheard = { agent: 1, listeners };
const node = (program: string) => [process.execPath, "--eval", program, "--"];
const answering = (reply: object) =>
  node(`process.stdin.on("data", (line) =>
    console.log(JSON.stringify({ jsonrpc: "2.0", id: JSON.parse(line).id, ...${JSON.stringify(reply)} })))`);

/** A prefix that stands in for ssh: it relays to a worker, and notes the argv that it was given. */
function relay() {
  const folder = scratch();
  const program = `
    const fs = require("node:fs"), at = (name) => require("node:path").join(${JSON.stringify(folder)}, name);
    const worker = require("node:child_process").spawn(process.execPath, [${JSON.stringify(workerFile)}]);
    fs.writeFileSync(at("started"), JSON.stringify({ argv: process.argv.slice(1), worker: worker.pid }));
    process.stdin.pipe(worker.stdin);
    worker.stdout.pipe(process.stdout);
    worker.on("exit", () => process.exit());`;
  const started = (): { argv: string[]; worker: number } =>
    JSON.parse(readFileSync(join(folder, "started"), "utf8"));
  return { prefix: node(program), started };
}

describe("probing", () => {
  it("runs in the worker's own temporary folder, which ends with it", async () => {
    const { scripted, engine } = scriptedEngine({ capabilities: ["fork"] });
    const host = await startHost();
    expect(await host.probe(engine)).toMatchObject({ reachable: true, capabilities: { fork: true } });
    expect(await host.probe({ command: "no-such-agent" })).toMatchObject({
      reachable: false,
      code: "not-installed",
    });
    const cwd = scripted.launches()[0]?.cwd ?? "";
    expect(cwd).toContain("rollcall-host-");
    await host.close();
    expect(existsSync(cwd)).toBe(false);
  });

  it("prefers the host's own engine, and never runs a profile without its hooks", async () => {
    const there = scriptedEngine({ info: { name: "there", version: "1" } });
    const here = scriptedEngine({ info: { name: "here", version: "1" } });
    const folder = scratch({ "config.jsonc": JSON.stringify({ engines: { shared: there.engine } }) });
    const host = await startHost({ config: join(folder, "config.jsonc") });
    const probe = (id: string, more = {}) => host.probe(defineEngine({ id, ...here.engine, ...more }));

    expect(host.info.engines).toContainEqual({ id: "shared", label: "shared", takesApiKey: false });
    expect(await probe("shared")).toMatchObject({ agent: { name: "there" } });
    expect(await probe("ours")).toMatchObject({ agent: { name: "here" } });
    expect((await failureOf(probe("ours", { dialect: { settleMs: 1 } }))).code).toBe("unknown-engine");
    expect(await host.diagnose("shared")).toMatchObject({ status: "ready", version: "1" });
  });
});

it("refuses an option that the worker would not apply, on either side", async () => {
  const host = await startHost();
  const { engine } = scriptedEngine();
  const refusal = { code: "invalid-option", message: expect.stringContaining("unknown key confine") };
  await expect(host.connect(engine, { confine: true } as never)).rejects.toMatchObject(refusal);
  const agent = await host.connect(engine);
  await expect(agent.newSession({ confine() {} } as never)).rejects.toMatchObject(refusal);
  const turn = (await agent.newSession()).prompt("Go", { confine: true } as never);
  await expect(turn.result).rejects.toThrow("`confine` is not an option");

  // As a later version of the caller would send it.
  const worker = await launch({ command: process.execPath, args: [workerFile] });
  onTestFinished(() => worker.shutdown());
  await worker.request("host/start", { config: false, silenceMs: 0 });
  const probe = worker.request("engine/probe", {
    ...unheard,
    definition: engine,
    options: { confine: true },
  });
  await expect(probe).rejects.toThrow("unknown key confine");
});

describe("a host that will not do", () => {
  it.each([
    ["has no such prefix", ["no-such-ssh"], "host-unreachable", /box cannot be reached.*no-such-ssh/s],
    [
      "lacks rollcall",
      node('console.error("rollcall: not found"); process.exit(127)'),
      "host-unreachable",
      /not found.*Install Rollcall there/s,
    ],
    [
      "is no worker",
      answering({ error: { code: -32601, message: "Eh?" } }),
      "host-unreachable",
      /no Rollcall worker/,
    ],
    [
      "is newer",
      answering({ result: { contract: 99 } }),
      "host-version",
      /version 99.*Update Rollcall here/s,
    ],
    ["is older", answering({ result: { contract: 0 } }), "host-version", /Update Rollcall on the host/],
  ])("%s", async (_, prefix, code, text) => {
    const error = await failureOf(connectHost({ name: "box", prefix }));
    expect(error.code).toBe(code);
    expect([error.message, error.stderr, error.hint].join("\n")).toMatch(text);
  });

  it("never answers", async () => {
    const error = await failureOf(connectHost({ prefix: node("setInterval(() => {}, 1000)"), startMs: 100 }));
    expect(error).toMatchObject({ code: "host-unreachable", message: "The host did not answer in 100 ms" });
  });

  it("has a wrong config", async () => {
    const config = join(scratch({ "config.jsonc": '{ "hots": {} }' }), "config.jsonc");
    expect(await failureOf(connectHost({ config }))).toMatchObject({
      code: "invalid-config",
      hint: 'Did you mean "hosts"?',
    });
  });
});

describe("no agent outlives the connection", () => {
  async function midTurn() {
    const line = relay();
    const host = await startHost({ prefix: line.prefix });
    const { scripted, engine } = scriptedEngine({
      ignore: ["eof"],
      prompt: [{ say: "So far" }, { hang: true }],
    });
    const agent = await host.connect(engine);
    const turn = (await agent.newSession()).prompt("Go");
    await turn[Symbol.asyncIterator]().next();
    expect(scripted.running()).toHaveLength(1);
    return { line, host, agent, turn, scripted };
  }

  it("when we close it, even one that is still being probed", async () => {
    const { line, host, turn, scripted } = await midTurn();
    const silent = scriptedEngine({ ignore: ["eof"], on: { initialize: [{ hang: true }] } });
    const probing = failureOf(host.probe(silent.engine));
    await expect.poll(() => silent.scripted.running(), patiently).toHaveLength(1);
    await host.close();
    expect([...scripted.running(), ...silent.scripted.running()]).toEqual([]);
    expect((await probing).code).toBe("closed");
    expect((await failureOf(turn.result)).code).toBe("closed");
    expect(line.started().argv).toEqual(["rollcall", "host"]);
  });

  it.skipIf(process.platform === "win32").each(["SIGHUP", "SIGKILL"])(
    "when the worker gets %s",
    async (signal) => {
      const { line, agent, turn, scripted } = await midTurn();
      process.kill(line.started().worker, signal);
      expect(await failureOf(turn.result)).toMatchObject({ code: "exited", partial: { text: "So far" } });
      expect((await agent.closed).code).toBe("exited");
      await expect.poll(() => scripted.running(), patiently).toEqual([]);
    },
  );

  it("when the caller falls silent with the pipe still open", async () => {
    const { scripted, engine } = scriptedEngine({ ignore: ["eof"] });
    const worker = await launch({ command: workerFile });
    onTestFinished(() => worker.kill());
    await worker.request("host/start", { config: false, silenceMs: 0 });
    await worker.request("agent/connect", { ...unheard, definition: engine, options: {} });
    expect(scripted.running()).toHaveLength(1);

    worker.notify("host/start", { config: false, silenceMs: 100 });
    expect((await worker.closed).code).toBe("exited");
    await expect.poll(() => scripted.running(), patiently).toEqual([]);
  });
});

it("gives up on a worker that falls silent", async () => {
  const info = { hostname: "h", platform: "p", node: "n", engines: [], problems: [] };
  const prefix = node(`require("node:readline").createInterface(process.stdin).on("line", (line) => {
    const { id } = JSON.parse(line), result = ${JSON.stringify({ contract: contractVersion, ...info })};
    if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, result }));
  })`);
  const host = await startHost({ prefix, silenceMs: 100 });
  expect(await host.closed).toMatchObject({
    code: "host-unreachable",
    message: "The host has been silent for 100 ms",
  });
});

it("refuses a call that breaks the contract, and goes on", async () => {
  const worker = await launch({ command: workerFile });
  onTestFinished(() => worker.shutdown());
  const refusal = async (method: string, params: object) =>
    (await failureOf(worker.request(method, params))).message;
  expect(await refusal("engine/probe", { ...unheard, id: 7, options: {} })).toContain("id: expected string");
  expect(await refusal("engine/probe", { ...unheard, id: "x", options: {} })).toContain(
    "call host/start first",
  );
  expect(await refusal("constructor", {})).toContain("Method not found");
  expect(await worker.request("host/version", {})).toEqual({ contract: contractVersion });
});
