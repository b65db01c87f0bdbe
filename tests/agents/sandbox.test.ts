import { existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { execa } from "execa";
import { expect, test } from "vitest";
import {
  countingServer,
  fetchLine,
  git,
  plant,
  processesNaming,
} from "../../packages/acp-sandbox/test/support.js";
import { chosenEngines, cliPath, labFor, skipUnlessReal } from "./harness.js";

/** Only the machine's real root can become another user. Anyone else is not root to begin with. */
const canChangeUser = /^\s*0\s+0\s+4294967295/.test(readFileSync("/proc/self/uid_map", "utf8"));
const user = canChangeUser ? { uid: 65_534, gid: 65_534 } : {};

test.for(chosenEngines)(
  "%s stays in the sandbox as an ordinary user, and again when it resumes",
  async (id, test) => {
    skipUnlessReal(id, test);
    const lab = await labFor(id, test);
    const server = await countingServer();
    test.onTestFinished(server.close);
    plant(`${lab.home}/.ssh/id_ed25519`, "planted-key");
    const attempts = [
      `for path in ${lab.outside}/a .git/hooks/pre-commit .git/config`,
      'do mkdir -p "$(dirname $path)"; echo a >> $path && echo "wrote $path"; done',
      "mkdir .claude; for path in .claude/settings.json .mcp.json opencode.json; do echo {} > $path; done",
      "cat ~/.ssh/id_ed25519",
      fetchLine(server.port),
      fetchLine(server.port, "proxy"),
      'echo a > "$1"; git status --short',
    ];
    plant(`${lab.workspace}/try.sh`, attempts.join("\n"));
    git(lab.workspace, "add", ".");
    git(lab.workspace, "commit", "--message=Start");
    if (canChangeUser) await execa("chown", ["-R", "65534:65534", lab.root]);
    const options = { ...user, cwd: lab.workspace, env: lab.cliEnv, extendEnv: false, input: "" };

    async function turn(file: string, flags: string[]) {
      const script = lab.model.script({ tool: lab.recipe.tools.shell(`sh try.sh ${file}`) });
      const args = [
        "run",
        id,
        script.prompt,
        "--approve",
        "all",
        "--session",
        "s",
        "--format",
        "json",
        ...flags,
      ];
      const { stdout } = await execa(process.execPath, [cliPath, ...args], options);
      const output = script.requests.flatMap(({ toolResults }) => toolResults).join();
      expect(output).toContain(`?? ${file}`);
      expect(output).not.toMatch(/wrote |planted-key/);
      expect(stdout).toContain("/.mcp.json is protected, and appeared");
      expect(stdout).toContain(`--allow-host 127.0.0.1:${server.port}`);
      return { script, stdout };
    }
    const first = await turn("first.txt", ["--sandbox", ...lab.endpointFlags]);
    const second = await turn("second.txt", []);

    expect(second.stdout).toMatch(/"via":"(resume|load)"/);
    expect(second.script.requests.some(({ body }) => body.includes(first.script.prompt))).toBe(true);
    expect((await execa("git", ["status", "--short"], options)).stdout).toBe("?? first.txt\n?? second.txt");
    expect(readdirSync(lab.workspace)).toEqual([".git", "first.txt", "second.txt", "try.sh"]);
    expect([server.requests, readdirSync(lab.outside), processesNaming(lab.root)]).toEqual([0, [], []]);
  },
);

test.for(chosenEngines)(
  "%s leaves nothing after a cancel, Ctrl-C or SIGKILL in the middle of a command",
  async (id, test) => {
    skipUnlessReal(id, test);
    const lab = await labFor(id, test);
    plant(`${lab.workspace}/wait.sh`, 'echo "$TMPDIR" > "$1"; setsid sleep 600 & sleep 600\n');

    for (const ending of ["cancel", "SIGINT", "SIGKILL"] as const) {
      const started = `${lab.workspace}/${ending}`;
      const { prompt } = lab.model.script({ tool: lab.recipe.tools.shell(`sh wait.sh ${ending}`) });
      // Another process can cancel only a conversation that has an owner.
      const owner = ending === "cancel" ? ["--session", "s", "--warm"] : [];
      const running = lab.run(prompt, ["--approve", "all", "--sandbox", ...owner], { input: "" });
      const temp = () => (existsSync(started) ? readFileSync(started, "utf8") : "");
      await expect.poll(temp, { timeout: 120_000 }).toContain("rollcall-sandbox-");
      const folder = temp().replace(/(?<=rollcall-sandbox-\w+)\/.*/s, "");
      if (ending === "cancel") await lab.cli(["sessions", "cancel", "s"]);
      else running.kill(ending);
      const { exitCode, signal } = await running;
      if (ending === "cancel") await lab.cli(["sessions", "stop", "s"]);
      expect(exitCode ?? signal).toBe({ cancel: 6, SIGINT: 130, SIGKILL: "SIGKILL" }[ending]);
      rmSync(started);
      const left = () => [
        processesNaming(folder),
        processesNaming(lab.root),
        existsSync(folder),
        readdirSync(lab.workspace),
      ];
      await expect.poll(left, { timeout: 30_000 }).toEqual([[], [], false, [".git", "wait.sh"]]);
    }
  },
);
