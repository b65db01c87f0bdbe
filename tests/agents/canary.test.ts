import { join } from "node:path";
import { execa } from "execa";
import { describe, expect, it } from "vitest";
import { labFor, realEngines } from "./harness.js";

const plugin = "@rollcall/canary-plugin";

/** A user's program. It runs outside the workspace, so each import is of an installed tarball. */
const program = `
  import { connectHost, createRegistry, loadSetup } from "@rollcall/acp-host";
  import canary from "${plugin}";

  const loading = { config: false, plugins: ["${plugin}"] };
  const setup = await loadSetup(loading);
  const engines = setup.engines.filter(({ origin }) => origin === "plugin");
  const registry = createRegistry({ engines, hosts: { local: () => connectHost(loading) } });
  const atOnce = registry.list("local");
  const heard = [];
  registry.subscribe(({ registration, reason }) => heard.push([registration.engine.id, reason]));
  await registry.settled();

  const host = await connectHost(loading);
  console.log(JSON.stringify({
    from: import.meta.resolve("@rollcall/acp-host"),
    problems: setup.problems,
    heard,
    engines: Object.fromEntries(atOnce.map((first) => {
      const { id } = first.engine;
      const now = registry.get("local", id);
      return [id, { first: first.capabilities, now: now.capabilities, same: now === first, answer: registry.answer("local", id) }];
    })),
    overRpc: await host.call(canary, "probeAgent", { engine: "kimi" }),
  }));
  await Promise.all([host.close(), registry.close()]);`;

async function outside(command: string, args: readonly string[]) {
  const folder = process.env.AGENTS_PACKED;
  if (!folder)
    throw new Error("Run this with `pnpm test:agents canary`, which installs the packed packages.");
  const lab = await labFor("kimi");
  const { stdout } = await execa(command, args, { cwd: folder, env: lab.cliEnv, extendEnv: false });
  return { stdout, folder, lab };
}

describe.runIf(realEngines.includes("kimi"))("the packed canary plugin, outside the workspace", () => {
  it("registers four engines at once, narrows echo alone, and serves probeAgent over the worker's RPC", async () => {
    const { stdout, folder, lab } = await outside(process.execPath, [
      "--input-type=module",
      "--eval",
      program,
    ]);
    const { from, problems, heard, engines, overRpc } = JSON.parse(stdout);
    expect(from).toContain(join(folder, "node_modules"));
    expect(problems).toEqual([]);
    expect(Object.keys(engines).sort()).toEqual(["echo", "grok", "kimi", "minimax"]);
    expect(engines).toMatchObject({
      echo: { first: { fork: true }, now: { fork: false } },
      kimi: { now: { fork: true }, same: true, answer: { reachable: true } },
      grok: { same: true, answer: { reachable: true } },
      minimax: { same: true, answer: { reachable: true } },
    });
    expect(heard).toEqual([["echo", "echo 1.0.0 does not advertise fork."]]);
    expect(overRpc).toMatchObject({ agent: { name: "Kimi Code CLI" }, capabilities: { fork: true } });
    expect(await lab.processes()).toEqual([]);
  });

  it("runs echo from the installed command", async () => {
    const { stdout } = await outside("node_modules/.bin/rollcall", [
      "run",
      "echo",
      "hello",
      "--plugin",
      plugin,
    ]);
    expect(stdout).toBe("hello");
  });
});
