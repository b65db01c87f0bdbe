import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { type AgentScript, scriptedAgent } from "@rollcall/acp-testkit";
import { readBaseline } from "@rollcall/acp-verify";
import { execa } from "execa";
import { describe, expect, it } from "vitest";
import { argvOf, rollcall, scratch } from "./rollcall.js";

const file = "capabilities.baseline.json";

/** A repository whose config has one agent, `mine`. */
async function project() {
  const cwd = scratch();
  const git = (...args: string[]) =>
    execa("git", ["-c", "user.name=t", "-c", "user.email=t@t", "-c", "commit.gpgsign=false", ...args], {
      cwd,
    });
  const setAgent = (script: AgentScript) => {
    const { command, args } = scriptedAgent(script);
    writeFileSync(join(cwd, "config.json"), JSON.stringify({ engines: { mine: { command, args } } }));
  };
  const ratchet = async (...args: string[]) => {
    const { exitCode, stdout, stderr } = await rollcall(["ratchet", "--config", "config.json", ...args], {
      cwd,
      env: { PATH: process.platform === "win32" ? process.env.PATH : "/usr/bin:/bin" },
    });
    return `${stdout}${stderr}exit ${exitCode}`;
  };
  setAgent({});
  await git("init");
  expect(await ratchet("--write", "mine")).toMatch(/Recorded 1 engine.*exit 0$/s);
  await git("add", file);
  await git("commit", "-m", "Hold it");
  return { cwd, setAgent, ratchet, text: () => readFileSync(join(cwd, file), "utf8") };
}

const noisy: AgentScript = { start: [{ raw: "\x1b[2Jhello\n" }] };

it.concurrent("holds an agent, refuses to record its loss, and passes one that is accepted", async () => {
  const { setAgent, ratchet, text } = await project();
  const before = text();
  expect(await ratchet()).toMatch(/The ratchet holds for 1 engine.*exit 0$/s);

  setAgent(noisy);
  const refused = await ratchet("--write");
  expect(refused).toMatch(
    /✗ lost +mine: cleanStdout was verified, and is broken.*--accept-loss.*not written.*exit 1$/s,
  );
  expect(refused).not.toContain("\x1b");
  expect(text()).toBe(before);

  expect(await ratchet("--write", "--accept-loss")).toMatch(/exit 0$/);
  expect(await ratchet("--base", "HEAD")).toMatch(/· accepted +mine: .*cleanStdout.*exit 0$/s);

  setAgent({});
  expect(await ratchet()).toMatch(/✗ gained +mine: cleanStdout.*--write.*exit 1$/s);
  expect(await ratchet("--write")).toMatch(/exit 0$/);
  expect(text()).toBe(before);
}, 120_000);

it.concurrent("catches a baseline that was written afresh to hide a loss", async () => {
  const { cwd, setAgent, ratchet } = await project();
  setAgent(noisy);
  rmSync(join(cwd, file));
  expect(await ratchet("--write", "mine")).toMatch(/exit 0$/);
  expect(await ratchet("--base", "HEAD")).toMatch(
    /✗ rewritten mine: The base held that cleanStdout works.*exit 1$/s,
  );
  expect(await ratchet("--base", "nowhere")).toMatch(/Cannot read .* at "nowhere".*exit 2$/s);
}, 120_000);

it.concurrent("fails on an engine that cannot be reached, until it is left out or dropped", async () => {
  const { setAgent, ratchet, text } = await project();
  expect(await ratchet("--write", "demo")).toMatch(/Left out: mine.*exit 0$/s);
  setAgent({ start: [{ exit: 3 }] });
  expect(await ratchet()).toMatch(/✗ unchecked mine: It cannot be reached.*--skip.*exit 1$/s);
  expect(await ratchet("--skip", "mine")).toMatch(/Left out: mine.*exit 0$/s);
  expect(await ratchet("--drop", "mine", "--write", "--accept-loss")).toMatch(/exit 0$/);
  expect(JSON.parse(text())).toMatchObject({ acceptedLosses: [{ engine: "mine", lost: "engine" }] });
  expect(await ratchet("--base", "HEAD")).toMatch(/exit 0$/);
}, 120_000);

it.for([
  [[], "There is no baseline"],
  [["--accept-loss"], "needs --write"],
  [["--write", "--drop", "x"], "needs --write --accept-loss"],
  [["--write", "--from", "none.json"], "There is no file none.json"],
  [["--write", "--from", "new.json"], "new.json:1: the file: Invalid input: expected array"],
  [["--from", "new.json", "--env", "A=b"], "no effect with --from"],
  [["--write", "--baseline", "new.json"], "is in format 9"],
] as const)("refuses %j before it starts an agent", async ([flags, message]) => {
  const agent = scriptedAgent({});
  const cwd = scratch({ "new.json": '{ "format": 9 }' });
  const { exitCode, stderr } = await rollcall(["ratchet", ...flags, ...argvOf(agent)], { cwd });
  expect({ exitCode, stderr }).toEqual({ exitCode: 2, stderr: expect.stringContaining(message) });
  expect(agent.launches()).toEqual([]);
});

describe("on this repository's baseline, and reports that repeat it", () => {
  const ours = fileURLToPath(new URL(`../../../${file}`, import.meta.url));
  const profiles = new URL("../../../packages/engine-profiles/dist/index.js", import.meta.url);
  const forkingGrok = `import { grok } from "${profiles.href}";
    export default { name: "hopeful", engines: [{ ...grok, capabilities: { ...grok.capabilities, fork: true } }] };`;

  async function judge(protocol: number, ...flags: string[]) {
    const entries = (await readBaseline(ours))?.entries ?? [];
    const reports = entries
      .filter(({ protocolVersion }) => protocolVersion === protocol)
      .map((entry) => {
        const checks = Object.entries(entry.checks).map(([name, status]) => [name, { status, evidence: "" }]);
        return { ...entry, checks: Object.fromEntries(checks) };
      });
    const cwd = scratch({ "verify.json": JSON.stringify(reports), "plugin.mjs": forkingGrok });
    const args = [
      "ratchet",
      "--baseline",
      ours,
      "--from",
      "verify.json",
      "--protocol",
      `${protocol}`,
      "--json",
    ];
    const { exitCode, stdout } = await rollcall([...args, ...flags], { cwd });
    return { exitCode, ...JSON.parse(stdout) };
  }

  it.for([1, 2])("finds all that the profiles declare on record over v%i", async (protocol) => {
    expect(await judge(protocol)).toEqual({
      exitCode: 0,
      passed: true,
      written: false,
      skipped: [],
      findings: [],
    });
  });

  it("fails when Grok's profile declares fork", async () => {
    expect(await judge(1, "--plugin", "./plugin.mjs")).toMatchObject({
      exitCode: 1,
      findings: [{ kind: "unproven", engine: "grok", name: "fork", failing: true }],
    });
  });
});
