import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Step } from "@rollcall/acp-testkit";
import { spawnLocal } from "@rollcall/acp-transport";
import { describe, expect, it, vi } from "vitest";
import type { PermissionHandler, Spawn } from "../src/index.js";
import { type Options, onWindows, open, patiently, play } from "./support/rig.js";
import { ask, tool, toolUpdate } from "./support/steps.js";

const terminalId = "{{made.result.terminalId}}";
const create = (params: Record<string, unknown>) => ask("terminal/create", params, "made");
const runs = (params: Record<string, unknown>): Step[] => [
  create(params),
  ...["wait_for_exit", "output", "release"].map((method) => ask(`terminal/${method}`, { terminalId })),
];

async function outputOf(params: Record<string, unknown>, options?: Options) {
  return (await play({ prompt: runs(params) }, { approve: "all" }, options)).answers()[2]?.result;
}

describe.skipIf(onWindows)("the terminal bridge (its commands need sh)", () => {
  it.for([
    [{ command: "echo a && echo b >&2; exit 3" }, { output: "a\nb\n", exitStatus: { exitCode: 3 } }],
    [{ command: "echo", args: ["a && b", "$HOME"] }, { output: "a && b $HOME\n" }],
    [{ command: "echo $A", env: [{ name: "A", value: "1" }] }, { output: "1\n" }],
    [
      { command: "printf €€€", outputByteLimit: 4 },
      { output: "€", truncated: true },
    ],
    [
      { command: "echo a", outputByteLimit: 0 },
      { output: "", truncated: true },
    ],
    [{ command: "sleep 60 & echo hi" }, { output: "hi\n", exitStatus: { exitCode: 0 } }],
    [{ command: "cat" }, { output: "", exitStatus: { exitCode: 0 } }],
  ] as const)("runs %j", async ([params, expected]) => {
    expect(await outputOf(params)).toMatchObject(expected);
  });

  it("answers every call for a program that is missing", async () => {
    const { answers } = await play(
      { prompt: runs({ command: "no-such-program", args: ["a"] }) },
      { approve: "all" },
    );
    expect(answers().map(({ error }) => error?.code)).toEqual([-32603, -32002, -32002, -32002]);
    expect(answers()[0]?.error?.message).toContain("no-such-program");
  });

  it("goes through the seam, and without the agent's key", async () => {
    const spawn = vi.fn<Spawn>(spawnLocal);
    const env = { MY_API_KEY: "sk-dummy-123456", PLAIN: "kept" };
    expect(await outputOf({ command: 'echo "$MY_API_KEY/$PLAIN"' }, { spawn, env })).toMatchObject({
      output: "/kept\n",
    });
    expect(spawn.mock.calls.map(([{ purpose }]) => purpose)).toEqual(["agent", "terminal"]);
  });

  it("puts a command's output and failure in its tool call", async () => {
    const [made, ...rest] = runs({ command: "echo oops; exit 3" });
    const shown = tool({ kind: "execute", content: [{ type: "terminal", terminalId }] });
    const prompt = [made ?? [], shown, rest, toolUpdate({ status: "completed" })].flat();
    expect((await play({ prompt }, { approve: "all" })).result.toolCalls).toMatchObject([
      { command: "echo oops; exit 3", output: "oops\n", exitCode: 3, status: "failed" },
    ]);
  });

  it("judges the line inside the agent's wrapping", async () => {
    const wrapped = (line: string) => runs({ command: "/bin/sh", args: ["-c", line] });
    const prompt = [
      ...wrapped("cd '{{session.cwd}}' && touch a"),
      ...wrapped("touch b && mkdir c"),
      ...wrapped("cd .. && touch d"),
    ];
    const { cwd, result } = await play({ prompt }, { approve: { allow: ["execute:touch *"] } });
    expect(readdirSync(cwd)).toEqual(["a"]);
    expect(result.denied).toHaveLength(2);
  });

  it("spends a grant on the command that it was given for, once", async () => {
    const onPermission = vi.fn<PermissionHandler>(() => "deny").mockReturnValueOnce("allow");
    const command = "echo x >> a";
    const asked = { permission: { toolCallId: "t", title: "Run", kind: "execute", rawInput: { command } } };
    const prompt = [asked, ...runs({ command: "touch b" }), ...runs({ command }), ...runs({ command })];
    const { cwd } = await play({ prompt }, { onPermission });
    expect(onPermission.mock.calls.map(([{ call }]) => call.command)).toEqual([command, "touch b", command]);
    expect(readdirSync(cwd)).toEqual(["a"]);
    expect(readFileSync(join(cwd, "a"), "utf8")).toBe("x\n");
  });

  it("frees the output of old commands that are never released", async () => {
    const big = { command: "head -c 1000000 /dev/zero | tr '\\0' a" };
    const one = [create(big), ask("terminal/wait_for_exit", { terminalId })];
    const prompt = [
      ...Array.from({ length: 18 }, () => one).flat(),
      ask("terminal/output", { terminalId: "terminal-1" }),
      ask("terminal/output", { terminalId }),
    ];
    const [oldest, newest] = (await play({ prompt }, { approve: "all" })).answers().slice(-2);
    expect(oldest?.result).toMatchObject({ output: "", truncated: true, exitStatus: { exitCode: 0 } });
    expect(newest?.result).toMatchObject({ truncated: false });
  });

  it.for(["cancel", "close", "death"] as const)("ends a running command at a %s", async (how) => {
    const prompt = [
      create({ command: "echo $$ > p; mv p pid; exec sleep 120" }),
      ask("terminal/wait_for_exit", { terminalId }),
    ];
    const { agent, session, cwd } = await open({ prompt, on: { _die: [{ exit: 1 }] } }, { approve: "all" });
    const turn = session.prompt("Go");
    await expect.poll(() => existsSync(join(cwd, "pid")), patiently).toBe(true);
    const pid = Number(readFileSync(join(cwd, "pid"), "utf8"));
    expect(process.kill(pid, 0)).toBe(true);
    await { cancel: () => turn.cancel(), close: () => agent.close(), death: () => agent.notify("_die", {}) }[
      how
    ]();
    await vi.waitFor(() => expect(() => process.kill(pid, 0)).toThrow("ESRCH"), patiently);
  });
});
