import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname } from "node:path";
import { PassThrough } from "node:stream";
import { type ScriptedAgent, type Step, scriptedAgent } from "@rollcall/acp-testkit";
import { createPeer } from "@rollcall/acp-transport";
import { beforeEach, describe, expect, it, onTestFinished } from "vitest";
import {
  countingServer,
  fetchLine,
  git,
  makeFolders,
  onLinux,
  plant,
  processesNaming,
  refused,
  skipWithoutSandbox,
} from "../../../packages/acp-sandbox/test/support.js";
import { argvOf, cliPath, printed, rollcall, scratch } from "./rollcall.js";

/** Runs the line in a terminal of the client, and says its output. */
const shell = (command: string): Step[] => {
  const terminal = { sessionId: "{{sessionId}}", terminalId: "{{terminal.result.terminalId}}" };
  return [
    { request: "terminal/create", params: { sessionId: "{{sessionId}}", command }, as: "terminal" },
    { request: "terminal/wait_for_exit", params: terminal },
    { request: "terminal/output", params: terminal },
    { say: "{{answer.result.output}}" },
  ];
};

/** A scripted agent keeps its record beside its script. */
const recordOf = (agent: ScriptedAgent) => agent.args.find((word) => word.includes("acp-testkit-")) ?? "";

function setUp(agent: ScriptedAgent, config: object = {}) {
  const folders = makeFolders();
  onTestFinished(folders.remove);
  const { home, workspace } = folders;
  const engines = { scripted: { command: agent.command, args: agent.args } };
  plant(`${home}/rollcall/config.jsonc`, JSON.stringify({ engines, ...config }));
  const env = { HOME: home, ROLLCALL_HOME: `${home}/rollcall` };
  const run = (line: string, ...flags: string[]) =>
    rollcall(["run", "scripted", line, "--approve", "all", "--format", "quiet", ...flags], {
      cwd: workspace,
      env,
    });
  return { ...folders, env, run };
}

describe("in the sandbox", () => {
  beforeEach(skipWithoutSandbox);

  it("a conversation on a host keeps its limits until it is told otherwise", async () => {
    const agent = scriptedAgent({ capabilities: "all", prompt: shell("{{text}}") });
    const bin = scratch({ rollcall: `#!/bin/sh\nexec "${process.execPath}" "${cliPath}" "$@"\n` });
    const { run, home, outside, workspace } = setUp(agent, {
      hosts: { box: ["env", `PATH=${bin}:/usr/bin:/bin`] },
    });
    const server = await countingServer();
    onTestFinished(server.close);
    plant(`${home}/.codex/auth.json`, "a-login");
    const secrets = "~/.codex/auth.json ~/rollcall/state/conversations/*";
    const line = `echo > in; echo > ../outside/out; cat ${secrets}; ${fetchLine(server.port, "proxy")}`;

    const first = await run(
      line,
      "--session",
      "s",
      "--host",
      "box",
      "--read-only",
      "--allow-write",
      recordOf(agent),
    );
    expect(first.stdout).toMatch(
      /in: (Read-only|Operation).*\n.*out: (Read-only|Operation).*(\n.*(No such file|not permitted).*){2}/,
    );
    expect(first.stderr).toContain(`--allow-host 127.0.0.1:${server.port}`);

    const second = await run(line, "--session", "s", "--allow-host", `127.0.0.1:${server.port}`);
    expect(second.stdout).toMatch(/in: (Read-only|Operation).*answer 1/s);
    expect([readdirSync(workspace), readdirSync(outside)]).toEqual([[".git"], []]);

    const third = await run(line, "--session", "s", "--no-sandbox");
    expect(third.stdout).toContain("a-login");
    expect(readdirSync(outside)).toEqual(["out"]);
  });

  it("a set-up line that fails names the host that was blocked", async () => {
    const { run, workspace } = setUp(scriptedAgent({}));
    const server = await countingServer();
    onTestFinished(server.close);
    git(workspace, "init", "--quiet");
    const line = `${fetchLine(server.port, "proxy")}; false`;
    expect(await run("Go", "--sandbox", "--worktree", "--setup", line)).toMatchObject({
      exitCode: 2,
      stderr: expect.stringContaining(`--allow-host 127.0.0.1:${server.port}`),
    });
  });

  it("the config's default confines the file bridge, and an engine's own settings", async () => {
    const write = (path: string): Step[] => [
      { request: "fs/write_text_file", params: { sessionId: "{{sessionId}}", path, content: "text" } },
      { if: "answer.error", steps: [{ say: "{{answer.error.message}}\n" }] },
    ];
    const agent = scriptedAgent({
      modes: ["default", "acceptEdits", "bypassPermissions"],
      prompt: [
        ...write("{{session.cwd}}/a.txt"),
        ...write("{{session.cwd}}/.git/hooks/pre-commit"),
        ...shell("echo > ~/.claude/history; echo > ~/.claude/settings.json"),
      ],
    });
    const { run, workspace, home } = setUp(agent, {
      defaults: { sandbox: { allowWrite: [recordOf(agent)] } },
      engines: { scripted: { extends: "claude", command: agent.command, args: agent.args } },
    });
    plant(`${home}/.claude/settings.json`, "{}\n");
    const { stdout } = await run("Go");
    expect(stdout).toMatch(
      /^The sandbox does not let the agent write .*pre-commit.*\n.*settings.json: (Read-only|Operation)/,
    );
    expect(readFileSync(`${workspace}/a.txt`, "utf8")).toBe("text");
    expect(readdirSync(`${home}/.claude`)).toContain("history");
  });

  it("a check cannot change the config, and a fork keeps its parent's limits", async () => {
    const agent = scriptedAgent({ capabilities: "all" });
    const { run, workspace, home, env } = setUp(agent, { defaults: { sandbox: true } });
    plant(`${workspace}/team.jsonc`, readFileSync(`${home}/rollcall/config.jsonc`, "utf8"));
    const check = ["--until", "echo >> team.jsonc", "--attempts", "1", "--format", "result"];
    const flags = ["--config", "team.jsonc", "--session", "s", "--allow-write", recordOf(agent)];
    const checked = await run("Go", ...flags, ...check);
    expect.soft(JSON.parse(checked.stdout).check.output).toMatch(refused);

    await rollcall(["sessions", "fork", "s", "copy", "--replay"], { env });
    const shown = await rollcall(["sessions", "show", "copy", "--json"], { env });
    expect(JSON.parse(shown.stdout).settings.sandbox).toEqual({ allowWrite: [recordOf(agent)] });
  });

  it.for(["SIGINT", "SIGKILL"] as const)("%s leaves no process, proxy or protected path", async (signal) => {
    const agent = scriptedAgent({
      prompt: [
        { spawn: { detached: true } },
        ...shell("echo $TMPDIR > temp; (while :; do mkdir -p a/.vscode; sleep 0.01; done) >/dev/null 2>&1 &"),
        { say: "Waiting\n" },
        { hang: true },
      ],
    });
    const { workspace, env } = setUp(agent);
    const running = rollcall(
      ["run", "Go", "--approve", "all", "--allow-write", recordOf(agent), ...argvOf(agent)],
      { cwd: workspace, env },
    );
    await printed(running, "Waiting");
    const folder = dirname(readFileSync(`${workspace}/temp`, "utf8").trim());
    await expect.poll(() => existsSync(`${workspace}/a`)).toBe(true);
    running.kill(signal);
    await running;
    const left = () => [
      processesNaming(folder),
      existsSync(folder),
      readdirSync(workspace),
      readdirSync(`${workspace}/a`),
    ];
    // Only a killed command leaves the cleaning up to the supervisor.
    await expect
      .poll(left, { timeout: signal === "SIGKILL" ? 30_000 : 1 })
      .toEqual([[], false, [".git", "a", "temp"], []]);
  });

  it("a protected path that appears gets a warning, and a lapse ends the run with exit code 4", async () => {
    const agent = scriptedAgent({ prompt: [...shell("{{text}}"), { say: "Ran\n" }] });
    const { run, workspace, home, env } = setUp(agent, {
      defaults: { sandbox: { allowWrite: [recordOf(agent)] } },
    });
    const planted = await run("mkdir -p a/b; echo a > a/b/.envrc");
    expect([planted.exitCode, readdirSync(`${workspace}/a/b`)]).toEqual([0, []]);
    expect(planted.stderr).toContain(`mv '${home}/rollcall/state/quarantine/`);
    if (!onLinux) return;

    plant(`${workspace}/.envrc`, "");
    const running = rollcall(["run", "scripted", "echo > ready; sleep 600", "--approve", "all"], {
      cwd: workspace,
      env,
    });
    await expect.poll(() => existsSync(`${workspace}/ready`), { timeout: 30_000 }).toBe(true);
    git(workspace, "clean", "-f");
    expect(await running).toMatchObject({
      exitCode: 4,
      stderr: expect.stringContaining("The sandbox stopped"),
    });
  });

  it("what an agent makes on its way out is moved too, with a warning", async () => {
    const agent = scriptedAgent();
    const { workspace, env } = setUp(agent);
    const line = ["--", "sh", "-c", '"$@"; mkdir a; echo > a/.envrc', "sh", agent.command, ...agent.args];
    const { stderr } = await rollcall(["run", "Go", "--allow-write", recordOf(agent), ...line], {
      cwd: workspace,
      env,
    });
    expect(readdirSync(`${workspace}/a`)).toEqual([]);
    expect(stderr).toMatch(/\.envrc' is protected, and appeared/);
  });

  it("`sandbox` runs a command with its streams and exit code, and Rollcall in there refuses to store", async () => {
    const { workspace, env } = setUp(scriptedAgent());
    const ours = `"${process.execPath}" "${cliPath}"`;
    const line = `cat; echo > ../outside/a; ${ours} run demo Hi --session s; echo "$?"; exit 9`;
    const result = await rollcall(["sandbox", "--", "sh", "-c", line], {
      cwd: workspace,
      env,
      input: "text\n",
    });
    expect([result.exitCode, result.stdout]).toEqual([9, "text\n1\n"]);
    expect(result.stderr).toMatch(/add --allow-write \S+outside/);
    expect(result.stderr).toContain("inside Rollcall's sandbox");
  });

  it("the bridge keeps the editor from being a way out", async () => {
    const ask = (request: string, params: object): Step => ({
      request,
      params: { sessionId: "{{sessionId}}", ...params },
    });
    const agent = scriptedAgent({
      prompt: [
        ask("terminal/create", { command: "true" }),
        ask("fs/read_text_file", { path: "{{env.HOME}}/.ssh/id_ed25519" }),
        ask("fs/write_text_file", { path: "{{session.cwd}}/../outside/a", content: "" }),
        ask("fs/write_text_file", { path: "{{session.cwd}}/a", content: "" }),
        { say: "Done" },
      ],
    });
    const { workspace, outside, env } = setUp(agent);
    const output = new PassThrough();
    const bridge = rollcall(["bridge", "scripted", "--allow-write", recordOf(agent)], {
      cwd: workspace,
      env,
      input: output,
    });
    const asked: unknown[] = [];
    const editor = createPeer({
      input: bridge.stdout,
      output,
      onRequest: (method, params) => ({ count: asked.push([method, params]) }),
    });

    await editor.request("initialize", { protocolVersion: 1, clientCapabilities: { terminal: true } });
    await expect(editor.request("session/new", { cwd: outside, mcpServers: [] })).rejects.toThrow(
      /--allow-write/,
    );
    await editor.request("session/new", { cwd: workspace, mcpServers: [] });
    await editor.request("session/prompt", {
      sessionId: "session-1",
      prompt: [{ type: "text", text: "Go" }],
    });
    editor.close();
    expect((await bridge).exitCode).toBe(0);
    expect(agent.received("initialize")).toMatchObject([
      { params: { clientCapabilities: { terminal: false } } },
    ]);
    expect(asked).toEqual([["fs/write_text_file", expect.objectContaining({ path: `${workspace}/a` })]]);
    expect(readdirSync(workspace)).toEqual([".git"]);
  });
});

it.skipIf(process.platform !== "linux")(
  "without its programs nothing runs, and doctor says what to install",
  async () => {
    const agent = scriptedAgent();
    const env = { PATH: scratch() };
    const [run, doctor] = await Promise.all([
      rollcall(["run", "Go", "--sandbox", ...argvOf(agent)], { env }),
      rollcall(["doctor", "demo"], { env }),
    ]);
    expect([run.exitCode, doctor.exitCode, agent.launches()]).toEqual([4, 0, []]);
    for (const text of [run.stderr, doctor.stdout])
      expect(text).toMatch(/apt-get install bubblewrap socat\s+ripgrep/);
  },
);
