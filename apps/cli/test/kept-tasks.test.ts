import { execFileSync } from "node:child_process";
import {
  cpSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { type AgentScript, type Step, scriptedAgent } from "@rollcall/acp-testkit";
import { describe, expect, it, type TestContext, vi } from "vitest";
import { cleanEnv, cliPath, jsonLines, printed, rollcall, scratch } from "./rollcall.js";

const patiently = { timeout: 40_000, interval: 100 };
const write = (file: string, text = "new\n"): Step => ({ writeFile: file, text });
const edit = (file: string): Step[] => [
  { tool: "edit", kind: "edit", ask: true, input: { path: file } },
  write(file),
];
const done = { say: "Done" };
const halfway: AgentScript = {
  prompt: [
    {
      if: "text",
      equals: "Go",
      steps: [write("one.txt"), { say: "Half" }, { waitFor: "session/cancel" }],
      else: [write("two.txt"), done],
    },
  ],
};

/** A repository with one commit, a state folder, and the engine `a`. */
function project({ onTestFinished }: TestContext, script: AgentScript) {
  const agent = scriptedAgent(script);
  const cwd = scratch({ "sum.txt": "old\n" });
  const home = scratch({
    "config.jsonc": JSON.stringify({ engines: { a: { command: agent.command, args: agent.args } } }),
  });
  const git = (...args: string[]) =>
    execFileSync("git", ["-c", "user.name=Test", "-c", "user.email=test@example.test", ...args], {
      cwd,
      encoding: "utf8",
    });
  git("init", "--quiet", "--template=");
  git("add", ".");
  git("commit", "--quiet", "--message=First");
  const cli = (...args: string[]) => rollcall(args, { cwd, env: { ROLLCALL_HOME: home } });
  const json = async (...args: string[]) => JSON.parse((await cli(...args)).stdout);
  onTestFinished(async () => {
    if (existsSync(join(home, "state/conversations"))) await cli("sessions", "stop", "s");
  });
  return {
    agent,
    cwd,
    env: cleanEnv({ ROLLCALL_HOME: home }),
    git,
    cli,
    json,
    tasksFolder: join(home, "state/tasks"),
    read: (file: string) => readFileSync(join(cwd, file), "utf8"),
    run: (...flags: string[]) => cli("run", "a", "Go", ...flags),
    result: (...flags: string[]) => json("run", "a", "Go", "--format", "result", ...flags),
    lastId: async (): Promise<string> => (await json("tasks", "list", "--json"))[0].id,
  };
}

describe.concurrent("a task that is kept", () => {
  it("works in a copy, makes its branch, and can be shown and applied after the repository has moved on", async (context) => {
    const { cli, json, result, git, cwd, read, tasksFolder } = project(context, {
      prompt: [...edit("sum.txt"), { say: "Done </b> ```" }],
    });
    const { id, ...ended } = await result("--worktree", "--until", "grep new sum.txt", "--branch", "fix");
    expect(ended).toMatchObject({
      outcome: "completed",
      branch: "fix",
      denied: [],
      base: git("rev-parse", "HEAD").trim(),
    });
    expect([read("sum.txt"), git("status", "--porcelain"), git("show", "fix:sum.txt")]).toEqual([
      "old\n",
      "",
      "new\n",
    ]);
    expect(readdirSync(join(tasksFolder, id)).sort()).toEqual([
      "changes",
      "conversations",
      "result.json",
      "task.json",
    ]);
    expect(statSync(join(tasksFolder, id, "changes")).mode & 0o077).toBe(0);
    expect(await json("tasks", "list", "--json")).toMatchObject([
      {
        id,
        state: "ended",
        outcome: "completed",
        engine: "a",
        attempts: 1,
        changes: { files: 1, added: 1, removed: 1 },
      },
    ]);
    expect((await cli("tasks", "show", id.slice(0, 5), "--markdown")).stdout).toContain(
      "````text\nDone </b> ```\n````",
    );
    expect((await cli("sessions", "show", id)).stdout).toContain("Done");

    writeFileSync(join(cwd, "later.txt"), "");
    git("add", ".");
    git("commit", "--quiet", "--message=Later");
    execFileSync("git", ["apply", "--check"], { cwd, input: (await cli("tasks", "diff", id)).stdout });
    expect(await cli("tasks", "apply", id)).toMatchObject({ exitCode: 0 });
    expect(read("sum.txt")).toBe("new\n");

    const again = await cli("run", "a", "Go", "--worktree", "--branch", "fix");
    expect(again).toMatchObject({
      exitCode: 2,
      stderr: expect.stringContaining("already a branch named fix"),
    });
    expect(readdirSync(tasksFolder)).toEqual([id]);
    expect(await cli("tasks", "show", "ffff0")).toMatchObject({ exitCode: 2 });
    rmSync(join(cwd, ".git"), { recursive: true });
    expect((await cli("tasks", "diff", id)).stdout).toContain("+new");
  });

  it("holds a request in the background, and gives the verdict to whoever waits", async (context) => {
    const ask: Step = { tool: "shell", kind: "execute", ask: true, input: { command: "make" } };
    const { cli, json, run, agent } = project(context, { prompt: [ask, write("sum.txt"), done] });
    const id = (await run("--worktree", "--detach", "--until", "false", "--attempts", "1")).stdout.trim();
    const waiting = await cli("tasks", "wait", id, "--any", "--json");
    const [request] = JSON.parse(waiting.stdout).pending;
    expect([waiting.exitCode, request.call.command]).toEqual([6, "make"]);
    expect(await cli("tasks", "resume", id)).toMatchObject({
      exitCode: 1,
      stderr: expect.stringContaining("is running"),
    });
    expect(await json("prune", "--older-than", "0s", "--json")).toMatchObject({ tasks: [] });
    await cli("sessions", "answer", id, request.id, "allow");
    expect(await cli("tasks", "wait", id)).toMatchObject({ exitCode: 7, stdout: "Done\n" });
    await vi.waitFor(
      async () => expect((await json("sessions", "status", id, "--json")).state).toBe("stopped"),
      patiently,
    );
    expect(agent.running()).toEqual([]);
    expect(await json("prune", "--older-than", "1d", "--json")).toMatchObject({ tasks: [] });
    expect(await json("prune", "--older-than", "0s", "--dry-run", "--json")).toMatchObject({ tasks: [id] });
    expect(await json("prune", "--older-than", "0s", "--json")).toMatchObject({ tasks: [id] });
    expect(await json("tasks", "list", "--json")).toEqual([]);
  });

  it("counts as running during its check, and `sessions wait` gives its verdict", async (context) => {
    const { cli, json, run, cwd } = project(context, { prompt: [done] });
    const running = run(
      "--session",
      "s",
      "--attempts",
      "1",
      "--until",
      "touch began; until [ -e go ]; do sleep 0.05; done; false",
    );
    await vi.waitFor(() => expect(existsSync(join(cwd, "began"))).toBe(true), patiently);
    expect(await json("sessions", "status", "s", "--json")).toMatchObject({ state: "running" });
    writeFileSync(join(cwd, "go"), "");
    expect([(await running).exitCode, (await cli("sessions", "wait", "s")).exitCode]).toEqual([7, 7]);
    await run("--session", "s");
    expect((await cli("sessions", "wait", "s")).exitCode).toBe(0);
  });

  it.for(["SIGTERM", "SIGKILL"] as const)(
    "keeps its first half when the same command runs again after %s",
    async (signal, context) => {
      const { run, read, json, agent } = project(context, halfway);
      const first = run("--patch", "p");
      await printed(first, "Half");
      first.kill(signal);
      await first;
      writeFileSync(
        join(String(agent.args.at(-1)), "script.json"),
        JSON.stringify({ prompt: [write("two.txt"), done] }),
      );
      expect(await run("--patch", "p")).toMatchObject({ exitCode: 0 });
      expect(read("p").match(/^diff --git a\/\S+/gm)).toEqual([
        "diff --git a/one.txt",
        "diff --git a/two.txt",
      ]);
      expect(await json("tasks", "list", "--json")).toMatchObject([{ attempts: 2, outcome: "completed" }]);
    },
  );

  it("keeps its result when a resume does not reach the agent", async (context) => {
    const { cli, json, result, cwd, git } = project(context, { prompt: [write("sum.txt"), done] });
    const { id } = await result("--worktree");
    const before = await json("tasks", "show", id, "--json");
    writeFileSync(join(cwd, "sum.txt"), "mine\n");
    for (const flags of [[], ["--detach"]])
      expect(await cli("tasks", "resume", id, "More", ...flags)).toMatchObject({
        exitCode: 1,
        stderr: expect.stringContaining("Put your edits aside"),
      });
    git("checkout", "--quiet", ".");
    const cannotStart = ["--env", "NODE_OPTIONS=--no-such-flag"];
    expect(await cli("tasks", "resume", id, "More", ...cannotStart)).toMatchObject({ exitCode: 4 });
    expect(await json("tasks", "show", id, "--json")).toEqual(before);
    expect(await cli("tasks", "resume", id, "More")).toMatchObject({ exitCode: 0 });
    expect((await cli("tasks", "apply", id)).stdout).toBe(`Applied ${id} to ${cwd}: 1 file +1 -1\n`);
  });

  it.for(["SIGTERM", "SIGKILL"] as const)(
    "is resumed in its copy after %s, by one of two that try at once",
    async (signal, context) => {
      const { run, cli, json, lastId, tasksFolder, cwd } = project(context, halfway);
      const first = run("--worktree");
      await printed(first, "Half");
      first.kill(signal);
      await first;
      const id = await lastId();
      expect((await cli("tasks", "wait", id)).exitCode).toBe(signal === "SIGKILL" ? 1 : 6);
      expect((await cli("tasks", "diff", id)).stdout).toContain("one.txt");
      const both = await Promise.all([cli("tasks", "resume", id), cli("tasks", "resume", id)]);
      expect(both.map(({ exitCode }) => exitCode)).toContain(0);
      expect(await json("tasks", "show", id, "--json")).toMatchObject({
        outcome: "completed",
        attempts: 2,
        changes: [{ path: "one.txt" }, { path: "two.txt" }],
      });
      expect([existsSync(join(tasksFolder, id, "workspace")), existsSync(join(cwd, "one.txt"))]).toEqual([
        false,
        false,
      ]);
    },
  );

  it("is cancelled from another shell, and an interrupted one keeps its work until it is", async (context) => {
    const { run, cli, json, lastId } = project(context, halfway);
    const first = run("--worktree");
    await printed(first, "Half");
    expect(await json("tasks", "cancel", await lastId(), "--json")).toMatchObject({ outcome: "cancelled" });
    expect((await first).exitCode).toBe(6);

    const second = run("--worktree");
    await printed(second, "Half");
    second.kill("SIGKILL");
    await second;
    const id = await lastId();
    expect(await json("prune", "--older-than", "0s", "--json")).toMatchObject({ interrupted: [id] });
    expect(await json("tasks", "cancel", id, "--json")).toMatchObject({ changes: [{ path: "one.txt" }] });
    expect((await cli("tasks", "diff", id)).stdout).toContain("+new");
  });

  it("keeps its limit in an owner, and its output whole", async (context) => {
    const steps = Array.from({ length: 20 }, (_, index) => edit(`${index}.txt`)).flat();
    const branch = "sk-1234-fix-the-login-page-for-good-0123456789";
    const { run, json, cwd } = project(context, {
      prompt: [
        {
          if: "text",
          equals: "Go",
          steps: steps.map((step) =>
            "tool" in step
              ? { ...step, as: "call" }
              : { if: "call.status", equals: "completed", steps: [step] },
          ),
          else: [{ say: JSON.stringify({ branch }) }],
        },
      ],
    });
    expect((await run("--session", "s", "--warm", "--approve", "edits", "--max-steps", "2")).exitCode).toBe(
      6,
    );
    expect(readdirSync(cwd).filter((name) => /^\d/.test(name))).toEqual(["0.txt", "1.txt"]);
    writeFileSync(join(cwd, "schema.json"), '{ "type": "object" }');
    expect(
      await json("run", "Name", "--session", "s", "--schema", "schema.json", "--format", "quiet"),
    ).toEqual({ branch });
  });

  it("keeps its timeout in an owner", async (context) => {
    const { cli, run } = project(context, { prompt: [{ waitFor: "session/cancel" }] });
    const id = (await run("--session", "s", "--detach", "--timeout", "0.5")).stdout.trim();
    const waited = await cli("tasks", "wait", id, "--json");
    expect(waited.exitCode, waited.stdout).toBe(3);
  });

  it("has a cost, which its conversation adds up, and an agent whose folder was made again starts anew", async (context) => {
    const { run, json, cli, cwd, agent } = project(context, { prompt: [{ usage: { cost: 0.25 } }, done] });
    await run("--session", "s", "--warm", "--max-steps", "5");
    rmSync(cwd, { recursive: true });
    mkdirSync(cwd);
    expect((await run("--session", "s")).exitCode).toBe(0);
    expect(agent.launches()).toHaveLength(2);
    const cost = { amount: 0.25, currency: "USD" };
    expect(await json("sessions", "show", "s", "--json")).toMatchObject({
      cost: { amount: 0.5 },
      turns: [{ id: expect.stringMatching(/^t\d/), cost }, { cost }],
    });
    expect((await cli("sessions", "list")).stdout).toContain("0.5 USD");
    expect((await cli("tasks", "list")).stdout).toContain("Total: 1 task · 1 completed · 0.25 USD");
  });

  it("says so when Rollcall was upgraded under its owner", async (context) => {
    const { cli, cwd, env } = project(context, { prompt: [done] });
    const installed = join(scratch({ "package.json": '{ "type": "module" }' }), "dist");
    cpSync(dirname(cliPath), installed, { recursive: true });
    execFileSync(
      process.execPath,
      [join(installed, "rollcall.js"), "run", "a", "Go", "--session", "s", "--warm"],
      { cwd, env, stdio: "pipe" },
    );
    rmSync(installed, { recursive: true });
    const { exitCode, stderr } = await cli("run", "Go", "--session", "s", "--until", "true");
    expect([exitCode, stderr]).toEqual([1, expect.stringContaining("Rollcall was upgraded")]);
  });

  it("warns each of two that work in one folder at once", async (context) => {
    const { run, cli, lastId } = project(context, halfway);
    const first = run("--max-steps", "5");
    await printed(first, "Half");
    const id = await lastId();
    expect((await cli("run", "a", "Other", "--max-steps", "5")).stderr).toContain("--worktree");
    await cli("tasks", "cancel", id);
    expect((await first).stderr).toContain("--worktree");
  });

  it("goes on after a rate limit with --retries, in the same session", async (context) => {
    const limited = { error: { code: -32603, message: "429 Too many requests. Please try again in 0.05s" } };
    const { run, agent } = project(context, {
      prompt: [
        [write("one.txt"), limited],
        [write("two.txt"), done],
      ],
    });
    const lines = jsonLines((await run("--retries", "1", "--format", "json")).stdout);
    expect(lines).toContainEqual(expect.objectContaining({ type: "retry-planned", retry: 1 }));
    expect(lines.at(-1)).toMatchObject({
      outcome: "completed",
      attempts: 1,
      changes: [{ path: "one.txt" }, { path: "two.txt" }],
    });
    expect(agent.launches()).toHaveLength(1);
  });

  it("still runs in the foreground where nothing can be stored, and stores no credential", async (context) => {
    const { run, cli, result, tasksFolder } = project(context, { prompt: [write("one.txt"), done] });
    const { id } = await result(
      "--until",
      "false",
      "--attempts",
      "1",
      "--env",
      "DB_TOKEN=swordfish-0123456789",
    );
    const stored = readdirSync(tasksFolder, { recursive: true, withFileTypes: true }).filter((entry) =>
      entry.isFile(),
    );
    expect(
      stored.map(({ parentPath, name }) => readFileSync(join(parentPath, name), "utf8")).join(),
    ).not.toContain("swordfish");
    expect(await cli("tasks", "resume", id)).toMatchObject({
      exitCode: 2,
      stderr: expect.stringContaining("not stored: env"),
    });

    rmSync(tasksFolder, { recursive: true });
    writeFileSync(tasksFolder, "");
    expect(await run("--until", "true")).toMatchObject({
      exitCode: 0,
      stderr: expect.stringContaining("is not kept"),
    });
    expect(await run("--worktree")).toMatchObject({
      exitCode: 1,
      stderr: expect.stringContaining("cannot be stored"),
    });
  });
});
