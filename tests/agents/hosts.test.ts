import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { scriptedAgent } from "@rollcall/acp-testkit";
import { describe, expect, it } from "vitest";
import { cliPath, labFor, realEngines } from "./harness.js";
import { startSshServer } from "./ssh-server.js";

const awkward = `two  spaces, "double", 'single', $HOME, \`id\`; back\\slash & é`;
const patiently = { timeout: 120_000, interval: 100 };

/** The far side has the agents and the lab's home. The near side has only a config that names it, and the key. */
async function overSsh() {
  const lab = await labFor("kimi");
  const near = join(lab.state, "near");
  mkdirSync(near, { recursive: true });
  const launcher = `#!/bin/sh\nexec "${process.execPath}" "${cliPath}" "$@"\n`;
  writeFileSync(join(lab.outside, "rollcall"), launcher, { mode: 0o755 });
  const PATH = [lab.outside, lab.env.PATH].join(delimiter);
  const { prefix, cut } = await startSshServer(near, { ...lab.env, PATH });
  writeFileSync(join(near, "config.jsonc"), JSON.stringify({ hosts: { box: prefix } }));

  const env = { ROLLCALL_HOME: near, PATH: "/usr/bin:/bin" };
  const cli = (command: string, ...args: string[]) => lab.cli([command, "--host", "box", ...args], { env });
  return { lab, cli, cut };
}

describe.runIf(realEngines.includes("kimi"))("through OpenSSH", () => {
  it("probes a real agent, and gives a command its arguments intact", async () => {
    const { cli } = await overSsh();
    const scripted = scriptedAgent({});
    const argv = [scripted.command, ...scripted.args, awkward, ""];
    const { stdout, stderr, exitCode } = await cli("probe", "kimi", "--json", "--", ...argv);
    expect(exitCode, stderr).toBe(0);
    expect(JSON.parse(stdout)).toMatchObject([
      { engine: "kimi", capabilities: { fork: true } },
      { reachable: true },
    ]);
    const [launch] = scripted.launches();
    expect(launch?.argv.slice(-2)).toEqual([awkward, ""]);
    expect(launch?.env.SSH_CONNECTION).toMatch(/^127\.0\.0\.1 /);
  });

  it("runs a real tool turn, with the prompt, the path and the key intact", async () => {
    const { lab, cli } = await overSsh();
    const cwd = join(lab.workspace, `it's a "folder" $HOME`);
    mkdirSync(cwd);
    const file = join(cwd, "out file.txt");
    const turn = lab.model.script({ tool: lab.recipe.tools.write(file, awkward) }, { text: "Written" });
    const prompt = `${turn.prompt} ${awkward}\nsecond line`;

    const flags = [...lab.endpointFlags, "--cwd", cwd, "--approve", "edits", "--format", "quiet"];
    const { stdout, stderr, exitCode } = await cli("run", "kimi", prompt, ...flags);
    expect({ exitCode, stdout }, stderr).toEqual({ exitCode: 0, stdout: "Written" });
    expect(readFileSync(file, "utf8")).toBe(awkward);
    expect(turn.requests[0]?.body).toContain(JSON.stringify(prompt).slice(1, -1));
    expect(turn.requests[0]?.headers.authorization).toBe(`Bearer ${lab.cliEnv.ROLLCALL_API_KEY}`);
    await expect.poll(() => lab.processes(), patiently).toEqual([]);
  });

  it("leaves no agent and no command running when the connection is cut", async () => {
    const { lab, cli, cut } = await overSsh();
    const turn = lab.model.script({ tool: lab.recipe.tools.shell("sleep 170") });
    const flags = [...lab.endpointFlags, "--cwd", lab.workspace, "--approve", "all", "--format", "json"];
    const running = cli("run", "kimi", turn.prompt, ...flags);
    const commands = async () => (await lab.processes())?.map(({ command }) => command);
    await expect.poll(commands, patiently).toContain("sleep 170");

    cut();
    const { exitCode, stdout } = await running;
    expect(exitCode).toBe(1);
    expect(JSON.parse(stdout.split("\n").at(-1) ?? "")).toMatchObject({
      type: "error",
      code: "exited",
      message: expect.stringContaining("The host box"),
      result: { toolCalls: [{ kind: "execute" }] },
    });
    await expect.poll(commands, patiently).toEqual([]);
  });
});
