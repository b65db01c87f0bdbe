import { readFileSync } from "node:fs";
import { join } from "node:path";
import { type ConversationEvent, createRuntime } from "@rollcall/acp-runtime";
import { type AgentScript, scriptedAgent } from "@rollcall/acp-testkit";
import { describe, expect, it, type TestContext, vi } from "vitest";
import { argvOf, cliPath, jsonLines, type RunOptions, rollcall, scratch } from "./rollcall.js";

const patiently = { timeout: 30_000 };
const edit = { permission: { toolCallId: "e", title: "Edit the notes", kind: "edit" } };
const script: AgentScript = {
  capabilities: "all",
  prompt: [
    { if: "text", equals: "Edit", steps: [edit, { say: "{{answer}} " }] },
    {
      if: "text",
      equals: "Stall",
      steps: [{ say: "Stalling" }, { waitFor: "session/cancel" }],
      else: [{ say: "ok" }],
    },
  ],
};

/** A home whose config knows the scripted agent as `mine`. The conversation `s` loses its owner with the test. */
function project({ onTestFinished }: TestContext, defaults: object = {}, hosts: object = {}) {
  const agent = scriptedAgent(script);
  const mine = { command: agent.command, args: agent.args, passEnv: ["MINE_*"] };
  const home = scratch({
    "config.jsonc": JSON.stringify({ defaults: { engine: "mine", ...defaults }, engines: { mine }, hosts }),
  });
  const cwd = scratch();
  const runtime = createRuntime({ stateDir: join(home, "state") });
  onTestFinished(async () => {
    await runtime.stop("s");
  });
  const cli = (args: string[], options: RunOptions = {}) =>
    rollcall(args, { cwd, ...options, env: { ROLLCALL_HOME: home, ...options.env } });
  return {
    agent,
    cwd,
    runtime,
    cli,
    run: (...args: string[]) => cli(["run", "--session", "s", ...args]),
    sessions: (command: string, ...args: string[]) => cli(["sessions", command, "s", ...args]),
    async until(this: void, type: ConversationEvent["type"], after = 0) {
      for await (const event of runtime.events("s", { after })) if (event.type === type) return;
    },
  };
}

describe.concurrent("a conversation with an owner", { timeout: 180_000 }, () => {
  it("is detached, shows its request, takes one answer, and gives its result and its events", async (context) => {
    const { run, sessions, until, agent, cwd, cli } = project(context);
    const detached = await cli(
      ["run", "Edit", "--session", "s", "--detach", "--format", "json", "--attach", "-"],
      { input: "From the pipe" },
    );
    expect(jsonLines(detached.stdout)).toEqual([{ type: "turn-queued", session: "s", turnId: "t1" }]);
    await run("Next", "--detach");
    await until("request");

    const status = JSON.parse((await sessions("status", "--json")).stdout);
    expect(status).toMatchObject({
      state: "waiting",
      pending: [{ kind: "permission" }],
      queue: [{ text: "Next" }],
    });
    const [{ id }] = status.pending;
    expect((await sessions("status")).stdout).toMatch(
      new RegExp(`Edit the notes.*sessions answer s ${id} allow.*Next`, "s"),
    );
    expect((await cli(["sessions", "list"])).stdout).toMatch(new RegExp(`waiting .*${cwd}`));
    expect(await sessions("wait", "--format", "result", "--timeout", "3")).toMatchObject({
      exitCode: 3,
      stderr: expect.stringContaining(`sessions answer s ${id} allow`),
    });
    const answers = await Promise.all([sessions("answer", id, "deny"), sessions("answer", id, "deny")]);
    expect(new Set(answers.map(({ exitCode }) => exitCode))).toEqual(new Set([0, 2]));

    expect(await sessions("wait", "--format", "quiet")).toMatchObject({ exitCode: 0, stdout: "ok\n" });
    const first = await sessions("wait", "--turn", "t1", "--strict", "--format", "result");
    expect([first.exitCode, JSON.parse(first.stdout)]).toMatchObject([
      7,
      { text: "deny ok", engine: "mine", denied: [{ id: "e" }] },
    ]);
    const events = jsonLines((await sessions("watch", "--after", "1", "--format", "json")).stdout);
    expect([events[0]?.seq, events.at(-1)?.type]).toEqual([2, "turn-ended"]);
    expect(jsonLines((await sessions("watch", "--format", "result")).stdout)).toMatchObject([
      { type: "result", text: "deny ok" },
      { type: "result", text: "ok" },
    ]);
    expect(await sessions("watch")).toMatchObject({
      stdout: "deny ok\nok\n",
      stderr: expect.stringMatching(/› Edit.*› Next/s),
    });
    expect(JSON.stringify(agent.received("session/prompt")[0])).toContain("From the pipe");
  });

  it("gets one owner from two commands that race, which run and chat join with their own policies", async (context) => {
    const { run, cli, agent, runtime } = project(context, { warm: true });
    const racing = await Promise.all([run("Edit", "--approve", "all"), run("Two")]);
    expect(racing).toMatchObject([
      { exitCode: 0, stdout: "allow ok\n" },
      { exitCode: 0, stdout: "ok\n" },
    ]);
    const elsewhere = await cli(["run", "Edit", "--session", "s"], {
      cwd: scratch(),
      env: { MINE_KEY: "another" },
    });
    expect(elsewhere.stdout).toBe("deny ok\n");
    expect(elsewhere.stderr).toMatch(
      /works in \S+scratch-\w+, and not in the current folder.*differ here: MINE_KEY/s,
    );
    expect(await cli(["chat", "--session", "s"], { input: "Three\n" })).toMatchObject({
      exitCode: 0,
      stdout: "ok\n",
    });
    expect(await run("Four", "--record", "frames.jsonl")).toMatchObject({
      exitCode: 2,
      stderr: expect.stringContaining("--record"),
    });
    expect([agent.launches().length, agent.running().length]).toEqual([1, 1]);

    expect(await cli(["sessions", "rm", "s"])).toMatchObject({ exitCode: 0 });
    expect(await run("Cold", "--no-warm")).toMatchObject({ exitCode: 0 });
    expect([(await runtime.status("s")).state, agent.running()]).toEqual(["stopped", []]);
  });

  it.skipIf(process.platform === "win32")(
    "outlasts an owner that is killed, and one that is suspended (POSIX)",
    async (context) => {
      const { run, sessions, until, agent, runtime } = project(context);
      const signalOwner = async (signal: NodeJS.Signals) =>
        process.kill(Number((await runtime.status("s")).pid), signal);
      await run("One", "--warm");
      const { seq } = await runtime.status("s");
      const joined = run("Stall");
      await until("text", seq);
      await run("Kept", "--detach");
      await signalOwner("SIGKILL");
      expect(await joined).toMatchObject({
        exitCode: 1,
        stdout: "Stalling\n",
        stderr: expect.stringContaining("interrupted"),
      });
      await vi.waitFor(() => expect(agent.running()).toEqual([]), patiently);
      expect(await sessions("steer", "Hurry")).toMatchObject({
        exitCode: 1,
        stderr: expect.stringContaining("not running"),
      });
      expect(await sessions("wait", "--format", "quiet")).toMatchObject({ exitCode: 0, stdout: "ok\n" });

      await signalOwner("SIGSTOP");
      const [refused, stopped] = [await run("Never"), await sessions("stop")];
      expect(refused).toMatchObject({
        exitCode: 1,
        stderr: expect.stringMatching(/does not answer.*sessions stop s/s),
      });
      expect([stopped.stdout, agent.running()]).toEqual(["Stopped s\n", []]);
      expect((await runtime.read("s")).turns).toMatchObject([
        { prompt: "One" },
        { state: "interrupted" },
        { prompt: "Kept" },
      ]);
      expect(agent.received("session/prompt")).toHaveLength(3);
    },
  );

  it("is steered, cancelled and stopped from other commands, which need not know its agent's command", async (context) => {
    const { run, sessions, until, runtime } = project(context);
    await run("Stall", "--detach", ...argvOf(scriptedAgent(script)));
    await until("text");
    expect((await sessions("steer", "Hurry")).stdout).toBe("queued\n");
    expect((await sessions("cancel")).stdout).toBe("Cancelled t1\n");
    expect(await sessions("wait", "--turn", "t1")).toMatchObject({ exitCode: 6 });
    await run("Stall", "--detach");
    await run("Left over", "--detach");
    expect((await sessions("stop")).stderr).toMatch(/keeps \d queued prompt/);
    expect((await sessions("cancel", "--all")).stdout).toMatch(/^Cancelled t\d+/);
    expect(await runtime.status("s")).toMatchObject({ state: "stopped", queue: [] });
  });

  it("runs on a host, which its owner reaches once, in the folder that the host resolved", async (context) => {
    if (process.platform === "win32") context.skip("The stand-in for a remote shell is a POSIX script");
    const remote = scratch({
      "bin/rollcall": `#!/bin/sh\ncd "$HOME" && echo >> reached && exec "${process.execPath}" "${cliPath}" "$@"\n`,
    });
    const { run, runtime, agent } = project(
      context,
      {},
      { box: ["env", "-i", `PATH=${remote}/bin`, `HOME=${remote}`] },
    );
    expect(await run("One", "--warm", "--host", "box", ...argvOf(agent))).toMatchObject({ exitCode: 0 });
    expect(await run("Two")).toMatchObject({ exitCode: 0, stdout: "ok\n" });
    expect(await runtime.read("s")).toMatchObject({ host: "box", cwd: remote, turnCount: 2 });
    expect([readFileSync(join(remote, "reached"), "utf8"), agent.launches().length]).toEqual(["\n", 1]);
  });

  it("leaves nothing behind when its agent does not start, and refuses flags that cannot work", async (context) => {
    const { run, cli, runtime } = project(context);
    const dying = argvOf(scriptedAgent({ start: [{ exit: 3 }] }));
    expect(await run("Hello", "--warm", ...dying)).toMatchObject({ exitCode: 4 });
    await vi.waitFor(async () => expect(await runtime.list()).toEqual([]), patiently);
    expect((await cli(["run", "Hello", "--detach"])).stderr).toContain("--detach needs --session");
    expect(await run("Hello", "--detach", "--strict", ...dying)).toMatchObject({
      exitCode: 2,
      stderr: expect.stringContaining("--strict"),
    });
  });
});
