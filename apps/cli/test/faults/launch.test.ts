import { symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { scriptedAgent } from "@rollcall/acp-testkit";
import { describe, expect, it } from "vitest";
import { argvOf, jsonLines, rollcall, runScript, scratch } from "../rollcall.js";
import { testFaults } from "./cases.js";

describe.skipIf(process.platform === "win32").concurrent("starting an agent on POSIX", () => {
  it.for([
    { what: "a missing command", argv: ["no-such-agent"], exitCode: 4, code: "not-installed" },
    { what: "a missing interpreter", argv: ["./orphan"], exitCode: 4, code: "missing-interpreter" },
    { what: "a file that is not executable", argv: ["./notes"], exitCode: 4, code: "not-executable" },
    {
      what: "a missing workspace",
      argv: ["cat"],
      flags: ["--cwd", "gone"],
      exitCode: 2,
      code: "missing-cwd",
    },
    { what: "a program that echoes", argv: ["cat"], exitCode: 4, code: "protocol" },
  ])("tells $what apart", async ({ argv, flags = [], exitCode, code }) => {
    const cwd = scratch({ orphan: "#!/no/such/interpreter\n" });
    writeFileSync(join(cwd, "notes"), "text", { mode: 0o644 });
    const run = await rollcall(["run", "Hello", "--format", "json", ...flags, "--", ...argv], { cwd });
    expect(jsonLines(run.stdout).at(-1)).toMatchObject({ type: "error", code });
    expect(run.exitCode).toBe(exitCode);
  });

  it("keeps a path with a space and awkward arguments whole, whatever --cwd says", async () => {
    const agent = scriptedAgent();
    const cwd = scratch({
      "My Tools/agent": `#!/bin/sh\nexec "${agent.command}" "${agent.args.join('" "')}" "$@"\n`,
    });
    const awkward = ["a b", "$HOME", 'q"r|s', "dir\\", "--", "--json"];
    const run = await rollcall(["run", "Hello", "--cwd", scratch(), "--", "My Tools/agent", ...awkward], {
      cwd,
    });
    expect(run.exitCode).toBe(0);
    expect(agent.launches()[0]?.argv).toEqual(awkward);
  });

  it.for([["probe"], ["run", "Hello"]])(
    "%s ends the agent behind a wrapper that forwards no signal",
    async (args) => {
      const agent = scriptedAgent({
        ignore: ["eof", "term"],
        on: { initialize: [{ spawn: {} }, { result: null }] },
      });
      const cwd = scratch({ wrapper: '#!/bin/sh\n"$@"\necho done\n' });
      const run = await rollcall([...args, "--", "./wrapper", agent.command, ...agent.args], { cwd });
      expect([run.exitCode, agent.received("initialize").length]).toEqual([4, 1]);
      expect(agent.running()).toEqual([]);
    },
  );

  it("finds an agent and its Node under a version manager, with neither on PATH", async () => {
    const agent = scriptedAgent();
    const [program, folder = ""] = agent.args;
    const bin = ".nvm/versions/node/v22.0.0/bin";
    const HOME = scratch({
      [`${bin}/my-agent`]: `#!/usr/bin/env node\nimport(${JSON.stringify(program)});\n`,
    });
    symlinkSync(process.execPath, join(HOME, bin, "node"));
    const run = await rollcall(["run", "Hello", "--", "my-agent", folder], {
      env: { HOME, PATH: scratch() },
    });
    expect(run.stdout, run.stderr).toBe("Hello\n");
    expect(agent.launches()[0]?.env.PATH?.split(":")).toContain(join(HOME, bin));
  });
});

describe.concurrent("the agent's environment", () => {
  it("has no credential of ours, but for those that --env names", async () => {
    const env = {
      GITHUB_TOKEN: "kept-back",
      MY_API_KEY: "let-through",
      ROLLCALL_API_KEY: "our-own-key",
      EDITOR: "ed",
    };
    const { agent } = await runScript({}, ["--env", "MY_API_KEY", "--env", "QUERY=a=b"], { env });
    const given = agent.launches()[0]?.env;
    expect(given).toMatchObject({ MY_API_KEY: "let-through", QUERY: "a=b", EDITOR: "ed" });
    expect(JSON.stringify(given)).not.toMatch(/kept-back|our-own-key/);
  });

  testFaults({
    "lacks a variable that the config unsets": {
      engine: "mine",
      env: { NESTED: "1" },
      entry: { env: { NESTED: null } },
      last: { outcome: "completed" },
      check: ({ agent }) => expect(agent.launches()[0]?.env).not.toHaveProperty("NESTED"),
    },
    "lacks the variable by which Claude Code refuses to run inside itself": {
      engine: "claude",
      modes: ["default"],
      env: { CLAUDECODE: "1" },
      last: { outcome: "completed" },
      check: ({ agent }) => expect(agent.launches()[0]?.env).not.toHaveProperty("CLAUDECODE"),
    },
    "lacks the variable that made an Electron host act as Node": {
      engine: "mine",
      files: { "electron.cjs": 'process.versions.electron = "30.0.0"; process.execPath = "/apps/editor";' },
      env: { NODE_OPTIONS: "--require ./electron.cjs", ELECTRON_RUN_AS_NODE: "1" },
      last: { outcome: "completed" },
      check: ({ agent }) => expect(agent.launches()[0]?.env).not.toHaveProperty("ELECTRON_RUN_AS_NODE"),
    },
  });
});

describe.concurrent("a handshake that is never answered", () => {
  it("times out with the command line and what the agent printed", async () => {
    const agent = scriptedAgent({ start: [{ raw: "Type a question> " }, { hang: true }] });
    const run = await rollcall(["probe", "--json", "--timeout", "4", ...argvOf(agent), "--old-flag"]);
    expect(JSON.parse(run.stdout)).toMatchObject([{ reachable: false, code: "timeout" }]);
    expect(run.stdout).toContain("Type a question>");
    expect(run.stdout).toContain("--old-flag");
    expect(run.exitCode).toBe(4);
    expect(agent.running()).toEqual([]);
  });
});
