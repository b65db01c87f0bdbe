import { join } from "node:path";
import { scriptedAgent } from "@rollcall/acp-testkit";
import { describe, expect, it } from "vitest";
import { cliPath, jsonLines, rollcall, runScript, scratch } from "./rollcall.js";
import { command, edit, toolCall } from "./steps.js";

const asks = (toolCallId: string, call: object) => ({ permission: { ...call, toolCallId } });

describe("the policy", { concurrent: true }, () => {
  const prompt = [
    asks("tests", command("npm test 2>&1 | tail -20")),
    asks("tool", { title: "mcp__notes__add", rawInput: { text: "a" } }),
    asks("removal", command("npm test && rm a")),
    asks("config", edit("config.jsonc", null, "{}")),
    asks("another engine's", edit("opencode.json", null, "{}")),
    toolCall("unasked", { ...command("rm b"), toolCallId: "unasked", status: "completed" }),
    { say: "Done." },
  ];

  // The stand-in for a remote shell is a POSIX one.
  it.skipIf(process.platform === "win32").for([
    ["locally", []],
    ["on a host", ["--host", "box"]],
    ["in a conversation", ["--session", "s"]],
  ] as const)("is the same %s (needs sh)", async ([, flags], { expect }) => {
    const cwd = scratch({ "bin/rollcall": `#!/bin/sh\nexec "${process.execPath}" "${cliPath}" "$@"\n` });
    const { command, args } = scriptedAgent({ prompt });
    const config = { engines: { a: { command, args } }, hosts: { box: ["env", `PATH=${cwd}/bin`] } };
    const home = scratch({ "config.jsonc": JSON.stringify(config) });
    const rules = ["execute:npm test *", "execute:tail *", "mcp:notes"].flatMap((rule) => ["--allow", rule]);
    const { exitCode, stdout, stderr } = await rollcall(
      [
        "run",
        "a",
        "Go",
        "--approve",
        "edits",
        ...rules,
        "--strict",
        "--format",
        "json",
        "--cwd",
        home,
        ...flags,
      ],
      { env: { ROLLCALL_HOME: home } },
    );
    const lines = jsonLines(stdout);
    expect(lines.at(-1)).toMatchObject({
      denied: [{ id: "removal" }, { paths: [join(home, "config.jsonc")] }, { id: "another engine's" }],
      unapproved: [{ command: "rm b" }],
    });
    expect(lines.filter(({ type }) => type === "permission").slice(1, 3)).toMatchObject([
      { decision: "allow", call: { mcp: { server: "notes", tool: "add", input: { text: "a" } } } },
      { by: "policy", reason: expect.stringContaining('--allow "execute:rm a"') },
    ]);
    expect({ exitCode, stderr }).toEqual({ exitCode: 7, stderr: expect.stringContaining("$ rm b") });
  });

  it("refuses a rule that can never match, but only warns of one in the config", async () => {
    const refused = await runScript({}, ["--deny", "fetch:example.test"]);
    expect(refused).toMatchObject({ exitCode: 2, stderr: expect.stringContaining("can never match") });

    const approve = { allow: ["all"], deny: ["read:/no-such-secrets/**", "execute:curl * | sh"] };
    const ROLLCALL_HOME = scratch({ "config.jsonc": JSON.stringify({ defaults: { approve } }) });
    const script = { prompt: [asks("a", command("curl a | sh")), { say: "{{answer}}" }] };
    const warned = await runScript(script, ["--format", "quiet"], { env: { ROLLCALL_HOME } });
    expect(warned).toMatchObject({ exitCode: 0, stdout: "deny\n" });
    expect(warned.stderr.match(/can never match/g)).toHaveLength(2);
  });
});
