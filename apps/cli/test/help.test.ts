import { scriptedAgent } from "@rollcall/acp-testkit";
import { execa, execaSync } from "execa";
import { describe, expect, it } from "vitest";
import { knownKinds } from "../../../packages/acp-client/src/permissions/rules.js";
import { exitCodes } from "../src/program/errors.js";
import { argvOf, cleanEnv, cliPath, rollcall, runScript, scratch } from "./rollcall.js";
import { inPseudoTerminal, noTerminal } from "./terminal.js";

it("groups the flags of run, and gives every level, rule kind and exit code", async () => {
  const { stdout } = await rollcall(["run", "--help"]);
  expect(stdout).toMatch(/Approval:\n {2}--approve[^]*The sandbox:\n {2}--sandbox/);
  const kinds = stdout.slice(stdout.indexOf("Rule kinds"), stdout.indexOf("Exit codes"));
  for (const kind of knownKinds) expect(kinds).toContain(kind);
  for (const first of ["none", "reads", "edits", "all", ...Object.values(exitCodes)])
    expect(stdout).toContain(`\n  ${first} `);
});

it.for(["compare", "batch", "mcp"])("says that %s, which works in copies, allows edits", async (command) => {
  expect((await rollcall([command, "--help"])).stdout).toContain("what is allowed, by default edits");
});

it("gives an error's cause and fix ahead of the agent's log", async () => {
  const failure = { error: { code: -32000, message: "Authentication required" } };
  const { stderr } = await runScript({ prompt: [{ stderr: "adapter noise\n" }, { sleep: 50 }, failure] });
  expect(stderr).toMatch(/^error: [^]*ROLLCALL_API_KEY[^]*The end of its log:\n {2}│ adapter noise\n$/m);
});

it("shows a subagent's work under the call that started it", async () => {
  const parent = { toolCallId: "p", title: "Explore", kind: "think", rawInput: { prompt: "Look" } };
  const child = (update: object) => ({ notify: "session/update", params: { sessionId: "kid", update } });
  const { stdout, stderr } = await runScript({
    prompt: [
      { update: { sessionUpdate: "tool_call", ...parent, status: "in_progress" } },
      { update: { sessionUpdate: "subagent_update", sessionId: "kid" } },
      child({
        sessionUpdate: "tool_call",
        toolCallId: "c",
        title: "Read a",
        kind: "read",
        status: "completed",
      }),
      child({ sessionUpdate: "agent_message_chunk", content: { type: "text", text: "KID" } }),
      { update: { sessionUpdate: "tool_call_update", toolCallId: "p", status: "completed" } },
      { say: "PARENT" },
    ],
  });
  expect(stdout).toBe("PARENT\n");
  expect(stderr).toContain("▸ Explore\n  ✓ Read a\n  │ KID\n✓ Explore\n");
});

it("lists an agent's own sessions and picks one up, but never an id that the agent does not know", async () => {
  const { command, args } = scriptedAgent({ capabilities: "all" });
  const env = {
    ROLLCALL_HOME: scratch({ "config.jsonc": JSON.stringify({ engines: { mine: { command, args } } }) }),
  };
  const cwd = scratch();
  const here = (...words: string[]) => rollcall(words, { cwd, env });
  await here("run", "mine", "Begun elsewhere");
  const [{ id }] = JSON.parse((await here("sessions", "list", "--native", "mine", "--json")).stdout);
  expect((await here("run", "mine", "More", "--resume", id)).stderr).toMatch(/Continuing mine-\w+ by load/);
  expect(await here("run", "mine", "More", "--resume", "unknown")).toMatchObject({ exitCode: 2, stdout: "" });
  expect(JSON.parse((await here("sessions", "list", "--json")).stdout)).toMatchObject([{ turnCount: 1 }]);
});

const shells = {
  bash: ["bash --norc -i", 'eval "$(rollcall completion bash)"'],
  zsh: ["zsh -f -i", 'autoload compinit; compinit -u -D; eval "$(rollcall completion zsh)"'],
  fish: ["fish --no-config -i", "rollcall completion fish | source"],
} as const;

describe.skipIf(noTerminal)(`completion${noTerminal ? ` (${noTerminal})` : ""}`, () => {
  it.for(Object.entries(shells))(
    "finishes engines, conversations and files in %s",
    async ([shell, [start, load]], test) => {
      test.skip(execaSync(shell, ["--version"], { reject: false }).failed, `${shell} is not installed`);
      const bin = scratch({ rollcall: `#!/bin/sh\nexec "${process.execPath}" "${cliPath}" "$@"\n` });
      const env = cleanEnv({ PATH: `${bin}:/usr/bin:/bin` });
      await execa(
        process.execPath,
        [cliPath, "run", "Hi", "--session", "refactor", ...argvOf(scriptedAgent())],
        { env, extendEnv: false },
      );
      const terminal = inPseudoTerminal(start, { env, cwd: scratch({ "screenshot.png": "" }) });
      terminal.type(`${load}; printf 'load%s\\n' ed\r`);
      await terminal.waitFor("loaded");
      for (const [typed, rest] of [
        ["rollcall run openc", "ode"],
        ["--session ref", "actor"],
        ["--attach scr", "eenshot.png"],
      ] as const) {
        terminal.type(`${typed}\t`);
        await terminal.waitFor(rest);
      }
      expect(terminal.text()).not.toMatch(/not found|error/i);
    },
  );
});
