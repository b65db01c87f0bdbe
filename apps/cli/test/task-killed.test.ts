import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { scriptedAgent } from "@rollcall/acp-testkit";
import fc from "fast-check";
import { expect, it, vi } from "vitest";
import { processesNaming } from "../../../packages/acp-sandbox/test/support.js";
import { rollcall, scratch } from "./rollcall.js";

const lanes = 2;
/** `pnpm test:soak` asks for 100. */
const numRuns = Number(process.env.KILL_POINTS ?? 4);
/** A point is some milliseconds after the task is stored, or after the command has printed one of these. */
const marks = [
  "stored",
  '"attempt-started"',
  '"First"',
  '"Done"',
  '"check-started"',
  "runs again",
  '"check-ended"',
];
const point = fc.record({ mark: fc.constantFrom(...marks), delayMs: fc.nat(80), inCopy: fc.boolean() });
const points = fc.sample(fc.noBias(point), { seed: 22, numRuns });

// The new test makes the check run a second time, with files swapped in the work tree.
const files = { "one.txt": "1\n", "sum.txt": "new\n", "test/more.sh": "true\n" };
const steps = Object.entries(files).flatMap(([writeFile, text], index) => [
  { writeFile, text },
  { say: index === 0 ? "First" : "More" },
  { sleep: 20 },
]);

async function killAndResume({ mark, delayMs, inCopy }: (typeof points)[number]): Promise<string> {
  const agent = scriptedAgent({ prompt: [...steps, { say: "Done" }] });
  const cwd = scratch({ "sum.txt": "old\n", "test/check.sh": "grep -q new sum.txt\n" });
  const home = scratch({
    "config.jsonc": JSON.stringify({ engines: { a: { command: agent.command, args: agent.args } } }),
  });
  const identity = ["-c", "user.name=Test", "-c", "user.email=test@example.test"];
  const git = (...args: string[]) => execFileSync("git", [...identity, ...args], { cwd, encoding: "utf8" });
  git("init", "--quiet", "--template=");
  git("add", ".");
  git("commit", "--quiet", "--message=First");
  writeFileSync(join(cwd, "mine.txt"), "Uncommitted\n");
  const [tasks, patch, temporary] = [join(home, "state/tasks"), join(home, "patch"), scratch()];
  const cli = (...args: string[]) => rollcall(args, { cwd, env: { ROLLCALL_HOME: home, TMPDIR: temporary } });
  const storedId = () =>
    existsSync(tasks) ? readdirSync(tasks).find((id) => existsSync(join(tasks, id, "task.json"))) : undefined;

  const flags = ["--until", "sh test/check.sh", "--patch", patch, "--branch", "fix", "--format", "json"];
  const running = cli("run", "a", "Go", ...flags, ...(inCopy ? ["--worktree"] : []));
  let seen = "";
  running.stdout.on("data", (chunk: Buffer) => (seen += chunk.toString()));
  const isReached = () => (mark === "stored" ? storedId() : seen.includes(mark)) || running.exitCode !== null;
  while (!isReached()) await sleep(2);
  await sleep(delayMs);
  running.kill("SIGKILL");
  await running;

  const id = String(storedId());
  const before = JSON.parse((await cli("tasks", "list", "--json")).stdout)[0].state;
  const { exitCode, stderr } = await cli("tasks", "resume", id);
  expect(exitCode, `${mark} + ${delayMs} ms: ${stderr}`).toBe(0);
  expect(readFileSync(patch, "utf8").match(/(?<=^\+\+\+ b\/).*/gm)).toEqual(Object.keys(files));
  expect(git("diff", "--name-only", "HEAD", "fix").trim().split("\n")).toEqual(Object.keys(files));
  expect(readFileSync(join(cwd, "sum.txt"), "utf8")).toBe(inCopy ? "old\n" : "new\n");
  expect(existsSync(join(cwd, "test/more.sh"))).toBe(!inCopy);
  expect(existsSync(join(tasks, id, "workspace"))).toBe(false);
  const left = () => [
    ...agent.running(),
    ...readdirSync(temporary),
    ...(process.platform === "linux" ? processesNaming(home) : []),
  ];
  await vi.waitFor(() => expect(left()).toEqual([]), { timeout: 20_000 });
  return before;
}

it(`gives the whole patch and leaves nothing behind, when a task is killed at ${numRuns} points and resumed`, {
  timeout: 900_000,
}, async () => {
  const waiting = [...points];
  const states: string[] = [];
  async function work(): Promise<void> {
    for (let next = waiting.shift(); next; next = waiting.shift()) states.push(await killAndResume(next));
  }
  await Promise.all(Array.from({ length: lanes }, work));
  expect(states.filter((state) => state === "interrupted").length).toBeGreaterThanOrEqual(numRuns / 2);
});
