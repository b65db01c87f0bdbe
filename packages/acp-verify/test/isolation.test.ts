import { chmodSync, existsSync, mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, relative } from "node:path";
import { scriptedAgent } from "@rollcall/acp-testkit";
import { defineEngine } from "@rollcall/engine-profiles";
import { afterEach, beforeEach, expect, it, vi } from "vitest";
import { verifyEngine } from "../src/verify.js";

const checks = ["cleanStdout"];
let home: string;

beforeEach(() => {
  home = mkdtempSync(join(tmpdir(), "rollcall-user-"));
  vi.stubEnv("HOME", home);
});

afterEach(() => {
  vi.unstubAllEnvs();
  rmSync(home, { recursive: true });
});

it("passes on nothing of the user's home, account or proxy", async () => {
  const users = [
    "XDG_CONFIG_HOME",
    "XDG_RUNTIME_DIR",
    "AGENT_HOME",
    "AGENT_API_KEY",
    "HTTPS_PROXY",
    "SSH_AUTH_SOCK",
  ];
  for (const name of users) vi.stubEnv(name, join(home, name));
  const agent = scriptedAgent({});
  let seenByProfile = {};
  const profile = defineEngine({
    id: "watched",
    command: agent.command,
    args: agent.args,
    passEnv: ["AGENT_*"],
    launch({ env }) {
      seenByProfile = env;
      return {};
    },
  });
  await verifyEngine(profile, { checks, env: { BASE_URL: "{url}/v1" } });

  const [launch] = agent.launches();
  expect(JSON.stringify([launch?.env, launch?.cwd, seenByProfile])).not.toContain(home);
  expect(launch?.env).toMatchObject({ BASE_URL: expect.stringMatching(/^http:\/\/127\.0\.0\.1:\d+\/v1$/) });
  expect(readdirSync(home)).toEqual([]);
});

it("removes its folders and ends the agent", async () => {
  const agent = scriptedAgent({});
  await verifyEngine(defineEngine({ id: "tidy", command: agent.command, args: agent.args }), { checks });
  expect(agent.launches().map(({ cwd, env }) => [existsSync(cwd), existsSync(env.HOME ?? ".")])).toEqual([
    [false, false],
  ]);
  expect(agent.running()).toEqual([]);
});

it.skipIf(process.platform === "win32")(
  "finds an agent in the user's home, by a POSIX launcher",
  async () => {
    const { command, args } = scriptedAgent({});
    const launcher = join(home, ".agent", "bin", "homely-agent");
    mkdirSync(join(launcher, ".."), { recursive: true });
    writeFileSync(launcher, `#!/bin/sh\nexec '${[command, ...args].join("' '")}'\n`);
    chmodSync(launcher, 0o755);
    const install = { command: "make install", dirs: ["~/.agent/bin"] };
    const report = await verifyEngine(defineEngine({ id: "homely", command: "homely-agent", install }), {
      checks,
    });
    expect(report).toMatchObject({ checks: { cleanStdout: { status: "verified" } } });
  },
);

it("finds a script that is named from the user's working folder", async () => {
  const { command, args } = scriptedAgent({});
  const [script = "", ...rest] = args;
  const profile = defineEngine({ id: "near", command, args: [relative(process.cwd(), script), ...rest] });
  expect(await verifyEngine(profile, { checks })).toMatchObject({
    checks: { cleanStdout: { status: "verified" } },
  });
});
