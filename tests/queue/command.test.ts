import { spawn } from "node:child_process";
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { freePort, type Postgres, password, startPostgres } from "./postgres.js";
import { createRepository, Machine, until } from "./site.js";

let postgres: Postgres;
beforeAll(async () => void (postgres = await startPostgres()));
afterAll(() => postgres.remove());

async function prepare() {
  const url = await postgres.createDatabase();
  const folder = mkdtempSync(join(tmpdir(), "rollcall-queue-"));
  const desk = new Machine(join(folder, "desk"), url);
  const box = new Machine(join(folder, "box"), url, { works: true });
  onTestFinished(async () => {
    await Promise.all([desk.killAll(), box.killAll()]);
    rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
  });
  const git = createRepository(join(desk.home, "project"));
  function batchOf(...rows: object[]): string[] {
    writeFileSync(join(desk.home, "tasks.jsonl"), rows.map((row) => JSON.stringify(row)).join("\n"));
    return ["batch", "tasks.jsonl", "--engine", "shell", "--name", "job", "--cwd", "project", "--json"];
  }
  return { url, folder, desk, box, git, batchOf };
}

test("a sandboxed worker fetches a repository and keeps its bounds, and tasks and report read the results", async () => {
  const { folder, desk, box, git, batchOf } = await prepare();
  const port = await freePort();
  const served = [`--port=${port}`, "--listen=127.0.0.1", "--export-all", `--base-path=${desk.home}`];
  const daemon = spawn(join(git("--exec-path").trim(), "git-daemon"), served, { stdio: "ignore" });
  onTestFinished(() => void daemon.kill());
  createRepository(join(desk.home, "other"));
  const server = `git://127.0.0.1:${port}`;
  const worker = await box.startWorker("--approve", "edits", "--allow-repo", `${server}/project`);
  const outside = join(folder, "outside");
  const prompt = `git log -1 --format=%s > subject.txt; env > variables.txt; grep -c QUEUE variables.txt > count.txt; rm variables.txt; true > ${outside}`;
  const { code, stdout } = await desk.run(
    ...batchOf(
      { id: "url", repo: `${server}/project`, prompt, until: `touch ${outside}; test -f subject.txt` },
      { id: "folder", prompt },
      { id: "other", repo: `${server}/other`, prompt },
      { id: "all", prompt, approve: "all" },
      { id: "open", prompt, sandbox: false },
    ),
    "--branch",
    "new",
  );
  const [fetched, sent, ...refused] = JSON.parse(stdout).tasks;
  expect([code, fetched.branch, sent.branch]).toEqual([7, expect.stringMatching(/^new/), "new-folder"]);
  expect(refused).toMatchObject(Array(3).fill({ error: { code: "not-allowed" } }));
  expect(git("-C", fetched.repository, "show", `${fetched.branch}:subject.txt`)).toBe("First\n");
  expect([git("show", "new-folder:subject.txt", "new-folder:count.txt"), existsSync(outside)]).toEqual([
    "First\n0\n",
    false,
  ]);

  const json = async (...args: string[]) => JSON.parse((await desk.run(...args, "--json")).stdout);
  expect(await json("tasks", "list")).toHaveLength(5);
  expect(await json("tasks", "list", "--no-queue")).toEqual([]);
  expect((await desk.run("tasks", "show", "ffff0")).output).toContain("--no-queue");
  expect((await desk.run("tasks", "resume", sent.id)).output).toContain("cannot be resumed");
  expect(await json("tasks", "show", sent.id.slice(0, 8))).toMatchObject({
    id: sent.id,
    text: "My key is ***",
  });
  expect(await json("report", "job")).toMatchObject({ engines: [{ engine: "shell", passed: 2 }] });
  expect((await desk.run("tasks", "wait", sent.id)).code).toBe(0);
  expect((await desk.run("tasks", "diff", fetched.id)).stdout).toContain("+First");
  await desk.run("tasks", "apply", sent.id);
  expect(readFileSync(join(desk.home, "project", "subject.txt"), "utf8")).toBe("First\n");
  worker.signal("SIGTERM");
  expect(await worker.exitCode).toBe(0);
});

test("a result outlasts the batch's command, an outage and its worker, and then gets its branch", async () => {
  const { url, folder, desk, box, git, batchOf } = await prepare();
  const [runs, go] = [join(folder, "runs"), join(folder, "go")];
  const prompt = `echo run >> ${runs}; until test -f ${go}; do sleep 0.1; done; echo new > new.txt`;
  const command = [...batchOf({ prompt }), "--branch", "new"];
  const worker = await box.startWorker("--no-sandbox");
  const first = desk.start(...command);
  await until(() => existsSync(runs));
  expect(await desk.run(...command)).toMatchObject({
    code: 2,
    output: expect.stringContaining("already running"),
  });
  first.signal("SIGKILL");

  await postgres.crash();
  const refused = await desk.run("tasks", "list");
  expect([refused.code, refused.output.includes(password)]).toEqual([4, false]);
  writeFileSync(go, "");
  await until(() =>
    box
      .leftovers()
      .some((path) => existsSync(join(path, "result.json")) && !existsSync(join(path, "workspace"))),
  );
  worker.signal("SIGKILL");
  await postgres.start();
  const next = await box.startWorker("--no-sandbox");

  expect((await desk.run(...command)).code).toBe(0);
  expect([readFileSync(runs, "utf8"), git("show", "new:new.txt")]).toEqual(["run\n", "new\n"]);
  next.signal("SIGTERM");
  await next.exitCode;
  await until(() => box.leftovers().length === 0);
  const prune = async (...flags: string[]) =>
    JSON.parse((await desk.run("prune", "--older-than", "0", "--json", ...flags)).stdout);
  expect((await prune()).tasks).toEqual([]);
  expect(await prune("--queue", url)).toMatchObject({ tasks: { length: 1 }, batches: ["job"] });
  expect(await postgres.query(url, "SELECT count(*) FROM rollcall.tasks")).toEqual(["0"]);
});
