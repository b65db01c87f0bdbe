import { deepEqual, equal, match } from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import type { Step } from "@rollcall/acp-testkit";
import { bridge } from "../../apps/cli/test/steps.js";
import { awkward, scratch } from "./machine.js";
import { agentBehind, cliPath, rollcall } from "./rollcall.js";

const report: Step = { if: "answer.error", steps: [{ say: "{{answer.error.message}}" }] };

async function answerOf(prompt: Step[], approve: string, cwd?: string): Promise<string> {
  const { argv } = agentBehind("agent", { prompt });
  const { stdout, stderr, exitCode } = await rollcall(["run", "Go", "--approve", approve, ...argv], { cwd });
  equal(exitCode, 0, stderr);
  return stdout;
}

function inTerminal(params: Record<string, unknown>): Promise<string> {
  const terminalId = "{{created.result.terminalId}}";
  const finish = [
    bridge("terminal/wait_for_exit", { terminalId }),
    bridge("terminal/output", { terminalId }),
    { say: "{{answer.result.exitStatus.exitCode}}: {{answer.result.output}}" },
  ];
  const refused = [{ say: "{{created.error.message}}" }];
  return answerOf(
    [bridge("terminal/create", params, "created"), { if: "created.error", steps: refused, else: finish }],
    "all",
  );
}

await test("probe reaches an agent through its shim", async () => {
  const agent = agentBehind("agent", { capabilities: ["fork"] });
  const { stdout, stderr } = await rollcall(["probe", "--json", ...agent.argv]);
  equal(JSON.parse(stdout)[0].capabilities?.fork, true, stdout + stderr);
  deepEqual(agent.running(), []);
});

await test("a bare roll call finds the engines absent, and the demo runs", async () => {
  const { stdout, exitCode } = await rollcall([]);
  equal(exitCode, 0);
  match(stdout, /not installed/i);
  equal((await rollcall(["run", "demo", "Hello", "--model", "instant"])).exitCode, 0);
});

for (const command of ["agent", "plain-agent"]) {
  await test(`a turn runs through ${command}.cmd, with its arguments whole`, async () => {
    const agent = agentBehind(command);
    const { stdout, stderr } = await rollcall(["run", "Héllo 😀", ...agent.argv, ...awkward]);
    equal(stdout, "Héllo 😀", stderr);
    deepEqual(agent.launches()[0]?.argv, awkward);
    deepEqual(agent.running(), []);
  });
}

await test("a missing command, a refused argument and a crash are each told by name", async () => {
  const failure = async (argv: string[]) => {
    const { stdout, exitCode } = await rollcall(["run", "Hello", "--format", "json", ...argv]);
    return [exitCode, JSON.parse(stdout).code];
  };
  deepEqual(await failure(["--", "no-such-agent"]), [4, "not-installed"]);
  deepEqual(await failure(["--", "plain-agent", "two\nlines"]), [4, "unsafe-argument"]);
  deepEqual(await failure(agentBehind("plain-agent", { prompt: [{ exit: 3 }] }).argv), [1, "exited"]);
});

await test("a terminal runs a shim with arguments", async () => {
  equal(await inTerminal({ command: "print-args", args: awkward }), `0: ${JSON.stringify(awkward)}`);
});

await test("a terminal runs a whole shell line, and gives its exit code", async () => {
  match(await inTerminal({ command: 'echo a&& print-args "b c"&& exit 7' }), /^7: a\s+\["b c"\]\s*$/);
});

await test("a terminal refuses a shell line with a line break", async () => {
  match(await inTerminal({ command: "echo one\necho two" }), /line break/);
});

await test("a deny rule holds for another spelling of the program", async () => {
  const { argv } = agentBehind("agent", {
    prompt: [bridge("terminal/create", { command: "PRINT-ARGS.cmd one" }), report],
  });
  const { stdout } = await rollcall([
    "run",
    "Go",
    "--approve",
    "all",
    "--deny",
    "execute:print-args",
    ...argv,
  ]);
  match(stdout, /denied/i);
});

await test("the file bridge keeps to the workspace, whatever the case and the slashes", async () => {
  const cwd = join(scratch({ "work/a.txt": "one\r\n", "outside.txt": "outside" }), "work");
  const write = (path: string) => [bridge("fs/write_text_file", { path, content: "new" }), report];
  const inside = `${cwd.toUpperCase().replaceAll("\\", "/")}/sub/b.txt`;
  equal(await answerOf([...write(inside), { say: "done" }], "edits", cwd), "done");
  equal(readFileSync(join(cwd, "sub/b.txt"), "utf8"), "new");
  match(await answerOf(write(`${cwd}\\..\\outside.txt`), "all", cwd), /outside the workspace/);
  equal(readFileSync(join(cwd, "../outside.txt"), "utf8"), "outside");
});

await test("a conversation goes on in a new process, and is forked, listed and removed", async () => {
  const place = { cwd: scratch(), home: scratch() };
  const { argv } = agentBehind("agent", {
    capabilities: ["resume"],
    prompt: [{ say: "{{session.history}}" }],
  });
  await rollcall(["run", "Remember amber", "--session", "Work", ...argv], place);
  const { stdout, stderr } = await rollcall(["run", "Again", "--session", "Work", ...argv], place);
  match(stderr, /Continuing Work by resume/);
  match(stdout, /Remember amber/);

  equal((await rollcall(["sessions", "fork", "Work", "work", "--replay", ...argv], place)).exitCode, 0);
  equal((await rollcall(["sessions", "rm", "Work"], place)).exitCode, 0);
  const listed: { name: string }[] = JSON.parse(
    (await rollcall(["sessions", "list", "--json"], place)).stdout,
  );
  deepEqual(
    listed.map(({ name }) => name),
    ["work"],
  );
});

await test("a config saved by Notepad names a shim, and a plugin by its Windows path", async () => {
  const folder = scratch({
    "team #1.mjs": `export default { name: "team", engines: [{ id: "theirs", label: "Theirs", command: "agent", args: ${JSON.stringify(agentBehind("agent").args.slice(1))} }] };`,
  });
  const engines = { mine: { command: "agent", args: agentBehind("agent").args.slice(1) } };
  const config = JSON.stringify({ engines, plugins: [join(folder, "team #1.mjs")] }, undefined, 2);
  const cwd = scratch({ "config.json": `\ufeff${config.replaceAll("\n", "\r\n")}` });
  const { exitCode, stdout, stderr } = await rollcall(
    ["probe", "mine", "theirs", "--config", "config.json"],
    { cwd },
  );
  equal(exitCode, 0, stdout + stderr);
});

await test("a turn with an attachment runs through the editor bridge, and on a host", async () => {
  const agent = agentBehind("agent", { capabilities: ["embeddedContext"] });
  const own = [process.execPath, cliPath];
  const here = [join(scratch({ "here.cmd": `@node "${cliPath}" host` }), "here.cmd")];
  const cwd = scratch({ "my notes.txt": "amber", "config.json": JSON.stringify({ hosts: { here } }) });
  const ways = [
    ["--", ...own, "bridge", ...agent.argv],
    ["--host", "here", "--config", "config.json", ...agent.argv],
  ];
  for (const way of ways) {
    const { stdout, stderr } = await rollcall(["run", "Hello", "--attach", "my notes.txt", ...way], { cwd });
    equal(stdout, "Hello", stderr);
  }
  const attached = agent
    .received("session/prompt")
    .map((frame) => /file:.*my%20notes\.txt/.test(JSON.stringify(frame)));
  deepEqual(attached, [true, true]);
  deepEqual(agent.running(), []);
});
