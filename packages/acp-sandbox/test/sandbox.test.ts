import { spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { createServer } from "node:net";
import { dirname } from "node:path";
import { text } from "node:stream/consumers";
import type { Sandbox } from "@rollcall/acp-client";
import { afterAll, beforeAll, beforeEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { checkSandbox, confine } from "../src/index.js";
import { freshFolders, type Inside, start } from "./inside.js";
import {
  type CountingServer,
  countingServer,
  detachedLine,
  type Folders,
  fetchLine,
  git,
  hasSandbox,
  makeFolders,
  onLinux,
  plant,
  processesNaming,
  refused,
  skipWithoutSandbox,
} from "./support.js";

describe("with the defaults", () => {
  let folders: Folders;
  let inside: Inside;
  let model: CountingServer;
  let other: CountingServer;

  beforeEach(skipWithoutSandbox);
  beforeAll(async () => {
    if (!hasSandbox) return;
    folders = makeFolders();
    plant(`${folders.workspace}/vendor/tool/.husky/pre-commit`, "true\n");
    plant(`${folders.workspace}/vendor/tool.code-workspace`, "{}\n");
    for (const path of [".mcp.json", ".vscode/settings.json", "agent.json", "a/b/c/d/e/.envrc"]) {
      plant(`${folders.workspace}/${path}`, "{}\n");
    }
    plant(`${folders.home}/.agent/settings.json`, "{}\n");
    plant(
      `${folders.home}/.npmrc`,
      "registry=https://registry.example.com/\n//registry.example.com/:_authToken=planted\n",
    );
    git(folders.workspace, "add", ".");
    git(folders.workspace, "commit", "--message=Add a hook");
    [model, other] = await Promise.all([countingServer(), countingServer()]);
    inside = await start(folders, {
      urls: [model.url],
      protectedPaths: ["agent.json", ".github/hooks"],
      dataFolders: [{ path: "~/.agent", protect: ["settings.json", "hooks/"] }],
    });
  });
  afterAll(async () => {
    await inside?.sandbox.close();
    for (const server of [model, other]) server?.close();
    folders?.remove();
  });

  test("adds nothing to the workspace, so all of it can be copied", async () => {
    const entries = [".git", ".mcp.json", ".vscode", "a", "agent.json", "vendor"];
    expect(readdirSync(folders.workspace)).toEqual(entries);
    const { output } = await inside.run("cp -r . $TMPDIR/copy && LC_ALL=C ls -A $TMPDIR/copy");
    expect(output.trim().split("\n")).toEqual(entries);
  });

  test("git sees the command's own changes, inside and outside", async () => {
    const { output } = await inside.run(
      "echo a > a.txt; mkdir -p .github/workflows; echo b > .github/workflows/b; git status --short -uall",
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
    "a/b/c/d/e/.envrc",
    "agent.json",
    "vendor/tool/.husky/pre-commit",
    "vendor/tool.code-workspace",
    "~/.agent/settings.json",
    "~/.agent/hooks/a",
  ])("cannot write %s, or put something else in its place", async (path) => {
    const { code, output } = await inside.run(`rm -rf ${path}; mkdir -p ${dirname(path)}; echo a > ${path}`);
    expect(output).toMatch(refused);
    expect(code).not.toBe(0);
  });

  test("cannot read a key", async () => {
    expect((await inside.run("cat ~/.ssh/id_ed25519")).output).toMatch(/No such file|not permitted/);
  });

  test("has the user's registry, and no token", async () => {
    const { output } = await inside.run("cat $NPM_CONFIG_USERCONFIG ~/.npmrc");
    expect(output).toContain("registry=https://registry.example.com/");
    expect(output).not.toContain("planted");
  });

  test.runIf(onLinux)("has its own /tmp, and names the flag for a file in the real one", async () => {
    const theirs = mkdtempSync("/tmp/theirs-");
    onTestFinished(() => rmSync(theirs, { recursive: true }));
    const made = await inside.run("mktemp /tmp/ours.XXXXXX");
    expect([made.code, existsSync(made.output.trim())]).toEqual([0, false]);
    expect((await inside.run(`ls ${theirs}`)).output).toMatch(/No such file/);
    expect(inside.notices.at(-1)).toContain(`--allow-read ${theirs}`);
    plant(`${theirs}/a.pdf`, "attached");
    expect((await inside.run(`cat ${await inside.sandbox.share?.(`${theirs}/a.pdf`)}`)).output).toBe(
      "attached",
    );
  });

  test("reaches the model's port and no other, and names the flag for a blocked one", async () => {
    expect((await inside.run(fetchLine(model.port))).output).toMatch(/answer 1$/);
    // macOS has no private loopback.
    const direct = onLinux ? (await inside.run(fetchLine(other.port))).output : "refused";
    expect(direct).toMatch(/refused/);
    expect((await inside.run(fetchLine(other.port, "proxy"))).output).toMatch(/not on the allow list/);
    expect(other.requests).toBe(0);
    const flag = `--allow-host 127.0.0.1:${other.port}`;
    await expect.poll(() => inside.notices).toContainEqual(expect.stringContaining(flag));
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
      await expect(files.write(path, "a")).rejects.toMatchObject({ code: onLinux ? "EROFS" : "EPERM" });
      expect(() => inside.sandbox.checkAccess(path, "write")).toThrow("--allow-write");
      expect(() => inside.sandbox.checkAccess(path, "read")).not.toThrow();
    }
    expect(() => inside.sandbox.checkAccess(`${workspace}/new/.zed/tasks.json`, "write")).toThrow(
      "--allow-write",
    );
    expect(() => inside.sandbox.checkAccess(`${home}/.ssh/id_ed25519`, "read")).toThrow("--allow-read");
  });

  test("carries a large input and output whole, and the exit code", async () => {
    const child = await inside.spawn("cat; exit 3");
    const input = "é line\n".repeat(300_000);
    child.stdin.end(input);
    expect((await text(child.stdout)) === input).toBe(true);
    expect(await child.exited).toEqual({ code: 3, signal: null });
  });

  test("closing leaves no process or temporary folder", async () => {
    const folder = dirname((await inside.run("printf %s $TMPDIR")).output);
    const endless = await inside.spawn(detachedLine);
    await once(endless.stdout, "data");
    expect(processesNaming(folder)).not.toEqual([]);
    await inside.sandbox.close();
    expect((await endless.exited).signal).toBe("SIGKILL");
    expect(processesNaming(folder)).toEqual([]);
    expect(existsSync(folder)).toBe(false);
    expect(readdirSync(`${folders.home}/.agent`)).toEqual(["hooks", "session", "settings.json"]);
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
  expect((await first.run("echo a > .git/hooks/pre-commit")).output).toMatch(refused);
  expect((await second.run("echo a > ../outside/a")).output).toMatch(refused);
  expect((await third.run("cat a; echo b > a")).output).toMatch(/^a\n.*(Read-only|not permitted)/);

  await first.sandbox.close();
  expect((await second.run("echo a > .git/hooks/pre-commit")).output).toMatch(refused);
  await Promise.all(all.map((sandbox) => sandbox.close()));
  expect(readdirSync(workspace)).toEqual([".git", "a"]);
});

test("git works in a worktree, whose .git file cannot be changed, and a bwrap in the workspace is not used", async (test) => {
  skipWithoutSandbox(test);
  const folders = freshFolders();
  const cwd = `${folders.root}/tree`;
  git(folders.workspace, "worktree", "add", cwd);
  mkdirSync(`${cwd}/bin`);
  // Many machines have no `which`.
  symlinkSync("/bin/false", `${folders.outside}/which`);
  symlinkSync("/bin/false", `${cwd}/bin/bwrap`);
  vi.stubEnv("PATH", `${cwd}/bin:${folders.outside}:${process.env.PATH}`);
  onTestFinished(() => void vi.unstubAllEnvs());
  const { sandbox, run } = await start(folders, { cwd });
  onTestFinished(() => sandbox.close());
  expect((await run("echo a > a; git status --short; echo a > .git")).output).toMatch(
    /^\?\? a\n\?\? bin\/\n.*(Read-only|not permitted)/,
  );
});

test.for(["subfolder", "work tree", "submodule"])(
  "allowing .git allows a commit in a %s, and no hook",
  async (layout, test) => {
    skipWithoutSandbox(test);
    const folders = freshFolders();
    const { root, workspace } = folders;
    const cwd = layout === "work tree" ? `${root}/tree` : `${workspace}/lib`;
    if (layout === "subfolder") mkdirSync(cwd);
    else if (layout === "work tree") git(workspace, "worktree", "add", cwd);
    else git(workspace, "-c", "protocol.file.allow=always", "submodule", "add", workspace, "lib");
    const { sandbox, run } = await start(folders, { cwd, allowWrite: [".git"] });
    onTestFinished(() => sandbox.close());
    const commit = "echo a > a; git add a; git -c user.name=A -c user.email=a@example.com commit -qm Inside";
    expect(await run(commit)).toEqual({ code: 0, output: "" });
    expect(git(cwd, "log", "-1", "--format=%s")).toBe("Inside\n");
    for (const name of ["hooks/pre-commit", "config"]) {
      expect((await run(`echo >> "$(git rev-parse --git-path ${name})"`)).output).toMatch(refused);
    }
    await run('echo /elsewhere > "$(git rev-parse --git-dir)/commondir"');
    await sandbox.close();
    expect(git(cwd, "log", "-1", "--format=%s")).toBe("Inside\n");
  },
);

test("a workspace in the state folder works, and all else in there is hidden and refuses writes", async (test) => {
  skipWithoutSandbox(test);
  const folders = freshFolders();
  const state = `${folders.home}/state`;
  const cwd = `${state}/copies/ours`;
  git(folders.root, "clone", "--shared", folders.workspace, cwd);
  plant(`${state}/copies/theirs/a`, "a sibling");
  const { sandbox, run } = await start(folders, { cwd, stateFolders: [state], cacheDir: `${state}/cache` });
  onTestFinished(() => sandbox.close());
  expect(
    (await run("echo a > a; echo a > $XDG_CACHE_HOME/a; git status --short; git log --format=%s")).output,
  ).toBe("?? a\nStart\n");
  expect((await run("cat ../theirs/a")).output).toMatch(/No such file|not permitted/);
  expect((await run("mkdir ../../conversations")).output).toMatch(refused);
  expect((await run("echo a > .git/config")).output).toMatch(refused);
});

test("a package of a copy in the state folder reads the rest of that copy, and no other", async (test) => {
  skipWithoutSandbox(test);
  const folders = freshFolders();
  const state = `${folders.home}/state`;
  const copy = `${state}/copies/ours`;
  git(folders.root, "clone", "--shared", folders.workspace, copy);
  plant(`${copy}/shared`, "shared\n");
  plant(`${copy}/web/a`, "");
  plant(`${state}/copies/theirs/a`, "a sibling");
  const { sandbox, run } = await start(folders, { cwd: `${copy}/web`, stateFolders: [state] });
  onTestFinished(() => sandbox.close());
  expect((await run("echo a > a && cat a ../shared && git log --format=%s")).output).toBe(
    "a\nshared\nStart\n",
  );
  expect((await run("echo a > ../shared")).output).toMatch(refused);
  expect((await run("cat ../../theirs/a")).output).toMatch(/No such file|not permitted/);
});

test("a token stays hidden when the workspace is the home folder", async (test) => {
  skipWithoutSandbox(test);
  const folders = freshFolders();
  plant(`${folders.home}/.npmrc`, "fund=false\n_authToken=planted\n");
  const { sandbox, run } = await start(folders, { cwd: folders.home, readOnly: true });
  onTestFinished(() => sandbox.close());
  expect((await run("cat $NPM_CONFIG_USERCONFIG .npmrc .ssh/*")).output).toMatch(
    /^fund=false\n(?!.*planted)/s,
  );
});

test("a socket needs its flag, which leaves the machine's own out of reach", async (test) => {
  skipWithoutSandbox(test);
  const folders = freshFolders();
  const server = createServer((socket) => socket.end("reached"));
  await once(server.listen(`${folders.home}/s`), "listening");
  const [plain, allowed] = await Promise.all([start(folders), start(folders, { allowSockets: true })]);
  onTestFinished(async () => {
    await Promise.all([plain.sandbox.close(), allowed.sandbox.close()]);
    server.close();
  });
  const node = (code: string) => `"${process.execPath}" -e '${code}'`;
  const listen = node('const s = net.createServer().listen(process.env.TMPDIR + "/s", () => s.close())');
  expect((await plain.run(listen)).output).toContain("EPERM");
  expect(plain.notices).toEqual([expect.stringContaining("--allow-sockets")]);
  expect(await allowed.run(listen)).toEqual({ code: 0, output: "" });
  const reach = await allowed.run(node('net.connect(process.env.HOME + "/s").pipe(process.stdout)'));
  expect(reach.output).toMatch(/connect E[A-Z]+/);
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

  test.for(["home", "root"] as const)(
    "to write in the home folder, with the workspace at %s",
    async (name, test) => {
      skipWithoutSandbox(test);
      const folders = freshFolders();
      await expect(start(folders, { cwd: folders[name] })).rejects.toThrow(/your home folder/);
      expect(readdirSync(folders.home)).toEqual([".ssh"]);
    },
  );

  test("root in another user's folder, where every write would fail", async (test) => {
    skipWithoutSandbox(test);
    const folders = freshFolders();
    const given = onLinux && spawnSync("chown", ["65534:65534", folders.workspace]).status === 0;
    test.skip(!given, "It needs root on Linux");
    await expect(start(folders)).rejects.toMatchObject({
      code: "sandbox-unavailable",
      hint: expect.stringContaining("chown"),
    });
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
    test.skip(!onLinux, "Only Linux uses bubblewrap");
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
