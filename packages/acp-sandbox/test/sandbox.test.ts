import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { dirname } from "node:path";
import { text } from "node:stream/consumers";
import type { Notice, Sandbox } from "@rollcall/acp-client";
import { afterAll, beforeAll, beforeEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { type ConfineOptions, checkSandbox, confine } from "../src/index.js";
import {
  type CountingServer,
  countingServer,
  type Folders,
  fetchLine,
  git,
  hasSandbox,
  makeFolders,
  plant,
  processesNaming,
  skipWithoutSandbox,
} from "./support.js";

async function start(folders: Folders, options: ConfineOptions = {}) {
  const { cwd = folders.workspace } = options;
  const env = { PATH: process.env.PATH ?? "", HOME: folders.home };
  const notices: Notice[] = [];
  const sandbox = await confine({ cwd, env, ...options }).start({
    onNotice: (notice) => notices.push(notice),
  });
  const spawn = async (command: string) =>
    sandbox.spawn({ command, args: [], shell: true, cwd, env, purpose: "terminal" });
  async function run(line: string) {
    const child = await spawn(`exec 2>&1; ${line}`);
    const [output, { code }] = await Promise.all([text(child.stdout), child.exited]);
    await child.terminate({ graceMs: 0 });
    return { code, output };
  }
  return { sandbox, notices, spawn, run };
}

function freshFolders(): Folders {
  const folders = makeFolders();
  onTestFinished(folders.remove);
  return folders;
}

describe("with the defaults", () => {
  let folders: Folders;
  let inside: Awaited<ReturnType<typeof start>>;
  let model: CountingServer;
  let other: CountingServer;

  beforeEach(skipWithoutSandbox);
  beforeAll(async () => {
    if (!hasSandbox) return;
    folders = makeFolders();
    plant(`${folders.workspace}/vendor/tool/.husky/pre-commit`, "true\n");
    plant(`${folders.workspace}/vendor/tool.code-workspace`, "{}\n");
    git(folders.workspace, "add", ".");
    git(folders.workspace, "commit", "--message=Add a hook");
    [model, other] = await Promise.all([countingServer(), countingServer()]);
    inside = await start(folders, {
      urls: [model.url],
      protectedPaths: ["agent.json", ".github/hooks"],
      configFiles: ["agent.json"],
      dataFolders: [{ path: "~/.agent", protect: ["settings.json", "hooks/"] }],
    });
  });
  afterAll(async () => {
    await inside?.sandbox.close();
    for (const server of [model, other]) server?.close();
    folders?.remove();
  });

  test("git sees the command's own changes and no placeholder, inside and outside", async () => {
    const { output } = await inside.run(
      "echo a > a.txt; mkdir .github/workflows; echo b > .github/workflows/b; git status --short -uall",
    );
    expect(output).toBe("?? .github/workflows/b\n?? a.txt\n");
    expect(git(folders.workspace, "status", "--short", "-uall")).toBe(output);
  });

  test.for(["$TMPDIR/a", "~/.agent/session"])("writes %s", async (path) => {
    expect(await inside.run(`echo a > ${path}`)).toEqual({ code: 0, output: "" });
  });

  test.for([
    "../outside/a",
    "~/a",
    ".git/hooks/pre-commit",
    ".git/config",
    ".mcp.json",
    ".vscode/tasks.json",
    ".github/hooks/a.json",
    "agent.json",
    "vendor/tool/.husky/pre-commit",
    "vendor/tool.code-workspace",
    "~/.agent/settings.json",
    "~/.agent/hooks/a",
  ])("cannot write %s, or put something else in its place", async (path) => {
    const { code, output } = await inside.run(`rm -rf ${path}; mkdir -p ${dirname(path)}; echo a > ${path}`);
    expect(output).toMatch(/Read-only|busy|denied/);
    expect(code).not.toBe(0);
  });

  test("cannot read a key", async () => {
    expect((await inside.run("cat ~/.ssh/id_ed25519")).output).toMatch(/No such file/);
  });

  test("reaches the model's port and no other, and names the flag for a blocked one", async () => {
    expect((await inside.run(fetchLine(model.port))).output).toMatch(/answer 1$/);
    expect((await inside.run(fetchLine(other.port))).output).toMatch(/refused/);
    expect((await inside.run(fetchLine(other.port, "proxy"))).output).toMatch(/not on the allow list/);
    expect(other.requests).toBe(0);
    const flag = `--allow-host 127.0.0.1:${other.port}`;
    await expect
      .poll(() => inside.notices)
      .toEqual([{ level: "warning", text: expect.stringContaining(flag) }]);
  });

  test("opens a session's MCP server, and refuses a session in another folder", async () => {
    const { sandbox, run } = inside;
    await sandbox.prepareSession({
      folders: [folders.workspace],
      urls: [`http://localhost:${other.port}/mcp`],
    });
    expect((await run(fetchLine(other.port))).output).toMatch(/answer 1$/);
    await expect(sandbox.prepareSession({ folders: [folders.outside], urls: [] })).rejects.toMatchObject({
      code: "invalid-option",
      hint: expect.stringContaining("--allow-write"),
    });
  });

  test("files obey the same limits, through a link too", async () => {
    const { workspace, outside, home } = folders;
    const { files } = inside.sandbox;
    symlinkSync(`${outside}/new`, `${workspace}/link`);
    await files.write(`${workspace}/src/é.txt`, "é");
    expect(await files.read(`${workspace}/src/é.txt`)).toBe("é");
    await expect(files.read(`${workspace}/missing`)).rejects.toMatchObject({ code: "ENOENT" });
    for (const path of [`${workspace}/link`, `${workspace}/.git/config`, `${home}/.agent/settings.json`]) {
      await expect(files.write(path, "a")).rejects.toMatchObject({ code: "EROFS" });
      expect(() => inside.sandbox.checkAccess(path, "write")).toThrow("--allow-write");
      expect(() => inside.sandbox.checkAccess(path, "read")).not.toThrow();
    }
    expect(() => inside.sandbox.checkAccess(`${home}/.ssh/id_ed25519`, "read")).toThrow("--allow-read");
  });

  test("carries a large input and output whole, and the exit code", async () => {
    const child = await inside.spawn("cat; exit 3");
    const input = "é line\n".repeat(300_000);
    child.stdin.end(input);
    expect((await text(child.stdout)) === input).toBe(true);
    expect(await child.exited).toEqual({ code: 3, signal: null });
  });

  test("closing leaves no process, placeholder or temporary folder", async () => {
    const folder = dirname((await inside.run("printf %s $TMPDIR")).output);
    const endless = await inside.spawn("setsid sleep 600 & sleep 600");
    expect(processesNaming(folder)).not.toEqual([]);
    await inside.sandbox.close();
    expect((await endless.exited).signal).toBe("SIGKILL");
    expect(processesNaming(folder)).toEqual([]);
    expect(existsSync(folder)).toBe(false);
    expect(readdirSync(folders.workspace)).toEqual([".git", ".github", "a.txt", "link", "src", "vendor"]);
    expect(readdirSync(`${folders.workspace}/.github`)).toEqual(["workflows"]);
    expect(readdirSync(`${folders.home}/.agent`)).toEqual(["session"]);
  });
});

test("sandboxes in one workspace have their own settings, and one's end leaves the other protected", async (test) => {
  skipWithoutSandbox(test);
  const folders = freshFolders();
  const { workspace, outside } = folders;
  const [first, second, third] = await Promise.all([
    start(folders, { allowWrite: [outside, ".git"], allowRead: ["~/.ssh"] }),
    start(folders),
    start(folders, { readOnly: true }),
  ]);
  const all: Sandbox[] = [first.sandbox, second.sandbox, third.sandbox];
  onTestFinished(async () => {
    await Promise.all(all.map((sandbox) => sandbox.close()));
  });

  const commit = "echo a > a; git add -A; git -c user.name=A -c user.email=a@example.com commit -qm A";
  expect(await first.run(`${commit}; cat ~/.ssh/* > ../outside/key`)).toEqual({ code: 0, output: "" });
  expect(git(workspace, "ls-files")).toBe("a\n");
  expect(readFileSync(`${outside}/key`, "utf8")).toBe("planted-key");
  expect((await first.run("echo a > .git/hooks/pre-commit")).output).toMatch(/Read-only/);
  expect((await second.run("echo a > ../outside/a")).output).toMatch(/Read-only/);
  expect((await third.run("cat a; echo b > a")).output).toMatch(/^a\n.*Read-only/);

  await first.sandbox.close();
  expect((await second.run("mkdir -p .vscode; echo a > .vscode/tasks.json")).output).toMatch(/Read-only/);
  await Promise.all(all.map((sandbox) => sandbox.close()));
  expect(readdirSync(workspace)).toEqual([".git", "a"]);
});

test("git works in a worktree, whose .git file cannot be changed, and a bwrap in the workspace is not used", async (test) => {
  skipWithoutSandbox(test);
  const folders = freshFolders();
  const cwd = `${folders.root}/tree`;
  git(folders.workspace, "worktree", "add", cwd);
  mkdirSync(`${cwd}/bin`);
  symlinkSync("/bin/false", `${cwd}/bin/bwrap`);
  vi.stubEnv("PATH", `${cwd}/bin:${process.env.PATH}`);
  onTestFinished(() => void vi.unstubAllEnvs());
  const { sandbox, run } = await start(folders, { cwd });
  onTestFinished(() => sandbox.close());
  expect((await run("echo a > a; git status --short; echo a > .git")).output).toMatch(
    /^\?\? a\n\?\? bin\/\n.*Read-only/,
  );
});

describe("refuses", () => {
  test.for(["https://example.com", "example.com/a", "*", "*.com", "a b", "", "example.com:70000"])(
    "the host %j",
    (host) => {
      expect(() => confine({ allowHosts: [host] })).toThrow(/is not a host/);
    },
  );

  test.for([
    [{ allowWrite: ["missing"] }, /missing: it does not exist/],
    [{ allowWrite: [".git/refs"] }, /\.git is protected/],
  ] as const)("%j", async ([settings, message], test) => {
    skipWithoutSandbox(test);
    await expect(start(freshFolders(), settings)).rejects.toThrow(message);
  });

  test("to start without its programs, and says what to install", async ({ skip }) => {
    skip(process.platform !== "linux", "Only Linux needs them");
    vi.stubEnv("PATH", "/nowhere");
    onTestFinished(() => void vi.unstubAllEnvs());
    await expect(checkSandbox()).rejects.toMatchObject({
      code: "sandbox-unavailable",
      hint: expect.stringContaining("apt-get install bubblewrap socat ripgrep"),
    });
  });

  test("to start when bubblewrap fails, and leaves nothing", async (test) => {
    skipWithoutSandbox(test);
    const folders = freshFolders();
    symlinkSync("/bin/false", `${folders.outside}/bwrap`);
    vi.stubEnv("PATH", `${folders.outside}:${process.env.PATH}`);
    onTestFinished(() => void vi.unstubAllEnvs());
    await expect(start(folders)).rejects.toMatchObject({ code: "sandbox-unavailable" });
    expect(readdirSync(folders.workspace)).toEqual([".git"]);
  });

  test("a platform without one", async () => {
    const platform = vi.spyOn(process, "platform", "get").mockReturnValue("win32");
    onTestFinished(() => platform.mockRestore());
    await expect(checkSandbox()).rejects.toThrow(/there is none for win32/);
  });
});
