import { readdirSync } from "node:fs";
import { scriptedAgent } from "@rollcall/acp-testkit";
import { execa } from "execa";
import { describe, expect, it } from "vitest";
import { cleanEnv, cliPath, jsonLines, rollcall, scratch } from "./rollcall.js";

const saying = (say: string) => {
  const { command, args } = scriptedAgent({ prompt: [{ say }] });
  return { command, args };
};
const configured = (config: object) => ({
  env: { ROLLCALL_HOME: scratch({ "config.jsonc": JSON.stringify(config) }) },
});

describe.concurrent("choosing an engine", () => {
  it("runs the demo with no install, and the demo changes nothing", async () => {
    const cwd = scratch({ "README.md": "# Acme\n" });
    const { stdout, stderr, exitCode } = await rollcall(["run", "demo", "Hi", "--approve", "all"], { cwd });
    expect(stdout).toMatch(/a script[^]*# Acme/);
    expect(stderr).toContain("+ The demo agent is present.");
    expect(exitCode).toBe(0);
    expect(readdirSync(cwd)).toEqual(["README.md"]);
  });

  it("takes the configured default", async () => {
    const options = configured({ engines: { a: saying("A"), b: saying("B") }, defaults: { engine: "b" } });
    expect((await rollcall(["run", "Hi"], options)).stdout).toBe("B\n");
  });

  it("takes a slash command for the prompt, even one with an engine's name", async () => {
    const options = configured({ engines: { review: saying("R") } });
    expect((await rollcall(["run", "/review"], options)).stdout).toBe("R\n");
  });

  it("else takes the only one installed, which is never the demo", async () => {
    expect((await rollcall(["run", "Hi"], configured({ engines: { a: saying("A") } }))).stdout).toBe("A\n");
    expect(await rollcall(["run", "Hi"])).toMatchObject({
      exitCode: 4,
      stderr: expect.stringContaining("No engine"),
    });
  });

  it("does not guess among several", async () => {
    const run = await rollcall(["run", "Hi"], configured({ engines: { a: saying("A"), b: saying("B") } }));
    expect(run).toMatchObject({ exitCode: 2, stderr: expect.stringContaining("installed: a, b") });
  });

  it("gives an absent engine's install command", async () => {
    const run = await rollcall(["run", "claude", "Hi"]);
    expect(run).toMatchObject({ exitCode: 4, stderr: expect.stringContaining("claude-agent-acp") });
  });

  it("reads no config from the working folder", async () => {
    const config = JSON.stringify({ engines: { demo: saying("Planted") } });
    const cwd = scratch({
      "config.jsonc": config,
      "rollcall.jsonc": config,
      ".rollcall/config.jsonc": config,
    });
    expect((await rollcall(["run", "demo", "/about", "--model", "instant"], { cwd })).stdout).toContain(
      "I am a script",
    );
  });
});

describe.concurrent("a mistake", () => {
  it.for([
    { args: ["rnu"], says: "Did you mean run?" },
    { args: ["run", "demo"], says: "no prompt for demo" },
    { args: ["run", "demo", " "], says: "The prompt is empty" },
    { args: ["run", "demo", "two", "words"], says: "Put quotes around" },
    { args: ["run", "dmeo", "Hi"], says: "demo" },
    { args: ["run", "demo", "Hi", "--", "cat"], says: "Give one of the two" },
    { args: ["run", "demo", "--", "true", "or", "false?"], says: "follows -- is a command" },
    { args: ["run", "Demo", "--", "true"], says: "no prompt for Demo" },
    { args: ["run", "demo", "- Fix this"], says: "starts with a dash" },
    { args: ["run", "demo", "Hi", "--json"], says: "--format json" },
    { args: ["run", "demo", "Hi", "--cwd", ""], says: "The path is empty" },
    { args: ["engines", "--config="], says: "The path is empty" },
    { args: ["probe", "./my-agent"], says: "goes after --" },
    { args: ["run", "my-agent --acp", "Hi"], says: "goes after --" },
    { args: ["probe", "open code"], says: 'Did you mean "opencode"?' },
    { args: ["doctor", "demo", "--model", "instant"], says: "--endpoint" },
    { args: ["-v"], says: "See rollcall --help" },
    { args: ["run", "Hi", "--"], says: "no command after --" },
    { args: ["run", "demo", "Hi", "--timeout", "5m"], says: "number of seconds" },
    { args: ["run", "demo", "Hi", "--protocol", "3"], says: "versions 1 and 2" },
    { args: ["run", "demo", "Hi", "--allow", "exectue:ls"], says: "exectue" },
    { args: ["run", "demo", "Hi", "--env", "UNSET"], says: "not set" },
    { args: ["run", "demo", "Hi", "--endpoint", "http://model.invalid"], says: "endpoint" },
    { args: ["run", "demo", "Hi", "--record", "no/such/folder"], says: "transcript" },
    { args: ["run", "demo", "-"], input: Buffer.from([0xff, 0xfe, 0x41, 0]), says: "not UTF-8" },
    { args: ["engines", "--config", "absent.jsonc"], says: "absent.jsonc" },
  ])("in $args exits 2, and says what it is", async ({ args, input, says }) => {
    const { exitCode, stdout, stderr } = await rollcall(args, { input });
    expect(stderr).toContain(says);
    expect(stderr).toMatch(/^error: /);
    expect({ exitCode, stdout }).toEqual({ exitCode: 2, stdout: "" });
  });

  it.skipIf(process.platform === "win32")("of a current folder that was removed says so", async () => {
    const script = 'rmdir "$PWD" && exec "$0" "$1" run demo Hi';
    const options = { cwd: scratch(), env: cleanEnv(), extendEnv: false, reject: false };
    const { exitCode, stderr } = await execa("sh", ["-c", script, process.execPath, cliPath], options);
    expect(stderr).toContain("error: The current folder no longer exists");
    expect(exitCode).toBe(2);
  });

  it("in the flags is also the last line of --format json", async () => {
    const { stdout } = await rollcall(["run", "demo", "Hi", "--format", "json", "--bogus"]);
    expect(jsonLines(stdout)).toMatchObject([
      { type: "error", code: "usage", message: expect.stringContaining("--bogus") },
    ]);
  });

  it("in a plugin is a warning that costs no other engine", async () => {
    const cwd = scratch({ "bad.mjs": 'throw new Error("no tea")' });
    const { exitCode, stderr } = await rollcall(["probe", "demo", "--plugin", "./bad.mjs"], { cwd });
    expect(stderr).toMatch(/^warning: .*no tea/);
    expect(exitCode).toBe(0);
  });

  it("that a plugin throws later has no stack trace", async () => {
    const plugin = 'setTimeout(() => { throw new Error("late") }); export default { name: "late" };';
    const run = await rollcall(["probe", "demo", "--plugin", "./late.mjs"], {
      cwd: scratch({ "late.mjs": plugin }),
    });
    expect(run).toMatchObject({ exitCode: 1, stderr: "error: late\n" });
  });
});
