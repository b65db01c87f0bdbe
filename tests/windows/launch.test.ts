import { deepEqual, equal, match, ok, throws } from "node:assert/strict";
import { copyFileSync, existsSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { test } from "node:test";
import { childEnvironment, type SpawnRequest, spawnLocal } from "@rollcall/acp-transport";
import { mergeEnv, resolveExecutable } from "@rollcall/executable-resolver";
import fc from "fast-check";
import { awkward, prefix, scratch } from "./machine.js";

async function outputOf(request: Partial<SpawnRequest> & { command: string }): Promise<string> {
  const { env } = childEnvironment();
  const child = await spawnLocal({ args: [], cwd: scratch(), env, purpose: "terminal", ...request });
  child.stdin.end();
  const [stdout, stderr] = await Promise.all([text(child.stdout), child.stderr && text(child.stderr)]);
  return `${stdout}${stderr}`.trim();
}

async function arrivesWhole(command: string, args: string[]): Promise<void> {
  equal(await outputOf({ command, args }), JSON.stringify(args));
}

await test("a name finds npm's .cmd shim, not the shell script beside it, and runs its target", () => {
  ok(existsSync(join(prefix, "agent")));
  const { path, command, args } = resolveExecutable({ command: "AGENT" });
  equal(path.toLowerCase(), join(prefix, "agent.cmd").toLowerCase());
  deepEqual([command, args], [process.execPath, [join(prefix, "node_modules/agent/agent.js")]]);
});

await test("PATHEXT orders the types, and PATH overrides Path", async () => {
  const PATH = scratch({ "pick.bat": "@echo bat", "pick.cmd": "@echo cmd" });
  const picked = (PATHEXT: string) =>
    outputOf({ command: "pick", env: mergeEnv(process.env, { PATH, PATHEXT }) });
  equal(await picked(".EXE;.BAT;.CMD"), "bat");
  equal(await picked(".CMD;.BAT"), "cmd");
});

await test("awkward arguments and a line break arrive whole through a shim", () =>
  arrivesWhole("print-args", [...awkward, "two\nlines"]));

await test("awkward arguments arrive whole through a plain .cmd", () => arrivesWhole("plain-args", awkward));

await test("awkward arguments arrive whole through a .bat that forwards them", () =>
  arrivesWhole("forward-args", awkward));

await test("seeded random arguments arrive whole through a plain .cmd", async () => {
  const unit = fc.constantFrom("%PATH%", "%%", '""', "\\\\", ...'aA1 "\\%^&|<>()!,;=~:*é'.split(""));
  const lists = fc.array(fc.string({ unit, maxLength: 8 }), { minLength: 20, maxLength: 20 });
  for (const args of fc.sample(lists, { seed: 1, numRuns: 10 })) await arrivesWhole("plain-args", args);
});

await test("a line break is refused where cmd.exe would cut the line", () => {
  throws(() => resolveExecutable({ command: "plain-args", args: ["two\nlines"] }), {
    code: "unsafe-argument",
  });
});

await test("a batch file runs from a folder whose name is syntax to cmd.exe", async () => {
  const folder = scratch({ "R&D (x86) %OS%/hello.cmd": "@echo hello" });
  equal(await outputOf({ command: join(folder, "R&D (x86) %OS%/hello") }), "hello");
});

await test("Node's own npm.cmd runs", async () => {
  match(await outputOf({ command: "npm", args: ["--version"] }), /^\d+\.\d+\.\d+$/);
});

await test("a shell line takes no command from the working folder unless it says so", async (t) => {
  const cwd = scratch({ "print-args.cmd": "@echo planted" });
  equal(await outputOf({ command: ".\\print-args one", shell: true, cwd }), "planted");
  if (process.env.WINEDEBUG) return t.skip("Wine 10's cmd.exe ignores NoDefaultCurrentDirectoryInExePath");
  equal(await outputOf({ command: "print-args one", shell: true, cwd }), '["one"]');
});

await test("a shell line runs in cmd.exe, whatever ComSpec says and the working folder holds", async (t) => {
  const cwd = scratch();
  copyFileSync(join(String(process.env.SystemRoot), "System32/hostname.exe"), join(cwd, "cmd.exe"));
  const { ComSpec } = process.env;
  t.after(() => Object.assign(process.env, { ComSpec }));
  for (const other of ["cmd.exe", process.execPath]) {
    process.env.ComSpec = other;
    equal(await outputOf({ command: "echo hello", shell: true, cwd }), "hello");
  }
});
