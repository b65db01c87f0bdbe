import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { type Step, scriptedAgent } from "@rollcall/acp-testkit";
import { expect, it, vi } from "vitest";
import { printed, rollcall, scratch } from "./rollcall.js";
import { inTerminal, keys, noTerminal } from "./terminal.js";

const fix: Step[] = [{ writeFile: "sum.txt", text: "new\n" }, { usage: { cost: 0.25 } }, { say: "Done" }];
const stall: Step[] = [{ writeFile: "half.txt" }, { tool: "Stalling" }, { waitFor: "session/cancel" }];

/** Two repositories, and an engine `a` that never ends the prompt `Stall`. */
function project() {
  const agent = scriptedAgent({ prompt: [{ if: "text", equals: "Stall", steps: stall, else: fix }] });
  const cwd = scratch({
    "api/sum.txt": "old\n",
    "web/sum.txt": "old\n",
    "tasks.jsonl":
      '{"id": "quick", "cwd": "api", "prompt": "Go"}\n{"id": "slow", "cwd": "web", "prompt": "Stall"}\n',
    "config.jsonc": JSON.stringify({ engines: { a: { command: agent.command, args: agent.args } } }),
  });
  const identity = ["-c", "user.name=Test", "-c", "user.email=test@example.test"];
  const git = (folder: string, ...args: string[]) =>
    execFileSync("git", [...identity, ...args], { cwd: join(cwd, folder), encoding: "utf8" });
  for (const folder of ["api", "web"])
    for (const args of [
      ["init", "--quiet", "--template="],
      ["add", "."],
      ["commit", "--quiet", "--message=First"],
    ])
      git(folder, ...args);
  const options = { cwd, env: { ROLLCALL_HOME: cwd } };
  const tasks = join(cwd, "state/tasks");
  return {
    agent,
    git,
    options,
    batch: (...args: string[]) => rollcall(["batch", ...args, "--engine", "a"], options),
    copies: () =>
      readdirSync(tasks)
        .map((id) => join(tasks, id, "workspace"))
        .filter(existsSync),
  };
}

it("gives folders one prompt, with a line for each, and exits with 0 only if all pass", async () => {
  const { batch, agent } = project();
  const flags = ["--prompt", "Go", "--until", "grep -q new sum.txt", "--branch", "fix"];
  const first = await batch("api", ...flags);
  expect([first.exitCode, first.stdout]).toEqual([
    0,
    expect.stringMatching(
      /^✓ \w{12} api · a · completed · 1 file \+1 -1 · .* · 0\.25 USD · branch fix\n1 of 1 passed · 0\.25 USD\n/,
    ),
  ]);
  const more = await batch("api", "web", ...flags);
  expect([more.stdout.match(/^✓ \w+ (\w+)/gm)?.length, more.stderr]).toEqual([
    1,
    expect.stringContaining("1 of them finished"),
  ]);
  expect(agent.received("session/prompt")).toHaveLength(2);

  const failing = await batch("api", "--prompt", "Go", "--until", "false", "--attempts", "1", "--json");
  expect([failing.exitCode, JSON.parse(failing.stdout).tasks[0].outcome]).toEqual([7, "check-failed"]);
});

it("names a wrong row by its line, and starts nothing", async () => {
  const { batch, agent, options } = project();
  writeFileSync(join(options.cwd, "bad.jsonl"), '{"cwd": "api"}\r\n\r\n{"cwd": "gone"}\r\n');
  const { exitCode, stderr } = await batch("bad.jsonl", "--prompt", "Go");
  expect([exitCode, stderr, agent.launches()]).toEqual([2, expect.stringContaining("bad.jsonl:3: "), []]);
});

it.for(["resumes", "drops"])("after a kill it %s the interrupted task, and leaves no copy", async (kind) => {
  const { batch, agent, git, copies, options } = project();
  const command = ["tasks.jsonl", "--branch", "fix"];
  const first = batch(...command);
  await printed(first, "quick");
  const hasWork = () => copies().some((copy) => existsSync(join(copy, "copy/web/half.txt")));
  await vi.waitFor(() => expect(hasWork()).toBe(true), 30_000);
  first.kill("SIGKILL");
  await first;

  if (kind === "drops")
    writeFileSync(join(options.cwd, "tasks.jsonl"), '{"id": "quick", "cwd": "api", "prompt": "Go"}');
  const { exitCode, stderr } = await batch(...command);
  expect([exitCode, copies()], stderr).toEqual([0, []]);
  expect(agent.received("session/prompt")).toHaveLength(kind === "drops" ? 2 : 3);
  const onBranches = git("web", "log", "--branches", "--not", "HEAD", "--name-only", "--format=");
  expect(onBranches).toBe(kind === "drops" ? "" : "half.txt\nsum.txt\n");
});

it("shows live progress at a terminal, and stops in order on Ctrl-C", async ({ skip }) => {
  skip(noTerminal !== undefined, noTerminal);
  const { options, copies } = project();
  const terminal = inTerminal(["batch", "tasks.jsonl", "--engine", "a"], options);
  await terminal.waitFor("1 of 2 done");
  await vi.waitFor(() => expect(terminal.text()).toContain("slow · a · Stalling"), 30_000);
  expect(terminal.text()).toMatch(/1 of 2 done · 1 running · 0 failed · 0\.25 USD · about \d+ s left/);
  terminal.type(keys.ctrlC);
  expect([await terminal.exitCode, copies()]).toEqual([130, []]);
  expect(terminal.text()).toContain("1 of 2 passed · 1 not finished");
});
