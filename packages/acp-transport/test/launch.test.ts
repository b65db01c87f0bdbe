import { execFileSync } from "node:child_process";
import { resolve } from "node:path";
import { PassThrough } from "node:stream";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { afterEach, describe, expect, it, vi } from "vitest";
import { createPeer, type SpawnRequest, spawnLocal } from "../src/index.js";
import { expectToDie, fixture, isWindows, launchChild } from "./children.js";
import { json, line } from "./wire.js";

afterEach(() => vi.unstubAllEnvs());

describe("starting", () => {
  it.each([
    [
      { command: "no-such-agent", install: { hint: "Install it" } },
      { code: "not-installed", hint: "Install it" },
    ],
    [{ cwd: "/no/such/folder" }, { code: "missing-cwd" }],
    [{ args: ["x".repeat(4_000_000)] }, { code: "spawn-failed" }],
    [{ spawn: () => Promise.reject(new Error("No sandbox")) }, { code: "spawn-failed" }],
    [{ maxFrameBytes: 0 }, { code: "invalid-option" }],
  ])("fails with a code (%#)", async (options, error) => {
    await expect(launchChild(options)).rejects.toMatchObject(error);
  });

  it("gives the agent its own folder as PWD", async () => {
    vi.stubEnv("PWD", process.cwd());
    const peer = await launchChild({ cwd: fixture("") });
    expect(await peer.request("env")).toMatchObject({ PWD: resolve(fixture("")) });
  });

  it("starts the agent and its terminals through the seam, with the agent's credentials for it alone", async () => {
    vi.stubEnv("OTHER_TOKEN", "other-1234");
    vi.stubEnv("PASSED_TOKEN", "passed-1234");
    const requests: SpawnRequest[] = [];
    const peer = await launchChild({
      env: { AGENT_KEY: "agent-1234", CONFIG: '{"key":"caller-1234"}', PLAIN: "plain" },
      passEnv: ["PASSED_TOKEN"],
      secrets: ["caller-1234"],
      spawn: (request) => {
        requests.push(request);
        return spawnLocal(request);
      },
    });
    const terminal = await peer.spawnTerminal({
      command: process.execPath,
      args: ["-p", "JSON.stringify(process.env)"],
      cwd: process.cwd(),
      env: { OWN_TOKEN: "own" },
    });
    const names = ["OTHER_TOKEN", "PASSED_TOKEN", "AGENT_KEY", "CONFIG", "PLAIN", "OWN_TOKEN"];
    const namesIn = (env: unknown) => names.filter((name) => name in Object(env));
    expect(namesIn(JSON.parse(await text(terminal.stdout)))).toEqual(["PLAIN", "OWN_TOKEN"]);
    expect(namesIn(await peer.request("env"))).toEqual(["PASSED_TOKEN", "AGENT_KEY", "CONFIG", "PLAIN"]);
    expect(requests.map(({ purpose }) => purpose)).toEqual(["agent", "terminal"]);
    expect(peer.withheld).toContain("OTHER_TOKEN");
  });

  it("fails without a crash when no descriptor is left, and can still end a child", ({ skip }) => {
    skip(isWindows, "needs ulimit");
    const args = ["-c", 'ulimit -n 400 && exec "$@"', "sh", process.execPath, fixture("no-descriptors.mjs")];
    expect(execFileSync("/bin/sh", args, { encoding: "utf8" })).toMatch(
      /^spawn-failed .*EMFILE.*\nSIGKILL\n$/,
    );
  });

  it("works through a seam that starts no process", async () => {
    const [stdin, stdout] = [new PassThrough(), new PassThrough()];
    const far = createPeer({ input: stdin, output: stdout, onRequest: () => "from afar" });
    const exited = far.closed.then(() => ({ code: 0, signal: null }));
    const peer = await launchChild({
      command: "only-in-the-sandbox",
      spawn: () => ({ stdin, stdout, exited, terminate: () => Promise.reject(new Error("Gone already")) }),
    });
    expect(await peer.request("ask")).toBe("from afar");
    await peer.shutdown();
    expect(await peer.closed).toMatchObject({ code: "closed", exit: { code: 0 } });
  });
});

describe("a shell line", () => {
  const run = (command: string) =>
    spawnLocal({ command, args: [], cwd: process.cwd(), env: {}, purpose: "terminal", shell: true });

  it("runs in a shell, and its output waits for a late reader", async () => {
    const { stdout, exited } = await run("echo a&& echo b&& exit 3");
    expect(await exited).toEqual({ code: 3, signal: null });
    await sleep(10);
    expect(await text(stdout)).toMatch(/^a\r?\nb\r?\n$/);
  });

  it("is run directly when it names an executable, spaces and all", async ({ skip }) => {
    skip(isWindows, "the fixture is a POSIX script");
    expect(await text((await run(fixture("two words.sh"))).stdout)).toBe("direct\n");
  });
});

describe("a child that fails", () => {
  it("fails what is pending with its status and a clean, masked stderr, and later calls at once", async () => {
    const peer = await launchChild({ env: { API_KEY: "sk-1234567890" }, secrets: ["pin"] });
    const stderr = "\u001b]0;a title\u0007\u001b[31mbad key sk-1234567890\u001b[0m, bad pin\r\n";
    const pending = Promise.allSettled([peer.request("silence"), peer.request("print", { stderr, exit: 3 })]);
    const reason = await peer.closed;
    expect(reason.toJSON()).toEqual({
      code: "exited",
      kind: "failed",
      message: "Child exited with code 3",
      engine: "Child",
      exit: { code: 3, signal: null },
      stderr: "bad key ***, bad ***",
    });
    expect(await pending).toMatchObject([{ reason }, { reason }]);
    await expect(peer.request("echo")).rejects.toBe(reason);
  });

  it("is noticed through a hold, and what it wrote first still arrives", async () => {
    let notes = 0;
    const peer = await launchChild({ onNotification: () => notes++ });
    peer.hold();
    const stdout = line({ method: "note" }).repeat(100) + json({ id: 1, result: "last words" });
    expect(await peer.request("print", { stdout, exit: 1 })).toBe("last words");
    expect(await peer.closed).toMatchObject({ code: "exited" });
    expect(notes).toBe(100);
  });

  it.for([
    ["stdout", 1],
    ["stdin", 0],
  ] as const)("is stopped when it closes its %s and lives on", async ([name, descriptor], { skip }) => {
    skip(isWindows, "Node cannot close a standard descriptor on Windows");
    const peer = await launchChild();
    await expect(
      peer.request("close", { descriptor }).then(() => peer.request("echo")),
    ).rejects.toMatchObject({
      code: "exited",
      message: `Child closed its ${name} and was stopped`,
    });
    await expectToDie(peer.pid);
  });

  it("is stopped when its line never ends", async () => {
    const peer = await launchChild({ maxFrameBytes: 10_000 });
    await peer.request("stubborn");
    await expect(peer.request("print", { stdout: "x", times: 1e6 })).rejects.toMatchObject({
      code: "frame-too-large",
    });
    await expectToDie(peer.pid);
  });

  it("leaves bounded, masked tails, with the line that it did not finish", async () => {
    const seen: unknown[] = [];
    const peer = await launchChild({
      secrets: ["hush-1234"],
      onNoise: (noise) => seen.push(noise),
      tap: (entry) => seen.push(entry),
    });
    await peer.request("print", { stderr: "€ hush-1234 ", times: 500_000 });
    peer.notify("print", { stdout: "banner hush-1234\nLog in? ", stderr: "end" });
    await expect
      .poll(() => peer.tails(), { timeout: 30_000 })
      .toEqual({
        stdout: "banner ***\nLog in?",
        stderr: `${"€ *** ".repeat(1000)}end`.slice(-4096),
      });
    expect(seen).toContain("banner ***");
    expect(JSON.stringify(seen)).not.toContain("hush");
  });
});
