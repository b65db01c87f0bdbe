import { existsSync } from "node:fs";
import { mkdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { ToolCall } from "@rollcall/acp-client";
import { loadSetup } from "@rollcall/acp-host/setup";
import { spawnLocal } from "@rollcall/acp-transport";
import { execa } from "execa";
import { describe, expect, it } from "vitest";
import { verifyEngine } from "../../packages/acp-verify/src/verify.js";
import { labFor, realEngines } from "./harness.js";

// `AGENTS_ONLY` can leave it out.
describe.runIf(realEngines.includes("kimi"))("Kimi", () => {
  it("answers to the policy where it would not by itself, and does not hide a late failure", async () => {
    const lab = await labFor("kimi");
    const { write, shell, read } = lab.recipe.tools;
    const settings = join(lab.home, ".kimi-code", "config.toml");
    const neverAsk = 'default_permission_mode = "auto"\n';
    await mkdir(join(settings, ".."));
    await writeFile(settings, neverAsk);

    const asked: ToolCall[] = [];
    const agent = await lab.connect();
    const session = await agent.newSession({
      onPermission({ call }) {
        asked.push(call);
        return "deny";
      },
    });
    const play = (...steps: Parameters<typeof lab.model.script>) =>
      session.prompt(lab.model.script(...steps).prompt).result;

    // In a git work tree it writes without asking.
    const file = join(lab.workspace, "unasked.txt");
    const { denied } = await play({ tool: write(file, "text") });
    expect(denied).toMatchObject([{ name: "Write", paths: [file], status: "failed" }]);
    expect(existsSync(file)).toBe(false);

    // A subagent's calls are never announced.
    const outside = join(lab.outside, "sub.txt");
    const errand = lab.model.script({ tool: shell("touch sub.txt") }, { tool: write(outside, "text") });
    await play({ tool: { name: "Agent", input: { prompt: errand.prompt, description: "An errand" } } });
    expect(asked.slice(1)).toMatchObject([
      { name: "Bash", kind: "execute", command: "touch sub.txt" },
      { name: "Write", kind: "edit", paths: [outside] },
    ]);

    await expect(play({ tool: read(settings) }, { status: 500 })).rejects.toMatchObject({
      code: "agent-error",
      message: expect.stringContaining("500 Scripted failure"),
      retryable: true,
    });

    await agent.close();
    expect(await readFile(settings, "utf8")).toBe(neverAsk);
    const search = await execa("grep", ["-rlF", lab.cliEnv.ROLLCALL_API_KEY ?? "", lab.home], {
      reject: false,
    });
    expect(search).toMatchObject({ exitCode: 1, stdout: "" });
  });

  it("does not write in a git work tree under a custom `spawn` with the file bridge on", async () => {
    const lab = await labFor("kimi");
    expect(existsSync(join(lab.workspace, ".git"))).toBe(true);
    const agent = await lab.connect({ spawn: (request) => spawnLocal(request), files: true });
    const session = await agent.newSession({ approve: "none" });
    const file = join(lab.workspace, "unasked.txt");
    const { prompt } = lab.model.script({ tool: lab.recipe.tools.write(file, "text") });
    const { denied } = await session.prompt(prompt).result;
    expect(existsSync(file)).toBe(false);
    expect(denied).toMatchObject([{ paths: [file] }]);
  });

  it("does not write under `verify`, as an engine that extends it, unless the file bridge is off", async () => {
    const config = join((await labFor("kimi")).home, "config.jsonc");
    const engines = { mine: { extends: "kimi" }, open: { extends: "kimi", bridges: { files: false } } };
    await writeFile(config, JSON.stringify({ engines }));
    const setup = await loadSetup({ config });
    const deniedWrite = async (id: string) =>
      (await verifyEngine(setup.engine(id), { checks: ["deniedWrite"] })).checks.deniedWrite;
    expect(await Promise.all(["mine", "open"].map(deniedWrite))).toMatchObject([
      { status: "verified" },
      { status: "broken", evidence: expect.stringContaining("A write happened") },
    ]);
  });

  it.each([
    ["responses", "/v1", "/v1/responses"],
    ["messages", "", "/v1/messages"],
  ] as const)("speaks the %s API to an endpoint", async (api, basePath, path) => {
    const lab = await labFor("kimi");
    const agent = await lab.connect({ endpoint: { url: lab.model.origin + basePath, model: "chosen", api } });
    const { prompt, requests } = lab.model.script({ text: "Heard." });
    expect((await (await agent.newSession()).prompt(prompt).result).text).toBe("Heard.");
    expect(requests).toMatchObject([{ model: "chosen", path: expect.stringContaining(path) }]);
  });
});
