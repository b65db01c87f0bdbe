import { cpSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { scriptedAgent } from "@rollcall/acp-testkit";
import { checkNames } from "@rollcall/acp-verify";
import { execa } from "execa";
import { expect, it, vi } from "vitest";
import { buildLiar } from "../../../packages/acp-verify/test/liar/profile.js";
import { argvOf, cleanEnv, cliPath, rollcall, scratch } from "./rollcall.js";
import { inTerminal, noTerminal } from "./terminal.js";

const { command, args = [] } = await buildLiar();
const liar = ["--env", "MODEL_URL={url}/v1", "--", command, ...args];
const some = ["--check", "text", "--check", "fork", "--check", "schema"];

it("proves an agent with the scripted model and the schema, from a copy of the bundle alone", async () => {
  const cwd = scratch({ "package.json": '{ "type": "module" }' });
  cpSync(dirname(cliPath), join(cwd, "dist"), { recursive: true });
  const flags = ["--json", "--html", "out/page.html", "--transcripts", "kept", ...some];
  const { stdout, stderr } = await execa(
    process.execPath,
    ["dist/rollcall.js", "verify", ...flags, ...liar],
    {
      cwd,
      env: cleanEnv(),
      extendEnv: false,
    },
  );
  const verified = { status: "verified", evidence: expect.any(String) };
  const [report] = JSON.parse(stdout);
  expect(report).toMatchObject({
    version: "1.2.3",
    checks: { text: verified, fork: verified, schema: verified },
  });
  expect(stderr).toContain("3 checks done");
  expect(readFileSync(join(cwd, "out/page.html"), "utf8")).toContain("its own turn stayed out of the parent");
  expect(readFileSync(join(cwd, "kept", report.engine, "fork.jsonl"), "utf8")).toContain("session/fork");
});

it("runs the tool checks that a recipe file has tools for, and writes JUnit", async () => {
  const shell = { name: "shell", input: { command: "{command}" } };
  const read = { name: "read", input: { path: "{path}" } };
  const recipe = { models: ["small"], env: { MODEL_URL: "{url}/v1" }, tools: { read, shell } };
  const cwd = scratch({ "recipe.jsonc": JSON.stringify(recipe) });
  const flags = [
    "--recipe",
    "recipe.jsonc",
    "--junit",
    "out/junit.xml",
    "--check",
    "read",
    "--check",
    "edit",
  ];
  const { exitCode, stdout } = await rollcall(["verify", "--json", ...flags, "--", command, ...args], {
    cwd,
  });
  expect(JSON.parse(stdout)[0].checks).toMatchObject({
    read: { status: "verified" },
    edit: { status: "untested", evidence: "The recipe has no edit tool." },
  });
  expect(readFileSync(join(cwd, "out/junit.xml"), "utf8")).toContain(
    'tests="2" failures="0" errors="0" skipped="1"',
  );
  expect(exitCode).toBe(0);
});

it("exits 1 on a broken cell, and says why", async () => {
  const { exitCode, stdout } = await rollcall([
    "verify",
    "--env",
    "LIE=forks with no history",
    ...some,
    ...liar,
  ]);
  expect(stdout).toMatch(/^ fork +✗$/m);
  expect(stdout).toContain("broken (fork): The parent's history did not reach the model");
  expect(exitCode).toBe(1);
});

it("exits 4 for an engine that is not installed, and still checks the others", async () => {
  const { exitCode, stdout } = await rollcall([
    "verify",
    "kimi",
    "demo",
    "--markdown",
    "--check",
    "cleanExit",
  ]);
  expect(stdout).toContain("| cleanExit | ✓ |");
  expect(stdout).toMatch(/\*\*kimi\*\*, unreachable: .*npm install/);
  expect(exitCode).toBe(4);
});

it("takes the installed engines when none is named, and offers the version asked for", async () => {
  expect(await rollcall(["verify"])).toMatchObject({
    exitCode: 4,
    stderr: expect.stringContaining("No engine is installed"),
  });
  const { command, args } = scriptedAgent({ protocolVersion: 2 });
  const cwd = scratch({ "config.json": JSON.stringify({ engines: { mine: { command, args } } }) });
  const { stdout } = await rollcall(
    ["verify", "--config", "config.json", "--json", "--protocol", "2", "--check", "schema"],
    { cwd },
  );
  expect(JSON.parse(stdout)).toMatchObject([{ engine: "mine", protocolVersion: 2 }]);
});

it.for([
  [["--check", "frok"], 'no check called "frok"'],
  [["--json", "--markdown"], "both go to stdout"],
  [["--concurrency", "0"], "whole number"],
  [["--timeout", "0"], "above 0"],
  [["--html", "."], "Cannot write the page"],
  [["--recipe", "none.jsonc"], "There is no file none.jsonc"],
  [["--recipe", "none.jsonc", "demo"], "describes one agent"],
  [["nobody"], "nobody"],
] as const)("refuses %j before it starts an agent", async ([flags, message]) => {
  const agent = scriptedAgent({});
  const { exitCode, stderr } = await rollcall(["verify", ...flags, ...argvOf(agent)]);
  expect({ exitCode, stderr }).toEqual({ exitCode: 2, stderr: expect.stringContaining(message) });
  expect(agent.launches()).toEqual([]);
});

it.skipIf(process.platform === "win32")(
  "leaves no process, lab or page after Ctrl-C (POSIX only)",
  async () => {
    const agent = scriptedAgent({
      ignore: ["cancel", "eof", "term"],
      prompt: [{ spawn: {} }, { hang: true }],
    });
    const [cwd, TMPDIR] = [scratch(), scratch()];
    const running = rollcall(["verify", "--html", "page.html", "--env", "URL={url}", ...argvOf(agent)], {
      cwd,
      env: { TMPDIR },
    });
    await vi.waitUntil(() => agent.running().length === 2, { timeout: 50_000, interval: 100 });
    const labs = () => readdirSync(TMPDIR).filter((name) => name.startsWith("rollcall-lab"));
    expect(labs()).toHaveLength(1);
    process.kill(Number(running.pid), "SIGINT");
    expect(await running).toMatchObject({ exitCode: 130, stdout: "" });
    expect([agent.running(), labs(), readdirSync(cwd)]).toEqual([[], [], []]);
  },
);

it("shows each engine's current check at a terminal", async ({ skip }) => {
  skip(noTerminal !== undefined, noTerminal);
  const agent = scriptedAgent({ prompt: [{ waitFor: "session/cancel" }] });
  const terminal = inTerminal(["verify", "--env", "URL={url}", ...argvOf(agent)]);
  await terminal.waitFor(`0/${checkNames.length} text`);
  terminal.type("\x03");
  expect(await terminal.exitCode).toBe(130);
});
