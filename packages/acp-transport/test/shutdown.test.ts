import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { describe, expect, it, onTestFinished } from "vitest";
import { expectToDie, fixture, isAlive, isWindows, launchChild } from "./children.js";
import { line } from "./wire.js";

/** Longer than any test, so a rung that waited it out would fail. */
const FOR_EVER = 600_000;
const SLEEPER = "echo $$; exec /bin/sleep 60";

describe("shutdown", () => {
  it("ends with the child, and reads its frames until then", async () => {
    const peer = await launchChild();
    await peer.request("lastWords", { text: line({ id: 2, result: "just in time" }) });
    const answers = Promise.allSettled([peer.request("silence"), peer.request("silence")]);
    await peer.shutdown({ graceMs: FOR_EVER });
    expect(await answers).toMatchObject([
      { value: "just in time" },
      { reason: { code: "closed", exit: { code: 0 } } },
    ]);
  });

  it("can be cut short by kill", async () => {
    const peer = await launchChild();
    await peer.request("stubborn");
    const shutdown = peer.shutdown({ graceMs: FOR_EVER });
    await expect(peer.request("echo")).rejects.toMatchObject({ code: "closed" });
    await Promise.all([peer.kill(), shutdown]);
    expect(isAlive(peer.pid)).toBe(false);
  });

  it("follows a close", async () => {
    const peer = await launchChild();
    peer.close();
    expect(await peer.closed).toMatchObject({ code: "closed" });
    await expectToDie(peer.pid);
  });
});

describe.skipIf(isWindows)("the tree (POSIX only: it needs sessions and signals)", () => {
  it("gets TERM when the end of stdin is not enough", async () => {
    const peer = await launchChild({ command: "/bin/sleep", args: ["60"] });
    await peer.shutdown({ graceMs: 500 });
    expect((await peer.closed).exit).toEqual({ code: null, signal: "SIGTERM" });
  });

  it("gets KILL when TERM is not enough", async () => {
    const peer = await launchChild();
    await peer.request("stubborn");
    const grandchild = await peer.request("start", { line: `trap '' TERM; ${SLEEPER}` });
    await peer.shutdown({ graceMs: 20 });
    expect((await peer.closed).exit).toEqual({ code: null, signal: "SIGKILL" });
    expect(isAlive(grandchild)).toBe(false);
  });

  it("includes other sessions, orphans and cleared environments, and no other child's", async () => {
    const [peer, bystander] = await Promise.all([launchChild(), launchChild()]);
    const orphan = "/bin/sleep 60 & echo $!";
    const descendants = [
      await peer.request("start", { line: SLEEPER, detached: true }),
      await peer.request("start", { line: SLEEPER, detached: true, env: {} }),
      await peer.request("start", { line: orphan, env: {} }),
      await peer.request("start", { line: orphan, detached: true }),
    ];
    const spared = await bystander.request("start", { line: orphan, detached: true });
    expect(descendants.filter(isAlive)).toHaveLength(4);
    await peer.shutdown({ graceMs: FOR_EVER });
    expect([...descendants, spared].filter(isAlive)).toEqual([spared]);
  });

  it("is ended unasked when the child dies and a grandchild holds its pipe", async () => {
    const peer = await launchChild();
    const grandchild = await peer.request("start", { line: SLEEPER, holdsPipes: true, detached: true });
    await expect(peer.request("print", { exit: 1 })).rejects.toMatchObject({
      code: "exited",
      exit: { code: 1 },
    });
    await expectToDie(grandchild);
  });

  it("of a terminal can be ended after the command itself has exited", async () => {
    const peer = await launchChild();
    const command = "sleep 60 >/dev/null & echo $!";
    const terminal = await peer.spawnTerminal({ command, args: [], cwd: process.cwd(), shell: true });
    const background = Number(await text(terminal.stdout));
    await terminal.exited;
    expect(isAlive(background)).toBe(true);
    await terminal.terminate({ graceMs: FOR_EVER });
    expect(isAlive(background)).toBe(false);
  });
});

describe.skipIf(isWindows)("the host's end (POSIX only: it needs sessions and signals)", () => {
  async function startHost(ending: string) {
    const host = spawn(process.execPath, [fixture("host.mjs"), ending], {
      detached: true,
      stdio: ["ignore", "pipe", "ignore"],
    });
    onTestFinished(() => void host.kill("SIGKILL"));
    const exited = once(host, "exit");
    const lines = createInterface(host.stdout)[Symbol.asyncIterator]();
    const pids: number[] = JSON.parse((await lines.next()).value);
    // To the whole group, as a terminal does.
    const signal = (name: string) => process.kill(-Number(host.pid), name);
    return { exited, lines, pids, signal };
  }

  it.each([
    ["exit", 0],
    ["throw", 1],
    ["shutdown", 0],
  ])("leaves nothing behind after %s", async (ending, code) => {
    const { exited, pids } = await startHost(ending);
    expect(await exited).toEqual([code, null]);
    await expectToDie(...pids);
  });

  it.each(["SIGINT", "SIGKILL"])("leaves nothing behind after %s", async (name) => {
    const { exited, pids, signal } = await startHost("wait");
    signal(name);
    expect(await exited).toEqual([null, name]);
    // Without /proc, the watchdog knows only the child's own group.
    await expectToDie(...(name === "SIGKILL" && process.platform !== "linux" ? pids.slice(0, 2) : pids));
  });

  it("leaves Ctrl-C to a host that handles it, and keeps it from the child", async () => {
    const { exited, lines, signal } = await startHost("own-handler");
    signal("SIGINT");
    expect((await lines.next()).value).toBe("still here");
    expect(await exited).toEqual([0, null]);
  });
});
