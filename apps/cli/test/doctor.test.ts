import { type AgentScript, scriptedAgent } from "@rollcall/acp-testkit";
import { expect, it } from "vitest";
import { argvOf, rollcall, scratch } from "./rollcall.js";

function entry(script: AgentScript) {
  const { command, args } = scriptedAgent(script);
  return { command, args };
}

it("shows the setup and each installed engine, and exits 1 when one does not start", async () => {
  const engines = {
    fine: entry({ models: ["small", "\x1b[2Jlarge"], info: { name: "Fine", version: "1.2.3" } }),
    broken: entry({ start: [{ stderr: "No licence" }, { exit: 1 }] }),
  };
  const ROLLCALL_HOME = scratch({ "config.jsonc": JSON.stringify({ engines }) });
  const { exitCode, stdout } = await rollcall(["doctor"], {
    env: { ROLLCALL_HOME, MY_TOKEN: "hunter2-hunter2" },
  });
  expect(exitCode).toBe(1);
  expect(stdout).toMatch(/config +\S+config\.jsonc\n/);
  expect(stdout).toMatch(
    /fine: ready\n(  .*\n)*  version +1\.2\.3\n(  .*\n)*  withheld +MY_TOKEN\n  models +small \(current\), large\n/,
  );
  expect(stdout).toMatch(/broken: does not start\n  problem .*No licence/s);
  expect(stdout).toMatch(/Not installed: kimi, /);
  expect(stdout).not.toMatch(/hunter2|\x1b/);
});

it.each([
  ["ready", () => ["demo"], 0],
  ["not-installed", () => ["kimi"], 4],
  [
    "login-needed",
    () => argvOf(entry({ on: { "session/new": [{ error: { code: -32000, message: "No" } }] } })),
    5,
  ],
])("gives a named engine that is %s as JSON, with its exit code", async (status, target, code) => {
  const { exitCode, stdout } = await rollcall(["doctor", "--json", ...target()]);
  expect(JSON.parse(stdout)).toMatchObject([{ status }]);
  expect(exitCode).toBe(code);
});

it("lists the key as withheld only from an engine that is not handed it", async () => {
  const refusing = entry({ on: { "session/new": [{ error: { code: -32000, message: "No" } }] } });
  const ROLLCALL_HOME = scratch({ "config.jsonc": JSON.stringify({ engines: { kimi: refusing } }) });
  const env = { ROLLCALL_HOME, ROLLCALL_API_KEY: "dummy-key-1234" };

  const handed = await rollcall(["doctor", "kimi"], { env });
  expect(handed.stdout).toContain("login needed");
  expect(handed.stdout).not.toMatch(/withheld +ROLLCALL_API_KEY/);
  const other = await rollcall(["doctor", ...argvOf(refusing)], { env });
  expect(other.stdout).toMatch(/withheld +ROLLCALL_API_KEY/);
});

it("exits 2 for a wrong config, and only warns of a plugin that fails", async () => {
  const cwd = scratch({ "bad.jsonc": '{ "plugin": [] }', "bad.mjs": 'throw new Error("No licence")' });
  const wrong = await rollcall(["doctor", "--config", "bad.jsonc"], { cwd });
  expect(wrong.exitCode).toBe(2);
  expect(wrong.stderr).toMatch(/bad\.jsonc:1: plugin is not a known key\s+Did you mean "plugins"\?/);

  const warned = await rollcall(["doctor", "demo", "--plugin", "bad.mjs"], { cwd });
  expect(warned.exitCode).toBe(0);
  expect(warned.stderr).toContain("The plugin bad.mjs did not load: No licence");
});

it("exits 2 for a missing --cwd, as run does", async () => {
  const { exitCode, stderr } = await rollcall(["doctor", "demo", "--cwd", "no-such-folder"]);
  expect([exitCode, stderr]).toEqual([2, expect.stringContaining("no-such-folder")]);
});

it("reports on every engine when a key is set, hands it to none, and goes on past one that is refused", async () => {
  const kimi = scriptedAgent({ info: { name: "Kimi", version: "9.9.9" } });
  const engines = {
    kimi: { command: kimi.command, args: kimi.args },
    grok: { ...entry({}), apiKeyEnv: "UNSET_KEY" },
  };
  const ROLLCALL_HOME = scratch({ "config.jsonc": JSON.stringify({ engines }) });
  const env = { ROLLCALL_HOME, ROLLCALL_API_KEY: "dummy-key-1234", QWEN_OAUTH: "1" };
  const { exitCode, stdout } = await rollcall(["doctor"], { env });
  expect(stdout).toMatch(/kimi .*: ready\n(  .*\n)*  version +9\.9\.9, not the measured \d+\.\d+\.\d+/);
  expect(stdout).toMatch(/grok .*: does not start\n  problem .*UNSET_KEY/);
  expect(stdout).toMatch(/Not installed: .*qwen/s);
  expect(JSON.stringify(kimi.launches())).not.toContain("dummy-key-1234");
  expect(exitCode).toBe(1);
});
