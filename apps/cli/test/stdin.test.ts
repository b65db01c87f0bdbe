import { readdirSync } from "node:fs";
import { scriptedAgent } from "@rollcall/acp-testkit";
import { execa } from "execa";
import { describe, expect, it } from "vitest";
import { cleanEnv, cliPath, scratch } from "./rollcall.js";

/** Runs a line of bash, in which the default engine, `mine`, is a scripted agent. */
async function inShell(line: string) {
  const agent = scriptedAgent({ capabilities: "all", prompt: [{ say: "Done" }] });
  const { command, args } = agent;
  const config = JSON.stringify({ engines: { mine: { command, args } }, defaults: { engine: "mine" } });
  const cwd = scratch({ "full.txt": "DIFF", "empty.txt": "" });
  const env = cleanEnv({ ROLLCALL_HOME: scratch({ "config.jsonc": config }), TMPDIR: scratch() });
  const script = `rollcall() { "${process.execPath}" "${cliPath}" "$@"; }; run() { rollcall run --format quiet "$@"; }; ${line}`;
  const { exitCode, stdout, stderr } = await execa("bash", ["--norc", "-c", script], {
    cwd,
    env,
    extendEnv: false,
    reject: false,
  });
  expect(readdirSync(env.TMPDIR ?? "")).toEqual([]);
  return {
    exitCode,
    stdout,
    stderr,
    prompts: agent.received("session/prompt").map(({ params }) => params?.prompt),
  };
}

const text = (text: string) => ({ type: "text", text });

// These are the pipes of a POSIX shell.
describe.skipIf(process.platform === "win32").concurrent("stdin", () => {
  it.for(["mine 'Review it' -", "'Review it' - --session s"])(
    "follows the prompt in: run %s",
    async (words) => {
      const ran = await inShell(`printf DIFF | run ${words}`);
      expect(ran).toMatchObject({ exitCode: 0, stderr: "", prompts: [[text("Review it\n\nDIFF")]] });
    },
  );

  it.for([
    "printf DIFF | run Review --attach -",
    "run Review --attach /dev/stdin < full.txt",
    "run Review --attach <(printf DIFF)",
  ])("is attached in: %s", async (line) => {
    const { exitCode, stderr, prompts } = await inShell(line);
    expect({ exitCode, stderr }).toEqual({ exitCode: 0, stderr: "" });
    expect(prompts[0]).toContainEqual({
      type: "resource",
      resource: expect.objectContaining({ text: "DIFF" }),
    });
  });

  it.for(["printf DIFF | { run Review; cat; }", "{ run Review; cat; } < full.txt"])(
    "is left unread, and one line says so, in: %s",
    async (line) => {
      const { stdout, stderr, prompts } = await inShell(line);
      expect(prompts).toEqual([[text("Review")]]);
      expect(stdout).toBe("Done\nDIFF");
      expect(stderr).toMatch(/^warning: stdin was not sent.*--attach -$/);
    },
  );

  it("follows the prompt of a comparison too, which says when it was not sent", async () => {
    const repository =
      "git init -q . && git -c user.name=t -c user.email=t@t commit -q --allow-empty -m first";
    const compare = "rollcall compare mine 'Review it'";
    const { prompts, stderr } = await inShell(
      `${repository}; ${compare} - < full.txt; ${compare} < full.txt`,
    );
    expect(prompts, stderr).toEqual([[text("Review it\n\nDIFF")], [text("Review it")]]);
    expect(stderr.match(/stdin was not sent/g)).toHaveLength(1);
  });

  it("is not mentioned when it is an empty file, unless it was asked for", async () => {
    expect(await inShell("run Review < empty.txt")).toMatchObject({ exitCode: 0, stderr: "" });
    expect((await inShell("run mine Review - < empty.txt")).stderr).toContain("Stdin was empty");
  });

  it.for([
    ["run mine Review - --attach - < full.txt", 2, "asked for twice"],
    ["run mien - < full.txt", 2, 'no engine "mien"'],
    ["run Review --attach - < /dev/zero", 2, "larger than 32 MiB"],
    ["run Review --attach /dev/zero", 2, "not a file"],
    ["mkfifo silent; run Review --attach silent --timeout 0.5", 3, "--timeout"],
  ] as const)("refuses: %s", async ([line, exitCode, says]) => {
    expect(await inShell(line)).toMatchObject({
      exitCode,
      stderr: expect.stringContaining(says),
      prompts: [],
    });
  });
});
