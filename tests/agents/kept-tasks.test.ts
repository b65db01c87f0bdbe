import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect, it } from "vitest";
import { skipWithoutSandbox } from "../../packages/acp-sandbox/test/support.js";
import { labFor, realEngines } from "./harness.js";

it.for(realEngines)(
  "%s does three detached tasks at once in copies, each held for an answer",
  async (id, test) => {
    skipWithoutSandbox(test);
    const lab = await labFor(id);
    const identity = ["-c", "user.name=Test", "-c", "user.email=test@example.test"];
    const git = async (...args: string[]) =>
      (await execa("git", [...identity, ...args], { cwd: lab.workspace, env: lab.env })).stdout;
    writeFileSync(join(lab.workspace, "sum.txt"), "old\n");
    await git("add", "--all");
    await git("commit", "--message=First");

    const names = ["one", "two", "three"];
    const ids = await Promise.all(
      names.map(async (name) => {
        const fix = `node -e "require('fs').writeFileSync('sum.txt', '${name}')"`;
        const { prompt } = lab.model.script({ tool: lab.recipe.tools.shell(fix) }, { text: "Fixed." });
        const flags = [
          "--worktree",
          "--detach",
          "--sandbox",
          "--until",
          `grep ${name} sum.txt`,
          "--max-steps",
          "5",
          "--branch",
          name,
        ];
        const { exitCode, stdout, stderr } = await lab.run(prompt, flags);
        expect(exitCode, stderr).toBe(0);
        test.onTestFinished(() => lab.cli(["tasks", "cancel", stdout]).then(() => {}));
        return stdout;
      }),
    );
    for (const task of ids) {
      const held = await lab.cli(["tasks", "wait", task, "--any", "--json"]);
      expect(JSON.parse(held.stdout), held.stdout).toMatchObject({ state: "waiting" });
      await lab.cli(["sessions", "answer", task, JSON.parse(held.stdout).pending[0].id, "allow"]);
    }
    const { exitCode, stdout, stderr } = await lab.cli(["tasks", "wait", ...ids]);
    expect(exitCode, stdout + stderr).toBe(0);
    expect(await Promise.all(names.map((name) => git("show", `${name}:sum.txt`)))).toEqual(names);
    expect([
      readFileSync(join(lab.workspace, "sum.txt"), "utf8"),
      await git("status", "--porcelain"),
    ]).toEqual(["old\n", ""]);
  },
);
