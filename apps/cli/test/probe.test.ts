import { scriptedAgent } from "@rollcall/acp-testkit";
import { describe, expect, it } from "vitest";
import { argvOf, rollcall, scratch } from "./rollcall.js";

describe.concurrent("probe", () => {
  it("is what a bare rollcall does, and absence is no failure", async () => {
    const { stdout, exitCode } = await rollcall([]);
    expect(stdout).toMatch(/^● demo +1\.0\.0 .*✓/m);
    expect(stdout).toMatch(/^○ not installed: kimi, grok, /m);
    expect(stdout).toContain("own claims");
    expect(stdout.split("\n").length).toBeLessThan(14);
    expect(stdout).toMatch(/^1 present · \d+ not installed$/m);
    expect(exitCode).toBe(0);
  });

  it("prints the answers in the order asked, and exits 4 if a named engine is absent", async () => {
    const { stdout, exitCode } = await rollcall(["--json", "probe", "kimi", "demo"]);
    expect(JSON.parse(stdout)).toMatchObject([
      {
        engine: "kimi",
        reachable: false,
        code: "not-installed",
        hint: expect.stringContaining("npm install"),
      },
      { engine: "demo", reachable: true, protocolVersion: 1, capabilities: { fork: false, close: true } },
    ]);
    expect(exitCode).toBe(4);
  });

  it("asks an engine that would refuse the exported key", async () => {
    const env = { ROLLCALL_API_KEY: "dummy-key-1234", QWEN_OAUTH: "1" };
    const { stdout } = await rollcall(["probe", "qwen", "--json"], { env });
    expect(JSON.parse(stdout)).toMatchObject([{ code: "not-installed" }]);
  });

  it("asks a command, sends it nothing but the handshake, and ends it", async () => {
    const authMethods = [{ id: "browser", name: "Browser" }];
    const agent = scriptedAgent({
      protocolVersion: 2,
      capabilities: ["fork"],
      authMethods,
      ignore: ["eof", "term"],
    });
    const { stdout, exitCode } = await rollcall(["probe", "--json", "--protocol", "2", ...argvOf(agent)]);
    expect(JSON.parse(stdout)).toMatchObject([{ protocolVersion: 2, capabilities: { fork: true } }]);
    expect(exitCode).toBe(0);
    expect(agent.received().map(({ method }) => method)).toEqual(["initialize"]);
    expect(agent.running()).toEqual([]);
  });

  it("shows the cause of a crash without its stack", async () => {
    const stderr = "SyntaxError: no such export\n    at load (main.js:1:1)\n\nNode.js v20\n";
    const { stdout } = await rollcall([
      "probe",
      ...argvOf(scriptedAgent({ start: [{ stderr }, { exit: 1 }] })),
    ]);
    expect(stdout).toMatch(/^✗ .*exited with code 1\n +SyntaxError: no such export\n$/);
  });
});

describe.concurrent("engines", () => {
  const mine = { command: process.execPath, env: { MY_TOKEN: "from-the-config" } };
  const options = () => ({
    env: { ROLLCALL_HOME: scratch({ "config.jsonc": JSON.stringify({ engines: { mine } }) }) },
  });

  it("says where each is, or how to install it", async () => {
    const { stdout } = await rollcall(["engines"], options());
    expect(stdout).toMatch(/^○ grok .*measured +not installed: npm install -g .*@xai-official\/grok$/m);
    expect(stdout.split("\n").find((line) => line.startsWith("● mine"))).toContain(process.execPath);
  });

  it("prints JSON, without an engine's variables", async () => {
    const { stdout } = await rollcall(["engines", "--json"], options());
    const expected = { engine: "mine", origin: "config", installed: true, path: process.execPath };
    expect(JSON.parse(stdout)).toContainEqual(expect.objectContaining(expected));
    expect(stdout).not.toContain("from-the-config");
  });
});

describe.concurrent("the program", () => {
  it.for([
    { args: ["--version"], prints: /^\d+\.\d+\.\d+/ },
    { args: ["--help"], prints: /^Usage: rollcall [^]*probe[^]*run/ },
    { args: ["run", "--help"], prints: /--approve[^]*Examples:/ },
  ])("answers $args on stdout", async ({ args, prints }) => {
    expect(await rollcall(args)).toMatchObject({
      exitCode: 0,
      stdout: expect.stringMatching(prints),
      stderr: "",
    });
  });
});
