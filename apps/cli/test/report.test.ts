import { scriptedAgent } from "@rollcall/acp-testkit";
import { execa } from "execa";
import { expect, it } from "vitest";
import { rollcall, scratch } from "./rollcall.js";

it("reports a batch that has run, with each task's patch and check on the page", async () => {
  const cwd = scratch({ "a.txt": "old\n" });
  const commit = "git init -q && git add . && git -c user.name=a -c user.email=a@a.test commit -qm first";
  await execa("sh", ["-c", commit], { cwd });
  const writes = (text: string) => {
    const { command, args } = scriptedAgent({ prompt: [{ writeFile: "a.txt", text }, { say: "Done." }] });
    return { command, args };
  };
  const engines = { wrong: writes("<b>worse</b>\n"), right: writes("new\n") };
  const env = { ROLLCALL_HOME: scratch({ "config.jsonc": JSON.stringify({ engines }) }) };
  const task = ["--prompt", "Fix it", "--until", "grep new a.txt", "--attempts", "1"];
  const on = ["--engine", "wrong", "--engine", "right"];
  const batch = await rollcall(["batch", cwd, ...task, ...on, "--name", "fix"], { env });
  expect(batch.exitCode, batch.stderr).toBe(7);

  const [table, json, page, unknown] = await Promise.all(
    [[], ["fix", "--format", "json"], ["fix", "--format", "html"], ["other"]].map((args) =>
      rollcall(["report", ...args], { env }),
    ),
  );
  expect(table).toMatchObject({
    exitCode: 0,
    stdout: expect.stringMatching(/right +1\/1 +100%.*\nwrong +0\/1/),
  });
  expect(JSON.parse(String(json?.stdout))).toMatchObject({
    tasks: [
      { engine: "wrong", outcome: "check-failed" },
      { engine: "right", outcome: "completed" },
    ],
    engines: [
      { engine: "right", passed: 1, total: 1 },
      { engine: "wrong", passed: 0, total: 1 },
    ],
  });
  expect(page?.stdout).toMatch(/did not pass: <code>grep new a.txt[^]*\+&lt;b&gt;worse/);
  expect(unknown).toMatchObject({ exitCode: 2, stderr: expect.stringContaining("The latest are: fix") });
});
