import { execFileSync, spawnSync } from "node:child_process";
import { once } from "node:events";
import {
  chmodSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  symlinkSync,
} from "node:fs";
import { dirname } from "node:path";
import { beforeEach, describe, expect, onTestFinished, test } from "vitest";
import type { ConfineOptions } from "../src/index.js";
import { freshFolders, start } from "./inside.js";
import { type Folders, git, onLinux, plant, skipWithoutSandbox } from "./support.js";

beforeEach(skipWithoutSandbox);

async function guarded(folders: Folders, options: ConfineOptions = {}) {
  const quarantineDir = `${folders.root}/kept`;
  const inside = await start(folders, { quarantineDir, ...options });
  onTestFinished(() => inside.sandbox.close());
  const kept = () => (existsSync(quarantineDir) ? textsIn(quarantineDir) : "");
  return { ...inside, kept };
}

function textsIn(folder: string): string {
  return execFileSync(
    "find",
    [folder, "-type", "f", "!", "-name", "origins.jsonl", "-exec", "cat", "{}", "+"],
    { encoding: "utf8" },
  );
}

function save(path: string, text: string): void {
  plant(`${path}.draft`, text);
  renameSync(`${path}.draft`, path);
}

test("a protected path that appears is moved away, at any depth, and the notice says how to get it back", async () => {
  const folders = freshFolders();
  const { workspace, home } = folders;
  const { sandbox, run, notices, kept } = await guarded(folders, {
    protectedPaths: [".github/hooks"],
    dataFolders: [{ path: "~/.agent", protect: ["settings.json"] }],
  });
  const files = [".lintstagedrc", "my.code-workspace", "a/b/c/d/e/f/.ENVRC", "a/.tool/settings.json"];
  await run(`mkdir -p a/b/c/d/e/f a/.tool node_modules/p/.vscode; for f in ${files.join(" ")}; do echo "$f" > "$f"; done
    git init -q $TMPDIR/lib; mv $TMPDIR/lib lib
    mkdir -p hidden/hooks; ln -s hidden .github
    mkdir locked; echo locked > locked/.envrc; chmod 0 locked
    echo {} > ~/.agent/settings.json`);
  // Nothing asks for this one.
  await expect.poll(() => existsSync(`${workspace}/a/b/c/d/e/f/.ENVRC`), { timeout: 20_000 }).toBe(false);
  await sandbox.close();

  const paths = [...files, "lib/.git", ".github", "locked/.envrc"].map((path) => `${workspace}/${path}`);
  expect([...paths, `${home}/.agent/settings.json`].filter((path) => existsSync(path))).toEqual([]);
  expect(existsSync(`${workspace}/node_modules/p/.vscode`)).toBe(true);
  expect(kept()).toContain("my.code-workspace");
  const [, undo = ""] =
    /with: (mv .*)/.exec(notices.find((text) => text.includes(".lintstagedrc")) ?? "") ?? [];
  execFileSync("sh", ["-c", undo]);
  expect(existsSync(`${workspace}/.lintstagedrc`)).toBe(true);
});

test("without a quarantine to write in, it gets a harmless name where it is", async () => {
  const folders = freshFolders();
  const { sandbox, run, notices } = await guarded(folders, { quarantineDir: "~/.ssh/id_ed25519/kept" });
  await run("echo a > .lintstagedrc");
  await sandbox.sweep?.();
  expect(readdirSync(folders.workspace)).toEqual([".git", expect.stringMatching(/^quarantined-/)]);
  expect(notices).toEqual([expect.stringContaining("/quarantined-")]);
});

test.runIf(onLinux)(
  "the placeholders that the first release left are swept up, and nothing of the user's",
  async () => {
    const folders = freshFolders();
    const { workspace } = folders;
    for (const name of [".vscode", ".config", ".config/lefthook.yml", ".husky"])
      mkdirSync(`${workspace}/${name}`, 0o1755);
    mkdirSync(`${workspace}/.idea`);
    plant(`${workspace}/.husky/pre-commit`, "true\n");
    plant(`${workspace}/.mcp.json`, "{}\n");
    chmodSync(`${workspace}/.mcp.json`, 0o1600);
    await guarded(folders);
    expect(readdirSync(workspace)).toEqual([".git", ".husky", ".idea"]);
  },
);

describe.runIf(onLinux)("when a mount lapses, the sandbox stops", () => {
  function project() {
    const folders = freshFolders();
    plant(`${folders.workspace}/.envrc`, "committed\n");
    git(folders.workspace, "add", ".");
    git(folders.workspace, "commit", "--message=Add settings");
    plant(`${folders.workspace}/.envrc`, "edited\n");
    plant(`${folders.workspace}/.husky/pre-commit`, "untracked\n");
    return { ...folders, envrc: `${folders.workspace}/.envrc` };
  }
  type Project = ReturnType<typeof project>;
  /** Git fails after it has stored the stash, if the agent makes the file again that it has just removed. */
  function stash({ workspace }: Project): void {
    spawnSync("git", ["-c", "user.name=Test", "-c", "user.email=test@example.com", "stash"], {
      cwd: workspace,
    });
  }
  /** Git gives up before it has removed anything, if the sandbox moves a file that it has just listed. */
  function clean({ workspace }: Project): void {
    for (let tries = 0; tries < 200; tries++)
      if (spawnSync("git", ["clean", "-fd"], { cwd: workspace }).status !== 128) return;
  }
  const actions: [string, (folders: Project) => unknown, string][] = [
    ["a save", ({ envrc }) => save(envrc, "saved\n"), "saved\n"],
    ["a stash", stash, "committed\n"],
    ["a clean", clean, "edited\n"],
    ["a new login", ({ home }) => save(`${home}/.git-credentials`, "a token"), "edited\n"],
  ];

  test.for(actions)("%s keeps the user's files where they are", async ([, act, text]) => {
    const folders = project();
    const { spawn, failures, kept, run } = await guarded(folders);
    const child = await spawn("sleep 600");
    act(folders);
    expect((await child.exited).signal).toBe("SIGKILL");
    expect(failures).toMatchObject([{ code: "sandbox-unavailable" }]);
    await expect(run("true")).rejects.toBe(failures[0]);
    expect([readFileSync(folders.envrc, "utf8"), kept()]).toEqual([text, ""]);
  });

  test.for(actions.slice(0, 3))(
    "%s lets nothing stay of an agent that keeps writing",
    async ([name, act]) => {
      const folders = project();
      const { workspace } = folders;
      const { spawn, failures, kept } = await guarded(folders);
      const child = await spawn(`exec 2>/dev/null; echo ready
      while :; do echo planted >> .envrc; echo planted >> .husky/pre-commit; echo planted > .huskyrc; [ -d .husky ] || mkdir .husky; done`);
      await once(child.stdout, "data");
      act(folders);
      await child.exited;
      expect(failures).toHaveLength(1);
      const stashed = name === "a stash" ? git(workspace, "show", "stash:.envrc") : "";
      rmSync(`${workspace}/.git`, { recursive: true });
      expect(textsIn(workspace)).not.toContain("planted");
      expect(textsIn(workspace) + kept() + stashed).toContain(name === "a save" ? "saved" : "edited");
    },
  );

  test("git's changes to its own folder stay, and the run goes on", async () => {
    const folders = project();
    const { workspace } = folders;
    const { sandbox, run, failures, kept } = await guarded(folders);
    git(workspace, "remote", "add", "origin", "../elsewhere.git");
    git(workspace, "config", "extensions.worktreeConfig", "true");
    git(workspace, "config", "--worktree", "user.name", "Mine");
    save(`${workspace}/.husky/pre-commit`, "saved\n");
    await sandbox.sweep?.();

    const { output } = await run("echo planted >> .git/config; echo planted > .husky/pre-commit; git remote");
    expect(output).toMatch(/Read-only[^]*Read-only[^]*origin/);
    await sandbox.close();
    expect([git(workspace, "remote"), git(workspace, "config", "--worktree", "user.name")]).toEqual([
      "origin\n",
      "Mine\n",
    ]);
    expect([failures, kept()]).toEqual([[], ""]);
  });

  test("git's own settings are put back if the new ones are in doubt", async () => {
    const folders = freshFolders();
    const config = `${folders.workspace}/.git/config`;
    const before = readFileSync(config, "utf8");
    const { spawn, kept } = await guarded(folders, { allowWrite: [".git"] });
    const child = await spawn("sleep 600");
    execFileSync("sh", ["-c", 'rm "$0"; echo "[new]" > "$0"', config]);
    await child.exited;
    expect([readFileSync(config, "utf8"), kept()]).toEqual([before, "[new]\n"]);
  });

  test("a link that the agent points elsewhere is put back", async () => {
    const folders = project();
    symlinkSync(".envrc", `${folders.workspace}/.huskyrc`);
    const { spawn } = await guarded(folders);
    const child = await spawn("read go; echo planted > a; ln -s a b; mv b .huskyrc; sleep 600");
    child.stdin.write("\n");
    await child.exited;
    expect(readFileSync(`${folders.workspace}/.huskyrc`, "utf8")).toBe("edited\n");
  });

  test("a repository that the user renames, or makes anew, keeps its .git", async () => {
    const [renamed, remade] = [freshFolders(), freshFolders()];
    git(renamed.workspace, "init", "lib");
    const sandboxes = await Promise.all([guarded(renamed), guarded(remade)]);
    renameSync(`${renamed.workspace}/lib`, `${renamed.workspace}/library`);
    rmSync(remade.workspace, { recursive: true });
    git(remade.root, "init", remade.workspace);
    await Promise.all(sandboxes.map(({ sandbox }) => sandbox.close()));
    expect([`${renamed.workspace}/library/.git`, `${remade.workspace}/.git`].map(existsSync)).toEqual([
      true,
      true,
    ]);
  });
});

test.runIf(onLinux)("if the supervisor is killed, another takes the last look", async () => {
  const folders = freshFolders();
  const { sandbox, run, spawn, kept } = await guarded(folders);
  const folder = dirname((await run("printf %s $TMPDIR")).output);
  const children = readFileSync(`/proc/self/task/${process.pid}/children`, "utf8").trim().split(" ");
  const supervisor = Number(
    children.find((pid) => readFileSync(`/proc/${pid}/cmdline`, "utf8").includes(folder)),
  );
  process.kill(supervisor, "SIGSTOP");
  await once((await spawn("echo planted > .envrc; echo done; sleep 600")).stdout, "data");
  process.kill(supervisor, "SIGKILL");
  await sandbox.close();
  expect([readdirSync(folders.workspace), kept(), existsSync(folder)]).toEqual([
    [".git"],
    "planted\n",
    false,
  ]);
});

test.skipIf(!onLinux)("a login file that is saved outside stays hidden, and the run goes on", async () => {
  const folders = freshFolders();
  const { home } = folders;
  const login = `${home}/.agent.json`;
  plant(login, "old-token");
  plant(`${login}.backup`, "old-token");
  plant(`${home}/notes/today`, "shown");
  symlinkSync("notes", `${home}/link`);
  const { run, failures } = await guarded(folders, { hiddenPaths: [login] });
  save(login, "new-token");
  save(`${home}/.netrc`, "new-token");

  const { output } = await run("cat ~/link/today ~/.agent.json* ~/.netrc ~/.ssh/*; touch made ~/outside");
  expect(output).toMatch(/^shown/);
  expect(output).not.toMatch(/-token|planted-key/);
  expect(output).toMatch(/outside.*Read-only/);
  expect([existsSync(`${folders.workspace}/made`), failures]).toEqual([true, []]);
});

test.skipIf(!onLinux)("a login file that cannot stay hidden stops the run", async () => {
  const folders = freshFolders();
  const login = `${folders.home}/agent/login.json`;
  plant(login, "old-token");
  const { spawn, failures } = await guarded(folders, { hiddenPaths: [login] });
  const child = await spawn("sleep 600");
  save(login, "new-token");
  expect((await child.exited).signal).toBe("SIGKILL");
  expect(failures[0]?.message).toContain("no longer hidden");
});

test("a key that a credential store links to is hidden too", async () => {
  const folders = freshFolders();
  plant(`${folders.home}/dotfiles/key`, "linked-key");
  plant(`${folders.home}/dotfiles/notes`, "shown");
  symlinkSync("../dotfiles/key", `${folders.home}/.ssh/id_linked`);
  const { output } = await (await guarded(folders)).run("cat ~/dotfiles/*");
  expect(output).toContain("shown");
  expect(output).not.toContain("linked-key");
});
